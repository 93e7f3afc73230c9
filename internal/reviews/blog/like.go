package blog

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/platform/ident"
)

const (
	firstLikers    = 5
	likersLifetime = 10 * time.Minute
)

// ToggleLike adds the user's like, or takes it back if it is there.
func (p *Posts) ToggleLike(ctx context.Context, userID ident.User, id int64) error {
	return p.change(ctx, id, func(tx *sqlx.Tx, _ ident.User) error {
		result, err := tx.ExecContext(ctx, `DELETE FROM tb_blog_like WHERE blog_id = ? AND user_id = ?`, id, userID)
		if err != nil {
			return err
		}
		change := -1
		if removed, _ := result.RowsAffected(); removed == 0 {
			change = +1
			if _, err := tx.ExecContext(ctx, `INSERT INTO tb_blog_like (blog_id, user_id) VALUES (?, ?)`, id, userID); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `
			UPDATE tb_blog SET liked = GREATEST(CAST(COALESCE(liked, 0) AS SIGNED) + ?, 0), likes_version = likes_version + 1, update_time = update_time
			WHERE id = ?`, change, id)
		return err
	})
}

// FirstLikers lists the first five who like a post, earliest first. An unknown post has none.
//
// They come from a sorted set scored by the time of the like, whose lowest member marks the post's likes_version.
// A set with another mark is rebuilt, so a like needs no write to Redis, and none can be missed.
func (p *Posts) FirstLikers(ctx context.Context, id int64) ([]account.User, error) {
	var versions []int64
	if err := p.db.SelectContext(ctx, &versions, `SELECT likes_version FROM tb_blog WHERE id = ?`, id); err != nil || len(versions) == 0 {
		return nil, err
	}
	key, mark := fmt.Sprintf("likers:%d", id), fmt.Sprintf("v%d", versions[0])
	var members []string
	_ = p.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		members, err = client.ZRange(ctx, key, 0, firstLikers).Result()
		return err
	})
	if len(members) == 0 || members[0] != mark {
		return p.rebuildLikers(ctx, id, key, mark)
	}
	ids := make([]ident.User, len(members)-1)
	for i, member := range members[1:] {
		number, _ := strconv.ParseInt(member, 10, 64) // 0 names nobody
		ids[i] = ident.User(number)
	}
	return account.UsersInOrder(ctx, p.db, ids)
}

func (p *Posts) rebuildLikers(ctx context.Context, id int64, key, mark string) ([]account.User, error) {
	var likes []struct {
		UserID ident.User `db:"user_id"`
		Time   time.Time  `db:"like_time"`
	}
	err := p.db.SelectContext(ctx, &likes, `
		SELECT user_id, like_time FROM tb_blog_like FORCE INDEX (by_time) WHERE blog_id = ? ORDER BY like_time, user_id LIMIT ?`, id, firstLikers)
	if err != nil {
		return nil, err
	}
	ids, members := make([]ident.User, len(likes)), []redis.Z{{Member: mark}}
	for i, like := range likes {
		ids[i] = like.UserID
		// Padded, because Redis orders members of one score as text.
		members = append(members, redis.Z{Score: float64(like.Time.UnixMicro()), Member: fmt.Sprintf("%019d", like.UserID)})
	}
	_ = p.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		pipe := client.TxPipeline()
		pipe.Del(ctx, key)
		pipe.ZAdd(ctx, key, members...)
		pipe.Expire(ctx, key, likersLifetime)
		_, err := pipe.Exec(ctx)
		return err
	})
	return account.UsersInOrder(ctx, p.db, ids)
}
