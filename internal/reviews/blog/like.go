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
	likersShown    = 5
	likersLifetime = 10 * time.Minute
)

// ToggleLike adds the user's like, or takes it back if it is there.
func (p *Posts) ToggleLike(ctx context.Context, userID ident.User, id int64) error {
	return p.withLockedPost(ctx, id, func(tx *sqlx.Tx, _ ident.User) error {
		result, err := tx.ExecContext(ctx, `DELETE FROM tb_blog_like WHERE blog_id = ? AND user_id = ?`, id, userID)
		if err != nil {
			return err
		}
		change := -1
		if removed, _ := result.RowsAffected(); removed == 0 {
			change = +1
			_, err := tx.ExecContext(ctx, `INSERT INTO tb_blog_like (blog_id, user_id) VALUES (?, ?)`, id, userID)
			if err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `
			UPDATE tb_blog SET liked = GREATEST(CAST(COALESCE(liked, 0) AS SIGNED) + ?, 0),
				likes_version = likes_version + 1, update_time = update_time
			WHERE id = ?`, change, id)
		return err
	})
}

// FirstLikers lists the first five users who like a post, earliest first. An unknown post has none.
//
// They are cached in a sorted set, scored by the time of each like. Its lowest member is a marker of the post's
// likes_version when the set was built. Every like raises that version, and a set with another marker is rebuilt. So a
// like needs no write to Redis, which could fail or be lost.
func (p *Posts) FirstLikers(ctx context.Context, id int64) ([]account.User, error) {
	var versions []int64
	err := p.db.SelectContext(ctx, &versions, `SELECT likes_version FROM tb_blog WHERE id = ?`, id)
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	key := fmt.Sprintf("likers:%d", id)
	marker := fmt.Sprintf("v%d", versions[0])
	var members []string
	_ = p.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		members, err = client.ZRange(ctx, key, 0, likersShown).Result()
		return err
	})
	if len(members) == 0 || members[0] != marker {
		return p.rebuildLikers(ctx, id, key, marker)
	}
	ids := make([]ident.User, len(members)-1)
	for i, member := range members[1:] {
		number, _ := strconv.ParseInt(member, 10, 64) // anything else becomes 0, which no user has
		ids[i] = ident.User(number)
	}
	return account.UsersInOrder(ctx, p.db, ids)
}

func (p *Posts) rebuildLikers(ctx context.Context, id int64, key, marker string) ([]account.User, error) {
	var likes []struct {
		UserID ident.User `db:"user_id"`
		Time   time.Time  `db:"like_time"`
	}
	err := p.db.SelectContext(ctx, &likes, `
		SELECT user_id, like_time FROM tb_blog_like FORCE INDEX (by_time)
		WHERE blog_id = ? ORDER BY like_time, user_id LIMIT ?`, id, likersShown)
	if err != nil {
		return nil, err
	}
	ids := make([]ident.User, len(likes))
	members := []redis.Z{{Member: marker}}
	for i, like := range likes {
		ids[i] = like.UserID
		// The id is padded with zeros, because Redis sorts members of equal score as text.
		member := fmt.Sprintf("%019d", like.UserID)
		members = append(members, redis.Z{Score: float64(like.Time.UnixMicro()), Member: member})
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
