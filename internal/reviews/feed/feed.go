// Package feed gives each user the posts of those they follow, newest first.
// MySQL defines a feed; an inbox in Redis holds its top.
package feed

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/cache"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/input"
	"snapup/internal/platform/redisx"
)

const (
	// PageSize is the course's.
	PageSize = 2

	maxOffset        = 1_000_000
	bookmarkLifetime = 30 * time.Minute
)

// Feeds reads feeds. While Redis is down it answers from MySQL alone.
type Feeds struct {
	DB    *sqlx.DB
	Cache *cache.Hub
}

// Cursor is the course's place in a feed: a time in Unix milliseconds,
// and how many posts of that millisecond the reader has had.
type Cursor struct {
	Millis int64
	Offset int
}

// Page returns the ids of the posts that follow from, and the cursor that follows them. No ids means the end.
func (f *Feeds) Page(ctx context.Context, userID ident.User, from Cursor) ([]int64, Cursor, error) {
	if err := input.Range("lastId", from.Millis, 0, math.MaxInt64); err != nil {
		return nil, from, err
	}
	if err := input.Range("offset", from.Offset, 0, maxOffset); err != nil {
		return nil, from, err
	}
	start, err := f.locate(ctx, userID, from)
	if err != nil {
		return nil, from, err
	}
	posts, err := f.below(ctx, userID, start)
	if err != nil || len(posts) == 0 {
		return nil, from, err
	}
	next := from
	for _, post := range posts {
		if post.millis != next.Millis {
			next = Cursor{Millis: post.millis}
		}
		next.Offset++
	}
	f.bookmark(ctx, userID, next, posts[len(posts)-1].postID)
	return idsOf(posts), next, nil
}

// below reads a page from the inbox, or from MySQL where the inbox cannot tell.
func (f *Feeds) below(ctx context.Context, userID ident.User, start position) ([]position, error) {
	inbox, err := f.inbox(ctx, userID)
	if err != nil {
		return nil, err
	}
	full := len(inbox) == InboxCap
	rest := slices.DeleteFunc(inbox, func(post position) bool { return !post.isBelow(start) })
	if page := rest[:min(len(rest), PageSize)]; len(page) == PageSize || !full {
		current, err := stillBelong(ctx, f.DB, userID, page)
		if err != nil || current {
			return page, err
		}
		f.dropInbox(ctx, userID)
	}
	return loadBelow(ctx, f.DB, userID, start, PageSize)
}

// A count of posts shifts when one of that millisecond is deleted or arrives during a scroll.
// So the post behind the last cursor given to each reader is remembered, and counting is the fallback.
const bookmarkFormat = "%d %d %d"

func bookmarkKey(userID ident.User) string { return fmt.Sprintf("inbox:%d:bookmark", userID) }

func (f *Feeds) bookmark(ctx context.Context, userID ident.User, cursor Cursor, postID int64) {
	_ = f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		return client.Set(ctx, bookmarkKey(userID), fmt.Sprintf(bookmarkFormat, cursor.Millis, cursor.Offset, postID), bookmarkLifetime).Err()
	})
}

func (f *Feeds) locate(ctx context.Context, userID ident.User, cursor Cursor) (position, error) {
	if cursor.Offset == 0 {
		return topAt(cursor.Millis), nil
	}
	var bookmark string
	_ = f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		bookmark, err = client.Get(ctx, bookmarkKey(userID)).Result()
		return redisx.IgnoreNil(err)
	})
	var marked Cursor
	var postID int64
	_, err := fmt.Sscanf(bookmark, bookmarkFormat, &marked.Millis, &marked.Offset, &postID)
	if err == nil && marked == cursor {
		return position{cursor.Millis, postID}, nil
	}
	return skipTies(ctx, f.DB, userID, cursor.Millis, cursor.Offset)
}
