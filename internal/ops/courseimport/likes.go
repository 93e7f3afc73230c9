package courseimport

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

const (
	likesPrefix = "blog:liked:"
	// A like without a believable time gets the earliest that a TIMESTAMP holds.
	unknownMillis = 1000
	latestMillis  = math.MaxInt32 * 1000
)

type like struct {
	PostID int64      `db:"blog_id"`
	UserID ident.User `db:"user_id"`
	Time   time.Time  `db:"like_time"`
}

func (im Importer) importLikes(ctx context.Context, key string, upgraded bool, report *Report) error {
	var postID int64
	named, _ := strconv.ParseInt(strings.TrimPrefix(key, likesPrefix), 10, 64)
	if err := im.DB.GetContext(ctx, &postID, `SELECT id FROM tb_blog WHERE id = ?`, named); errors.Is(err, sql.ErrNoRows) {
		report.skip(key, "there is no such post")
		return nil
	} else if err != nil {
		return err
	}
	likes, err := im.readLikes(ctx, key, postID, report)
	if err != nil || len(likes) == 0 {
		return err
	}
	imported := len(likes)
	if upgraded {
		err = mysqlx.InTx(ctx, im.DB, func(tx *sqlx.Tx) (err error) {
			imported, err = im.storeLikes(ctx, tx, postID, slices.Clone(likes))
			return err
		})
	}
	report.Likes.Imported += imported
	report.Likes.Known += len(likes) - imported
	return err
}

// readLikes returns the likes by known users that a key holds.
func (im Importer) readLikes(ctx context.Context, key string, postID int64, report *Report) (likes []like, err error) {
	scores, err := im.readLikers(ctx, key, report)
	if err != nil {
		return nil, err
	}
	for members := range slices.Chunk(slices.Sorted(maps.Keys(scores)), chunkSize) {
		ids := make([]ident.User, len(members))
		for i, member := range members {
			number, _ := strconv.ParseInt(member, 10, 64)
			ids[i] = ident.User(number)
		}
		users, err := account.UsersByID(ctx, im.DB, ids)
		if err != nil {
			return nil, err
		}
		for i, member := range members {
			if _, known := users[ids[i]]; !known || member != ids[i].String() {
				report.skip(key, "there is no user %.40q", member)
				continue
			}
			millis := scores[member]
			if millis < unknownMillis || millis > latestMillis {
				millis = unknownMillis
			}
			likes = append(likes, like{postID, ids[i], time.UnixMilli(int64(millis))})
		}
	}
	return likes, nil
}

// readLikers reads the course's sorted set, or the plain set of the lesson before it.
func (im Importer) readLikers(ctx context.Context, key string, report *Report) (map[string]float64, error) {
	scores := map[string]float64{}
	switch kind, err := im.Redis.Type(ctx, key).Result(); {
	case err != nil:
		return nil, err
	case kind == "zset":
		scan := im.Redis.ZScan(ctx, key, 0, "", chunkSize).Iterator()
		for pair := range slices.Chunk(slices.Collect(scan.Vals(ctx)), 2) {
			scores[pair[0]], _ = strconv.ParseFloat(pair[1], 64)
		}
		return scores, scan.Err()
	case kind == "set":
		scan := im.Redis.SScan(ctx, key, 0, "", chunkSize).Iterator()
		for member := range scan.Vals(ctx) {
			scores[member] = unknownMillis
		}
		return scores, scan.Err()
	default:
		report.skip(key, "it is a %s, not a set of users", kind)
		return scores, nil
	}
}

// storeLikes records those of a post's likes that are later than any imported before, and says how many were new.
func (im Importer) storeLikes(ctx context.Context, tx *sqlx.Tx, postID int64, likes []like) (int, error) {
	var until int64
	if _, err := tx.ExecContext(ctx, `SELECT id FROM tb_blog WHERE id = ? FOR UPDATE`, postID); err != nil {
		return 0, err
	}
	if err := tx.GetContext(ctx, &until, `SELECT COALESCE(MAX(until_millis), 0) FROM tb_course_likes WHERE blog_id = ?`, postID); err != nil {
		return 0, err
	}
	if likes = slices.DeleteFunc(likes, func(l like) bool { return l.Time.UnixMilli() <= until }); len(likes) == 0 {
		return 0, nil
	}
	var likers []ident.User
	if err := tx.SelectContext(ctx, &likers, `SELECT user_id FROM tb_blog_like WHERE blog_id = ? ORDER BY user_id`, postID); err != nil {
		return 0, err
	}
	var fresh []like
	for _, l := range likes {
		if _, likedAgain := slices.BinarySearch(likers, l.UserID); !likedAgain {
			fresh = append(fresh, l)
		}
		until = max(until, l.Time.UnixMilli())
	}
	if im.DryRun {
		return len(fresh), nil
	}
	for rows := range slices.Chunk(fresh, chunkSize) {
		if _, err := tx.NamedExecContext(ctx, `INSERT INTO tb_blog_like (blog_id, user_id, like_time) VALUES (:blog_id, :user_id, :like_time)`, rows); err != nil {
			return 0, err
		}
	}
	// The course has counted its likes already. One who liked again between upgrade and import was counted twice.
	_, err := tx.ExecContext(ctx, `
		UPDATE tb_blog SET liked = GREATEST(CAST(COALESCE(liked, 0) AS SIGNED) - ?, ?), likes_version = likes_version + 1, update_time = update_time
		WHERE id = ?`, len(likes)-len(fresh), len(likers)+len(fresh), postID)
	if err != nil {
		return 0, err
	}
	_, err = tx.ExecContext(ctx, `REPLACE INTO tb_course_likes (blog_id, until_millis) VALUES (?, ?)`, postID, until)
	return len(fresh), err
}
