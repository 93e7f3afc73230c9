package feed

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/ident"
	"snapup/internal/reviews/follow"
	"snapup/lua"
)

const (
	// InboxCap is how many posts an inbox holds. A full one has the newest; any other has the whole feed.
	InboxCap = 200
	// inboxLifetime is never renewed, which bounds how long a push lost in a failover stays unseen.
	inboxLifetime = 30 * time.Minute
)

var addScript = lua.Script("feed_add")

// An inbox is a sorted set of post ids scored by time, under one mark scored +inf:
// the version of its owner's follows, or the claim of a rebuild.
func inboxKey(userID ident.User) string { return fmt.Sprintf("inbox:%d", userID) }

// inbox returns the top of a user's feed, and rebuilds its copy in Redis if that is missing or outdated.
func (f *Feeds) inbox(ctx context.Context, userID ident.User) ([]position, error) {
	version, err := follow.Version(ctx, f.DB, userID)
	if err != nil {
		return nil, err
	}
	mark := fmt.Sprintf("v%d", version)
	var members []redis.Z
	_ = f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		members, err = client.ZRevRangeWithScores(ctx, inboxKey(userID), 0, InboxCap).Result()
		return err
	})
	if len(members) > 0 && members[0].Member == mark {
		posts := make([]position, len(members)-1)
		for i, member := range members[1:] {
			posts[i].millis = int64(member.Score)
			posts[i].postID, _ = strconv.ParseInt(member.Member.(string), 10, 64) // a wrong id is found not to belong
		}
		return posts, nil
	}
	claim, claimErr := f.claimInbox(ctx, userID)
	posts, err := loadBelow(ctx, f.DB, userID, topAt(lastMillis), InboxCap)
	if err == nil && claimErr == nil {
		f.fillInbox(ctx, userID, claim, mark, posts)
	}
	return posts, err
}

// claimInbox makes an empty inbox before MySQL is read, so that a post committed after that read finds one to be pushed to.
func (f *Feeds) claimInbox(ctx context.Context, userID ident.User) (string, error) {
	claim, key := "rebuild:"+rand.Text(), inboxKey(userID)
	return claim, f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		pipe := client.TxPipeline()
		pipe.Del(ctx, key)
		pipe.ZAdd(ctx, key, redis.Z{Score: math.Inf(1), Member: claim})
		pipe.Expire(ctx, key, inboxLifetime)
		_, err := pipe.Exec(ctx)
		return err
	})
}

// fillInbox may fail: the next reader then finds the claim and starts again.
func (f *Feeds) fillInbox(ctx context.Context, userID ident.User, claim, mark string, posts []position) {
	_ = f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		return addScript.Run(ctx, client, []string{inboxKey(userID)}, addArgs(claim, mark, posts...)...).Err()
	})
}

// dropInbox may fail: the next reader of the stale post tries again.
func (f *Feeds) dropInbox(ctx context.Context, userID ident.User) {
	_ = f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		return client.Del(ctx, inboxKey(userID)).Err()
	})
}

// push adds a post to the inboxes that exist. Most followers are away and have none.
func (c Courier) push(ctx context.Context, userIDs []ident.User, post position) error {
	pipe := c.Redis.Pipeline()
	exists := make([]*redis.IntCmd, len(userIDs))
	for i, userID := range userIDs {
		exists[i] = pipe.Exists(ctx, inboxKey(userID))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	args := addArgs("", "", post)
	for i, userID := range userIDs {
		if exists[i].Val() == 1 {
			addScript.EvalSha(ctx, pipe, []string{inboxKey(userID)}, args...)
		}
	}
	_, err := pipe.Exec(ctx)
	if redis.HasErrorPrefix(err, "NOSCRIPT") { // a pipeline cannot load it by itself
		if err = addScript.Load(ctx, c.Redis).Err(); err == nil {
			return c.push(ctx, userIDs, post)
		}
	}
	return err
}

func addArgs(claim, mark string, posts ...position) []any {
	args := []any{InboxCap, claim, mark}
	for _, post := range posts {
		// Padded, because Redis orders members of one score as text.
		args = append(args, post.millis, fmt.Sprintf("%019d", post.postID))
	}
	return args
}
