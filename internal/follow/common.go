package follow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/lua"
)

const setLifetime = 10 * time.Minute

var commonScript = lua.Script("follow_common")

// followSet is the copy in Redis of whom one user follows. Beside their ids it holds a mark of its version.
type followSet struct {
	userID    int64
	key, mark string
}

// Common lists the people whom both users follow, by rising id.
func (g *Graph) Common(ctx context.Context, userID, otherID int64) ([]account.User, error) {
	mine, err := g.setOf(ctx, userID)
	if err != nil {
		return nil, err
	}
	theirs, err := g.setOf(ctx, otherID)
	if err != nil {
		return nil, err
	}
	ids, err := commonScript.Run(ctx, g.Redis, []string{mine.key, theirs.key}, mine.mark, theirs.mark).Int64Slice()
	if err != nil { // a set is missing or outdated, or Redis is down
		if ids, err = g.rebuildAndIntersect(ctx, mine, theirs); err != nil {
			return nil, err
		}
	}
	slices.Sort(ids)
	return account.UsersInOrder(ctx, g.DB, ids)
}

func (g *Graph) setOf(ctx context.Context, userID int64) (followSet, error) {
	version, err := Version(ctx, g.DB, userID)
	// Any two sets may be intersected, so all share a hash tag.
	return followSet{userID, fmt.Sprintf("{following}:%d", userID), fmt.Sprintf("v%d", version)}, err
}

func (g *Graph) rebuildAndIntersect(ctx context.Context, sets ...followSet) (common []int64, err error) {
	pipe := g.Redis.TxPipeline()
	followers := map[int64]int{}
	for _, set := range sets {
		var ids []int64
		if err := g.DB.SelectContext(ctx, &ids, `SELECT follow_user_id FROM tb_follow WHERE user_id = ? AND live = 1`, set.userID); err != nil {
			return nil, err
		}
		set.replace(ctx, pipe, ids)
		for _, id := range ids {
			if followers[id]++; followers[id] == len(sets) {
				common = append(common, id)
			}
		}
	}
	_, _ = pipe.Exec(ctx) // the answer is known; the next call tries again
	return common, nil
}

func (s followSet) replace(ctx context.Context, pipe redis.Pipeliner, ids []int64) {
	members := []any{s.mark}
	for _, id := range ids {
		members = append(members, id)
	}
	pipe.Del(ctx, s.key)
	pipe.SAdd(ctx, s.key, members...)
	pipe.Expire(ctx, s.key, setLifetime)
}
