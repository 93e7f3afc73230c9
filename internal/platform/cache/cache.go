// Package cache keeps values in memory, in front of Redis, in front of MySQL.
package cache

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	defaultMaxEntries = 10_000
	longestAbsence    = 30 * time.Second
	// patience is how long a reader waits for MySQL while Redis is down, before it takes the old value.
	patience = 100 * time.Millisecond
)

// Strategy says what readers get while an expired value is loaded again. Under both,
// one instance loads it, and a value that was invalidated is never served.
type Strategy int

const (
	// Mutex has them wait for the new value.
	Mutex Strategy = iota
	// LogicalExpiry gives them the old value at once.
	LogicalExpiry
)

// Options describe one cache. Keys are numbers or strings; values travel through Redis as JSON.
type Options[K comparable, V any] struct {
	// Name sets this cache's keys apart from the others'.
	Name string
	// Lifetime is how long a value is fresh. Each value's is shortened at random by up to a fifth.
	Lifetime time.Duration
	Strategy Strategy
	// MaxEntries bounds the values in memory. The default is 10,000.
	MaxEntries int
	// Load reads one value from MySQL. That it was not found is cached too.
	Load func(ctx context.Context, key K) (value V, found bool, err error)
	// MayExist is optional, and is asked about a key that is not in memory. A key it denies costs no load and no memory.
	MayExist func(ctx context.Context, key K) (bool, error)
}

// Cache is one kind of cached value. Readers share values, and must not change them.
type Cache[K comparable, V any] struct {
	hub     *Hub
	options Options[K, V]
	memory  *otter.Cache[K, *entry[V]]

	mu      sync.Mutex
	flights map[K]*flight[V]
}

type entry[V any] struct {
	stamp
	value     V
	found     bool
	freshTill time.Duration
}

// New makes a cache. A program that only invalidates needs no option but Name.
func New[K comparable, V any](hub *Hub, options Options[K, V]) *Cache[K, V] {
	return &Cache[K, V]{
		hub: hub, options: options, flights: map[K]*flight[V]{},
		// Expired entries stay until they are pushed out, as a last resort while MySQL is down.
		memory: otter.Must(&otter.Options[K, *entry[V]]{MaximumSize: cmp.Or(options.MaxEntries, defaultMaxEntries)}),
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
	if known, err = c.renew(ctx, key, known); err != nil {
		return value, false, err
	}
	return known.value, known.found, nil
}

// GetMany returns the values that exist, in the order of keys. Those not in memory come
// from one call of loadMany, which leaves out the keys it does not find.
func (c *Cache[K, V]) GetMany(ctx context.Context, keys []K, loadMany func(context.Context, []K) (map[K]V, error)) ([]V, error) {
	entries := make([]*entry[V], len(keys))
	var missing []K
	for i, key := range keys {
		if known, inMemory := c.memory.GetIfPresent(key); inMemory && c.isFresh(known) {
			entries[i] = known
		} else {
			entries[i], missing = &entry[V]{stamp: c.hub.stamp(c.redisKey(key))}, append(missing, key)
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
		if value, found := loaded[keys[i]]; found && known.freshTill == 0 {
			known.value, known.found, known.freshTill = value, true, known.takenAt+c.lifetime(true)
			c.memory.Set(keys[i], known)
		}
		if known.found {
			values = append(values, known.value)
		}
	}
	return values, nil
}

// Invalidate drops keys everywhere. Call it after the commit, also when the commit's outcome is unknown.
// It cannot fail: what Redis does not take now is sent once it answers again.
func (c *Cache[K, V]) Invalidate(ctx context.Context, keys ...K) {
	redisKeys := make([]string, len(keys))
	for i, key := range keys {
		redisKeys[i] = c.redisKey(key)
	}
	c.hub.invalidate(ctx, redisKeys)
}

func (c *Cache[K, V]) isFresh(known *entry[V]) bool {
	at := now()
	return at < known.freshTill && c.hub.vouchesFor(known.stamp, at)
}

// renew returns a new entry, or old (which may be nil) where the strategy or an outage calls for it.
func (c *Cache[K, V]) renew(ctx context.Context, key K, old *entry[V]) (*entry[V], error) {
	flight := c.join(key)
	var giveUp <-chan time.Time
	if at := now(); old != nil && c.hub.vouchesFor(old.stamp, at) && at < old.freshTill+c.staleFor(old.found) {
		return old, nil
	} else if old != nil && c.hub.down.Load() {
		giveUp = time.After(flight.takenAt + patience - at)
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-giveUp:
		return old, nil
	case <-flight.done:
	}
	if flight.err != nil && old != nil {
		return old, nil
	}
	return flight.result, flight.err
}

func (c *Cache[K, V]) redisKey(key K) string { return fmt.Sprint("cached:", c.options.Name, ":", key) }

// lifetime varies, so that values loaded together do not expire together.
func (c *Cache[K, V]) lifetime(found bool) time.Duration {
	full := c.options.Lifetime
	if !found {
		full = min(full, longestAbsence)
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
