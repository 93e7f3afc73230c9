package blog

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/ident"
)

const likesPerInsert = 1000

// CourseLike is a like that the course kept in Redis.
type CourseLike struct {
	UserID ident.User
	Time   time.Time
}

// HasCoursePosts reports whether any post was stored by the course's backend.
func HasCoursePosts(ctx context.Context, db sqlx.QueryerContext) (found bool, err error) {
	err = sqlx.GetContext(ctx, db, &found, `SELECT EXISTS (SELECT 1 FROM tb_blog WHERE NOT as_typed)`)
	return found, err
}

// Exists reports whether there is a post with this id. It also works on a database that has not been upgraded.
func Exists(ctx context.Context, db sqlx.QueryerContext, id int64) (found bool, err error) {
	err = sqlx.GetContext(ctx, db, &found, `SELECT EXISTS (SELECT 1 FROM tb_blog WHERE id = ?)`, id)
	return found, err
}

// Lock locks a post's row until tx ends, which holds back its likes, its comments and its deletion.
// A post that does not exist is no error.
func Lock(ctx context.Context, tx *sqlx.Tx, id int64) error {
	var locked []int64
	return tx.SelectContext(ctx, &locked, `SELECT id FROM tb_blog WHERE id = ? FOR UPDATE`, id)
}

// CountNewLikes returns how many of the likes ImportLikes would add. It changes nothing.
func CountNewLikes(ctx context.Context, tx *sqlx.Tx, postID int64, likes []CourseLike) (int, error) {
	newLikes, _, err := findNewLikes(ctx, tx, postID, likes)
	return len(newLikes), err
}

// ImportLikes stores the likes of those users who do not like the post yet, and returns how many it added.
// The caller must hold the post's Lock.
func ImportLikes(ctx context.Context, tx *sqlx.Tx, postID int64, likes []CourseLike) (int, error) {
	newLikes, stored, err := findNewLikes(ctx, tx, postID, likes)
	if err != nil {
		return 0, err
	}
	for chunk := range slices.Chunk(newLikes, likesPerInsert) {
		rows := make([]map[string]any, len(chunk))
		for i, like := range chunk {
			rows[i] = map[string]any{"post": postID, "user": like.UserID, "time": like.Time}
		}
		_, err := tx.NamedExecContext(ctx, `
			INSERT INTO tb_blog_like (blog_id, user_id, like_time) VALUES (:post, :user, :time)`, rows)
		if err != nil {
			return 0, err
		}
	}
	// The post's count includes the course's likes already, so it does not rise. It falls by one for each user
	// who liked the post again between the upgrade and this import, but never below the number of stored likes.
	countedTwice := len(likes) - len(newLikes)
	_, err = tx.ExecContext(ctx, `
		UPDATE tb_blog SET liked = GREATEST(CAST(COALESCE(liked, 0) AS SIGNED) - ?, ?),
			likes_version = likes_version + 1, update_time = update_time
		WHERE id = ?`, countedTwice, stored+len(newLikes), postID)
	return len(newLikes), err
}

// findNewLikes returns the likes whose users do not like the post yet, and how many likes the post has stored.
func findNewLikes(
	ctx context.Context, tx *sqlx.Tx, postID int64, likes []CourseLike,
) (newLikes []CourseLike, stored int, err error) {
	var likers []ident.User
	err = tx.SelectContext(ctx, &likers, `SELECT user_id FROM tb_blog_like WHERE blog_id = ? ORDER BY user_id`, postID)
	if err != nil {
		return nil, 0, err
	}
	for _, like := range likes {
		if _, found := slices.BinarySearch(likers, like.UserID); !found {
			newLikes = append(newLikes, like)
		}
	}
	return newLikes, len(likers), nil
}
