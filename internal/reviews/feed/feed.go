// Package feed gives each user the posts of those they follow, newest first.
//
// The posts and follows in MySQL define a feed. An inbox in Redis holds a copy of its newest posts: the API builds
// it when the user reads, and a worker's Deliverer adds new posts to it.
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
	// PageSize is the number of posts on a page, as in the course.
	PageSize = 2

	maxOffset        = 1_000_000
	bookmarkLifetime = 30 * time.Minute
)

// Feeds reads feeds. While Redis is down it answers from MySQL alone.
type Feeds struct {
	DB    *sqlx.DB
	Cache *cache.Hub
	Posts PostFinder
}

// Cursor is a reader's place in a feed, in the form that the course's pages send.
type Cursor struct {
	// Millis is a time in Unix milliseconds.
	Millis int64
	// Offset is how many posts of that millisecond the reader has already been given.
	Offset int
}

// Page returns the ids of the next posts after a cursor, and the cursor for the page after that.
// It returns no ids at the end of the feed.
func (f *Feeds) Page(ctx context.Context, userID ident.User, from Cursor) ([]int64, Cursor, error) {
	if err := input.Range("lastId", from.Millis, 0, math.MaxInt64); err != nil {
		return nil, from, err
	}
	if err := input.Range("offset", from.Offset, 0, maxOffset); err != nil {
		return nil, from, err
	}
	start, err := f.resolveCursor(ctx, userID, from)
	if err != nil {
		return nil, from, err
	}
	posts, err := f.pageBelow(ctx, userID, start)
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
	f.saveBookmark(ctx, userID, next, posts[len(posts)-1].postID)
	return idsOf(posts), next, nil
}

// pageBelow reads a page from the inbox. It reads MySQL instead if the page reaches past the end of a full inbox,
// or if one of its posts has been deleted or its author unfollowed.
func (f *Feeds) pageBelow(ctx context.Context, userID ident.User, start position) ([]position, error) {
	inbox, err := f.inbox(ctx, userID)
	if err != nil {
		return nil, err
	}
	holdsWholeFeed := len(inbox) != InboxCap
	rest := slices.DeleteFunc(inbox, func(post position) bool { return !post.isBelow(start) })
	page := rest[:min(len(rest), PageSize)]
	if len(page) == PageSize || holdsWholeFeed {
		valid, err := f.stillInFeed(ctx, userID, page)
		if err != nil || valid {
			return page, err
		}
		f.dropInbox(ctx, userID)
	}
	return f.loadBelow(ctx, userID, start, PageSize)
}

// A bookmark holds the last cursor given to a reader, and the id of the post that it stands for. Without one the
// cursor's offset has to be counted off, and the count shifts if a post of that millisecond is added or deleted.
const bookmarkFormat = "%d %d %d"

func bookmarkKey(userID ident.User) string { return fmt.Sprintf("inbox:%d:bookmark", userID) }

func (f *Feeds) saveBookmark(ctx context.Context, userID ident.User, cursor Cursor, postID int64) {
	bookmark := fmt.Sprintf(bookmarkFormat, cursor.Millis, cursor.Offset, postID)
	_ = f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		return client.Set(ctx, bookmarkKey(userID), bookmark, bookmarkLifetime).Err()
	})
}

// resolveCursor returns the position that a cursor stands for, from the reader's bookmark if that matches.
func (f *Feeds) resolveCursor(ctx context.Context, userID ident.User, cursor Cursor) (position, error) {
	if cursor.Offset == 0 {
		return topOfMillisecond(cursor.Millis), nil
	}
	var bookmark string
	_ = f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		bookmark, err = client.Get(ctx, bookmarkKey(userID)).Result()
		return redisx.IgnoreNil(err)
	})
	var bookmarked Cursor
	var postID int64
	_, err := fmt.Sscanf(bookmark, bookmarkFormat, &bookmarked.Millis, &bookmarked.Offset, &postID)
	if err == nil && bookmarked == cursor {
		return position{cursor.Millis, postID}, nil
	}
	return f.countToCursor(ctx, userID, cursor)
}
