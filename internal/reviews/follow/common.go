package follow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/redisx"
	"snapup/lua"
)

const setLifetime = 10 * time.Minute

var commonScript = lua.Script("follow_common")

// followSet is the copy in Redis of whom one user follows. Beside their ids it holds a mark of its version.
type followSet struct {
	userID    ident.User
	key, mark string
}

// Common lists the people whom both users follow, by rising id.
func (g *Graph) Common(ctx context.Context, userID, otherID ident.User) ([]account.User, error) {
	mine, err := g.setOf(ctx, userID)
	if err != nil {
		return nil, err
	}
	theirs, err := g.setOf(ctx, otherID)
	if err != nil {
		return nil, err
	}
	var ids []ident.User
	var current bool
	_ = g.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		numbers, err := commonScript.Run(ctx, client, []string{mine.key, theirs.key}, mine.mark, theirs.mark).Int64Slice()
		for _, number := range numbers {
			ids = append(ids, ident.User(number))
		}
		current = err == nil
		return redisx.IgnoreNil(err)
	})
	if !current {
		if ids, err = g.rebuildAndIntersect(ctx, mine, theirs); err != nil {
			return nil, err
		}
	}
	slices.Sort(ids)
	return account.UsersInOrder(ctx, g.DB, ids)
}

func (g *Graph) setOf(ctx context.Context, userID ident.User) (followSet, error) {
	version, err := Version(ctx, g.DB, userID)
	// Any two sets may be intersected, so all share a hash tag.
	return followSet{userID, fmt.Sprintf("{following}:%d", userID), fmt.Sprintf("v%d", version)}, err
}

func (g *Graph) rebuildAndIntersect(ctx context.Context, sets ...followSet) (common []ident.User, err error) {
	followers := map[ident.User]int{}
	for _, set := range sets {
		var ids []ident.User
		if err := g.DB.SelectContext(ctx, &ids, `SELECT follow_user_id FROM tb_follow WHERE user_id = ? AND live = 1`, set.userID); err != nil {
			return nil, err
		}
		_ = g.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error { return set.replace(ctx, client, ids) })
		for _, id := range ids {
			if followers[id]++; followers[id] == len(sets) {
				common = append(common, id)
			}
		}
	}
	return common, nil
}

func (s followSet) replace(ctx context.Context, client redis.Cmdable, ids []ident.User) error {
	members := []any{s.mark}
	for _, id := range ids {
		members = append(members, id)
	}
	pipe := client.TxPipeline()
	pipe.Del(ctx, s.key)
	pipe.SAdd(ctx, s.key, members...)
	pipe.Expire(ctx, s.key, setLifetime)
	_, err := pipe.Exec(ctx)
	return err
}
