package shop

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"snapup/internal/platform/batch"
	"snapup/internal/platform/cache"
	"snapup/internal/platform/redisx"
)

const (
	newestKey      = "shop:newest"
	newestLifetime = time.Hour
	// pollsPerSecond is how often unknown ids may cause a poll of MySQL, however many of them arrive.
	pollsPerSecond = 5
)

// idFilter turns away made-up shop ids before they reach the cache or MySQL. Its Bloom filter is filled by the poller,
// and so lags a little behind MySQL. Before it turns an id away, it therefore asks Redis whether any instance has
// created a shop in the meantime.
type idFilter struct {
	known     cache.Filter
	hub       *cache.Hub
	catchUp   func(context.Context) error
	refreshes *batch.Batcher[struct{}]
	pollRate  *rate.Limiter
	newest    string // what newestKey held just before the last poll
}

func newIDFilter(hub *cache.Hub, catchUp func(context.Context) error) *idFilter {
	f := &idFilter{hub: hub, catchUp: catchUp, pollRate: rate.NewLimiter(pollsPerSecond, 2*pollsPerSecond)}
	limits := batch.Limits{Size: 10_000, Queued: 2, Wait: 3 * time.Second, Timeout: 3 * time.Second}
	f.refreshes = batch.New(limits, f.refresh)
	return f
}

func (f *idFilter) mayExist(id int64) (bool, error) {
	if id <= 0 || f.known.MayHold(id) {
		return id > 0, nil
	}
	_, err := f.refreshes.Do(struct{}{})
	return f.known.MayHold(id), err
}

// announce tells the filters of the other instances that there is a new shop. While Redis is down they poll MySQL
// instead, so a failure is ignored.
func (f *idFilter) announce(ctx context.Context, id int64) {
	_ = f.hub.Redis(context.WithoutCancel(ctx), func(ctx context.Context, client redis.UniversalClient) error {
		return client.Set(ctx, newestKey, id, newestLifetime).Err()
	})
}

// refresh serves a batch of callers whose ids the Bloom filter lacks. It polls MySQL if a new shop has been announced,
// and otherwise only as often as pollsPerSecond allows. If Redis cannot tell, it waits until a poll is allowed.
func (f *idFilter) refresh(ctx context.Context, _ []struct{}) error {
	newest := f.newest
	err := f.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		newest, err = client.Get(ctx, newestKey).Result()
		return redisx.IgnoreNil(err)
	})
	if err != nil {
		if err := f.pollRate.Wait(ctx); err != nil {
			return err
		}
	} else if newest == f.newest && !f.pollRate.Allow() {
		return nil
	}
	if err := f.catchUp(ctx); err != nil {
		return err
	}
	f.newest = newest
	return nil
}
