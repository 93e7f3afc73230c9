package feed

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// position is a place in a feed, which is ordered by falling time and then by falling id.
type position struct {
	millis, postID int64
}

// lastMillis is the latest time that a TIMESTAMP column holds.
const lastMillis = math.MaxInt32 * 1000

// topAt lies above every post of that millisecond.
func topAt(millis int64) position { return position{min(millis, lastMillis), math.MaxInt64} }

func (p position) isBelow(other position) bool {
	return cmp.Or(cmp.Compare(p.millis, other.millis), cmp.Compare(p.postID, other.postID)) < 0
}

func (p position) time() time.Time { return time.UnixMilli(p.millis) }

type postRow struct {
	ID         int64      `db:"id"`
	AuthorID   ident.User `db:"user_id"`
	CreateTime time.Time  `db:"create_time"`
}

func (r postRow) position() position { return position{r.CreateTime.UnixMilli(), r.ID} }

// followedPosts joins a reader's follows, as f, to the posts of those followed, as b.
const followedPosts = `tb_follow f STRAIGHT_JOIN tb_blog b ON b.user_id = f.follow_user_id AND f.live = 1`

// loadBelow reads from MySQL the first count posts of a feed below start.
// It first finds the count authors who posted last, since no other can have a post among them,
// so its cost does not grow with how much each has written.
func loadBelow(ctx context.Context, db *sqlx.DB, userID ident.User, start position, count int) ([]position, error) {
	const below = `create_time <= ? AND (create_time < ? OR id < ?)`
	earliest := time.Unix(1, 0) // a zero date has no place in a feed
	var latest []postRow
	err := db.SelectContext(ctx, &latest, `
		SELECT b.id, b.user_id, b.create_time
		FROM (
			SELECT (
				SELECT id FROM tb_blog FORCE INDEX (by_author) WHERE user_id = f.follow_user_id AND `+below+`
				ORDER BY user_id DESC, create_time DESC, id DESC LIMIT 1) AS id
			FROM tb_follow f WHERE f.user_id = ? AND f.live = 1 LIMIT 1000000 -- keeps the subquery from being merged and run twice
		) newest STRAIGHT_JOIN tb_blog b ON b.id = newest.id
		WHERE b.create_time >= ? ORDER BY b.create_time DESC, b.id DESC LIMIT ?`,
		start.time(), start.time(), start.postID, userID, earliest, count)
	if err != nil || len(latest) == 0 {
		return nil, err
	}
	if len(latest) == count {
		earliest = latest[count-1].CreateTime
	}
	parts := make([]string, len(latest))
	var args []any
	for rank, post := range latest {
		parts[rank] = `(SELECT id, create_time FROM tb_blog FORCE INDEX (by_author)
			WHERE user_id = ? AND create_time >= ? AND ` + below + ` ORDER BY create_time DESC, id DESC LIMIT ?)`
		args = append(args, post.AuthorID, earliest, start.time(), start.time(), start.postID, count-rank)
	}
	var rows []postRow
	err = db.SelectContext(ctx, &rows,
		`SELECT id, create_time FROM (`+strings.Join(parts, " UNION ALL ")+`) posts ORDER BY create_time DESC, id DESC LIMIT ?`, append(args, count)...)
	positions := make([]position, len(rows))
	for i, row := range rows {
		positions[i] = row.position()
	}
	return positions, err
}

// skipTies returns the position of the last of the first count posts of a millisecond, or one below them all.
func skipTies(ctx context.Context, db *sqlx.DB, userID ident.User, millis int64, count int) (position, error) {
	found := topAt(millis)
	err := db.GetContext(ctx, &found.postID, `
		SELECT COALESCE((SELECT b.id FROM `+followedPosts+` WHERE f.user_id = ? AND b.create_time = ? ORDER BY b.id DESC LIMIT ?, 1), 0)`,
		userID, found.time(), count-1)
	return found, err
}

// stillBelong reports whether all these posts exist and are by authors whom the user follows.
func stillBelong(ctx context.Context, db *sqlx.DB, userID ident.User, posts []position) (bool, error) {
	if len(posts) == 0 {
		return true, nil
	}
	var found []int64
	err := mysqlx.SelectIn(ctx, db, &found, `
		SELECT b.id FROM tb_blog b STRAIGHT_JOIN tb_follow f ON f.user_id = ? AND f.live = 1 AND f.follow_user_id = b.user_id
		WHERE b.id IN (?)`, userID, idsOf(posts))
	return len(found) == len(posts), err
}

func idsOf(posts []position) []int64 {
	ids := make([]int64, len(posts))
	for i, post := range posts {
		ids[i] = post.postID
	}
	return ids
}
