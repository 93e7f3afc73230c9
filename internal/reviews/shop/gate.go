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
	// Unknown ids may send the follower to MySQL this often, however many there are.
	looksPerSecond = 5
)

// gate keeps made-up ids from the cache and MySQL with a Bloom filter. The filter trails MySQL by a moment,
// so before it turns an id away it asks Redis whether any instance has created a shop meanwhile.
type gate struct {
	known   cache.Filter
	hub     *cache.Hub
	catchUp func(context.Context) error
	doubts  *batch.Batcher[struct{}]
	looks   *rate.Limiter
	newest  string // newestKey's value before the last catch-up
}

func newGate(hub *cache.Hub, catchUp func(context.Context) error) *gate {
	g := &gate{hub: hub, catchUp: catchUp, looks: rate.NewLimiter(looksPerSecond, 2*looksPerSecond)}
	g.doubts = batch.New(batch.Limits{Size: 10_000, Queued: 2, Wait: 3 * time.Second, Timeout: 3 * time.Second}, g.settle)
	return g
}

func (g *gate) admits(id int64) (bool, error) {
	if id <= 0 || g.known.MayHold(id) {
		return id > 0, nil
	}
	_, err := g.doubts.Do(struct{}{})
	return g.known.MayHold(id), err
}

// announce tells the other instances' gates of a new shop.
func (g *gate) announce(ctx context.Context, id int64) {
	_ = g.hub.Redis(context.WithoutCancel(ctx), func(ctx context.Context, client redis.UniversalClient) error {
		return client.Set(ctx, newestKey, id, newestLifetime).Err()
	}) // without Redis they ask MySQL
}

// settle brings the filter up to date for a batch of doubts, if there is a reason to or MySQL can spare the time.
func (g *gate) settle(ctx context.Context, _ []struct{}) error {
	newest := g.newest
	err := g.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		newest, err = client.Get(ctx, newestKey).Result()
		return redisx.IgnoreNil(err)
	})
	if err != nil {
		if err := g.looks.Wait(ctx); err != nil {
			return err
		}
	} else if newest == g.newest && !g.looks.Allow() {
		return nil
	}
	if err := g.catchUp(ctx); err != nil {
		return err
	}
	g.newest = newest
	return nil
}
