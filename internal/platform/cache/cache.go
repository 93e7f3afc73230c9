// Package cache keeps values from MySQL in two layers: this program's memory, and a Redis that all instances share.
package cache

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"snapup/internal/platform/localcache"
)

const (
	defaultMaxEntries = 10_000
	// maxNotFoundLifetime is the longest that a cache remembers that a key has no value.
	maxNotFoundLifetime = 30 * time.Second
	// maxWaitWithoutRedis is how long a reader waits for MySQL while Redis is down, before it takes the old value.
	maxWaitWithoutRedis = 100 * time.Millisecond
)

// Strategy says what readers get while an expired value is being loaded again. Under either strategy, only one
// instance loads the value, and a value that was invalidated is never served.
type Strategy int

const (
	// Mutex makes readers wait for the new value.
	Mutex Strategy = iota
	// LogicalExpiry gives readers the expired value at once.
	LogicalExpiry
)

// Options describe one cache. Keys are numbers or strings; values travel through Redis as JSON.
type Options[K comparable, V any] struct {
	// Name sets this cache's keys apart from the others'.
	Name string
	// Lifetime is how long a value stays fresh. For each value it is shortened at random by up to a fifth.
	Lifetime time.Duration
	Strategy Strategy
	// MaxEntries bounds the values in memory. The default is 10,000.
	MaxEntries int
	// Load reads one value from MySQL. An answer of "not found" is cached too.
	Load func(ctx context.Context, key K) (value V, found bool, err error)
	// MayExist is optional. It is asked about each key that is not in memory. If it answers false, the key is
	// reported as not found, without a load and without taking any memory.
	MayExist func(ctx context.Context, key K) (bool, error)
}

// Cache is one kind of cached value. Readers share values, and must not change them.
type Cache[K comparable, V any] struct {
	hub     *Hub
	options Options[K, V]
	memory  localcache.Cache[K, *entry[V]]

	mu      sync.Mutex
	fetches map[K]*fetch[K, V]
}

// entry is a value in memory, or the knowledge that there is none. freshTill is a reading of now.
type entry[V any] struct {
	stamp
	value     V
	found     bool
	freshTill time.Duration
}

// New makes a cache. A program that only invalidates needs no option but Name.
func New[K comparable, V any](hub *Hub, options Options[K, V]) *Cache[K, V] {
	return &Cache[K, V]{
		hub: hub, options: options, fetches: map[K]*fetch[K, V]{},
		// Expired entries stay until they are pushed out, as a last resort while MySQL is down.
		memory: localcache.New(otter.Options[K, *entry[V]]{MaximumSize: cmp.Or(options.MaxEntries, defaultMaxEntries)}),
	}
}

// Get returns key's value, and whether there is one. If loading fails it falls back on an expired value.
func (c *Cache[K, V]) Get(ctx context.Context, key K) (value V, found bool, err error) {
	known, inMemory := c.memory.GetIfPresent(key)
	if inMemory && c.isFresh(known) {
		return known.value, known.found, nil
	}
	if !inMemory && c.options.MayExist != nil {
		if may, err := c.options.MayExist(ctx, key); !may || err != nil {
			return value, false, err
		}
	}
	if inMemory && known.invalidated() {
		known = nil
	}
	known, err = c.refresh(ctx, key, known)
	if err != nil {
		return value, false, err
	}
	return known.value, known.found, nil
}

// GetMany returns the values that exist, in the order of keys. It does not use Redis: the values that are not fresh
// in memory come from one call of loadMany, which must leave out the keys that it does not find.
func (c *Cache[K, V]) GetMany(
	ctx context.Context, keys []K, loadMany func(context.Context, []K) (map[K]V, error),
) ([]V, error) {
	entries := make([]*entry[V], len(keys))
	var missing []K
	for i, key := range keys {
		if known, inMemory := c.memory.GetIfPresent(key); inMemory && c.isFresh(known) {
			entries[i] = known
		} else {
			entries[i] = &entry[V]{stamp: c.hub.stamp(c.redisKey(key))}
			missing = append(missing, key)
		}
	}
	var loaded map[K]V
	if len(missing) > 0 {
		err := c.hub.Query(ctx, func(ctx context.Context) (err error) {
			loaded, err = loadMany(ctx, missing)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	values := make([]V, 0, len(keys))
	for i, known := range entries {
		// Only the entries made above lack an expiry. The others are shared with readers, and must not change.
		if value, found := loaded[keys[i]]; found && known.freshTill == 0 {
			known.value, known.found = value, true
			known.freshTill = known.takenAt + c.lifetime(true)
			c.memory.Set(keys[i], known)
		}
		if known.found {
			values = append(values, known.value)
		}
	}
	return values, nil
}

// Invalidate drops keys on every instance. Call it after the commit, even if the commit's outcome is unknown. It
// cannot fail: if Redis is down, the invalidation is sent once it answers again.
func (c *Cache[K, V]) Invalidate(ctx context.Context, keys ...K) {
	redisKeys := make([]string, len(keys))
	for i, key := range keys {
		redisKeys[i] = c.redisKey(key)
	}
	c.hub.invalidate(ctx, redisKeys)
}

func (c *Cache[K, V]) isFresh(known *entry[V]) bool {
	at := now()
	return at < known.freshTill && c.hub.isCurrent(known.stamp, at)
}

// refresh fetches key again and returns the new entry. old is the entry in memory, or nil if none may be served. It
// is returned instead if the strategy allows a stale value, if the fetch fails, or if the fetch is slow while Redis
// is down.
func (c *Cache[K, V]) refresh(ctx context.Context, key K, old *entry[V]) (*entry[V], error) {
	fetching := c.startOrJoinFetch(key)
	at := now()
	if old != nil && c.hub.isCurrent(old.stamp, at) && at < old.freshTill+c.staleFor(old.found) {
		return old, nil
	}
	var giveUp <-chan time.Time
	if old != nil && c.hub.down.Load() {
		giveUp = time.After(fetching.stamp.takenAt + maxWaitWithoutRedis - at)
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-giveUp:
		return old, nil
	case <-fetching.done:
	}
	if fetching.err != nil && old != nil {
		return old, nil
	}
	return fetching.result, fetching.err
}

func (c *Cache[K, V]) redisKey(key K) string { return fmt.Sprint("cached:", c.options.Name, ":", key) }

// lifetime picks how long a new entry stays fresh. It varies, so that values loaded together do not expire together.
func (c *Cache[K, V]) lifetime(found bool) time.Duration {
	full := c.options.Lifetime
	if !found {
		full = min(full, maxNotFoundLifetime)
	}
	return full - rand.N(full/5+1)
}

// staleFor is how long past its lifetime a value may still be served.
func (c *Cache[K, V]) staleFor(found bool) time.Duration {
	if found && c.options.Strategy == LogicalExpiry {
		return max(c.options.Lifetime, time.Minute)
	}
	return 0
}
