package cache

import (
	"context"
	"errors"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/lock"
)

const (
	// maxLoads is the caches' share of the MySQL pool.
	maxLoads     = 6
	loadTimeout  = 3 * time.Second
	redisTimeout = 500 * time.Millisecond
	// maxLag is how long memory is believed without word from Redis that no invalidation was missed.
	maxLag       = 900 * time.Millisecond
	versionCount = 1 << 16
)

// ErrRedisDown means that the caches' Redis failed a moment ago, and was not asked.
var ErrRedisDown = errors.New("the caches' Redis is not answering")

// Hub is what the caches of one program share: Redis, the news of invalidations and a share of MySQL.
type Hub struct {
	redis redis.UniversalClient
	locks *lock.Locker
	log   zerolog.Logger
	loads *concurrency.Limiter
	// life ends when Run returns, and with it the loads in flight.
	life context.Context
	end  context.CancelFunc

	// An invalidation raises its key's version. Keys share versions by hash, which bounds the memory
	// and costs an extra read of Redis now and then.
	seed     maphash.Seed
	versions [versionCount]atomic.Uint32
	// era rises when an invalidation may have been missed, which puts everything in memory in doubt.
	era atomic.Uint32
	// informedAt is the last moment up to which every invalidation is known to have been applied.
	informedAt atomic.Int64
	down       atomic.Bool

	mu     sync.Mutex
	heard  int64               // the number of the last announcement
	unsent map[string]struct{} // invalidations that Redis has yet to take
}

// NewHub makes the hub. Run must follow.
func NewHub(client redis.UniversalClient, log zerolog.Logger) *Hub {
	h := &Hub{
		redis: client, locks: lock.New(client), log: log,
		loads: concurrency.NewLimiter(concurrency.Limits{Capacity: maxLoads}),
		seed:  maphash.MakeSeed(), unsent: map[string]struct{}{},
	}
	h.life, h.end = context.WithCancel(context.Background())
	h.informedAt.Store(int64(now() - maxLag))
	return h
}

// Redis runs a short call on the caches' Redis. After a failure it returns ErrRedisDown at once
// until Redis answers again, so that a frozen server delays only the calls already on their way.
func (h *Hub) Redis(ctx context.Context, call func(context.Context, redis.UniversalClient) error) error {
	if h.down.Load() {
		return ErrRedisDown
	}
	limited, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	err := call(limited, h.redis)
	if err != nil && ctx.Err() == nil {
		h.down.Store(true)
	}
	return err
}

// Query runs a read of MySQL within the caches' share of it.
func (h *Hub) Query(ctx context.Context, read func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	if err := h.loads.Acquire(ctx, 1); err != nil {
		return err
	}
	defer h.loads.Release(1)
	return read(ctx)
}

// Locks are locks on the caches' Redis, for rebuilding what is kept there.
func (h *Hub) Locks() *lock.Locker { return h.locks }

func (h *Hub) versionOf(redisKey string) *atomic.Uint32 {
	return &h.versions[maphash.String(h.seed, redisKey)%versionCount]
}

// stamp is what was known of a key's invalidations just before its value was read.
type stamp struct {
	counter      *atomic.Uint32
	version, era uint32
	takenAt      time.Duration
}

func (h *Hub) stamp(redisKey string) stamp {
	counter := h.versionOf(redisKey)
	return stamp{counter: counter, version: counter.Load(), era: h.era.Load(), takenAt: now()}
}

func (s stamp) invalidated() bool { return s.counter.Load() != s.version }

// vouchesFor reports whether a value read under s reflects every write older than maxLag.
func (h *Hub) vouchesFor(s stamp, at time.Duration) bool {
	return !s.invalidated() && s.era == h.era.Load() && at-max(s.takenAt, time.Duration(h.informedAt.Load())) < maxLag
}

var started = time.Now()

// now reads the monotonic clock.
func now() time.Duration { return time.Since(started) }
