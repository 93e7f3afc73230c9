package feed

import (
	"context"
	"slices"
	"time"

	"snapup/internal/platform/ident"
	"snapup/internal/reviews/follow"
)

// authorsPerQuery is how many followed authors are searched at once. One search serves every user within
// follow.MaxFollows. Only a user who came from the course with more follows needs several.
const authorsPerQuery = follow.MaxFollows + 1

// Post is as much of a post as a feed needs.
type Post struct {
	ID         int64      `db:"id"`
	AuthorID   ident.User `db:"user_id"`
	CreateTime time.Time  `db:"create_time"`
}

// PostFinder looks up posts in MySQL. Package blog owns the posts and implements it.
// No list of ids or authors is ever empty. "Newest" means by falling time, and then by falling id.
type PostFinder interface {
	// ByID returns those of the posts that exist, in any order.
	ByID(ctx context.Context, ids []int64) ([]Post, error)
	// NewestBefore returns the authors' newest count posts among those created before a time,
	// or at that time with an id below beforeID.
	NewestBefore(ctx context.Context, authors []ident.User, before time.Time, beforeID int64, count int) ([]Post, error)
	// NewestAt returns the authors' newest count posts among those created at exactly that time.
	NewestAt(ctx context.Context, authors []ident.User, at time.Time, count int) ([]Post, error)
}

// loadBelow reads from MySQL the first count posts of a user's feed below start.
func (f *Feeds) loadBelow(ctx context.Context, userID ident.User, start position, count int) ([]position, error) {
	return f.searchFollowed(ctx, userID, count, func(authors []ident.User) ([]Post, error) {
		return f.Posts.NewestBefore(ctx, authors, start.time(), start.postID, count)
	})
}

// countToCursor finds the position of a cursor by counting the feed's posts of its millisecond.
// If there are fewer than the cursor's offset, the position is below them all.
func (f *Feeds) countToCursor(ctx context.Context, userID ident.User, cursor Cursor) (position, error) {
	top := topOfMillisecond(cursor.Millis)
	posts, err := f.searchFollowed(ctx, userID, cursor.Offset, func(authors []ident.User) ([]Post, error) {
		return f.Posts.NewestAt(ctx, authors, top.time(), cursor.Offset)
	})
	if len(posts) < cursor.Offset {
		return position{millis: top.millis, postID: 0}, err
	}
	return posts[cursor.Offset-1], nil
}

// searchFollowed runs search over everyone whom the user follows, and returns the newest count posts that it finds.
func (f *Feeds) searchFollowed(
	ctx context.Context, userID ident.User, count int, search func(authors []ident.User) ([]Post, error),
) ([]position, error) {
	var newest []position
	var afterID ident.User
	for {
		authors, err := follow.Followed(ctx, f.DB, userID, afterID, authorsPerQuery)
		if err != nil {
			return nil, err
		}
		if len(authors) == 0 {
			return newest, nil
		}
		posts, err := search(authors)
		if err != nil {
			return nil, err
		}
		for _, post := range posts {
			newest = append(newest, positionOf(post))
		}
		slices.SortFunc(newest, func(a, b position) int { return b.compare(a) })
		newest = newest[:min(len(newest), count)]
		if len(authors) < authorsPerQuery {
			return newest, nil
		}
		afterID = authors[len(authors)-1]
	}
}

// stillInFeed reports whether all these posts still exist, and the user still follows their authors.
func (f *Feeds) stillInFeed(ctx context.Context, userID ident.User, page []position) (bool, error) {
	if len(page) == 0 {
		return true, nil
	}
	posts, err := f.Posts.ByID(ctx, idsOf(page))
	if err != nil || len(posts) != len(page) {
		return false, err
	}
	authors := make([]ident.User, len(posts))
	for i, post := range posts {
		authors[i] = post.AuthorID
	}
	return follow.FollowsAll(ctx, f.DB, userID, authors)
}
