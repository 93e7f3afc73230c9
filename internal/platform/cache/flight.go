package cache

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/lock"
	"snapup/internal/platform/loop"
	"snapup/lua"
)

const (
	maxFlights    = 10_000
	flightTimeout = 8 * time.Second // outlasts a dead lock holder and one load
	pollEvery     = 10 * time.Millisecond
	// absent stands in Redis for a value that MySQL does not have. It is not JSON.
	absent = "-"
)

var (
	readScript = lua.Script("cache_read")
	fillScript = lua.Script("cache_fill")
)

// flight is one fetch of a key, shared by all the readers in this program.
type flight[V any] struct {
	stamp
	done   chan struct{}
	result *entry[V]
	err    error
}

// join returns key's flight, and starts one unless there is one that began after the last invalidation.
func (c *Cache[K, V]) join(key K) *flight[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.flights[key]; f != nil && !f.invalidated() && f.era == c.hub.era.Load() {
		return f
	}
	redisKey := c.redisKey(key)
	f := &flight[V]{stamp: c.hub.stamp(redisKey), done: make(chan struct{})}
	if len(c.flights) >= maxFlights {
		f.err = fault.ErrBusy
		close(f.done)
		return f
	}
	c.flights[key] = f
	go (&fetch[K, V]{Cache: c, flight: f, key: key, redisKey: redisKey}).run()
	return f
}

func (f *flight[V]) landed() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// fetch is the work of a flight. It belongs to no request, since any of them may leave.
type fetch[K comparable, V any] struct {
	*Cache[K, V]
	flight   *flight[V]
	key      K
	redisKey string
}

func (f *fetch[K, V]) run() {
	defer f.failOnPanic()
	ctx, cancel := context.WithTimeout(f.hub.life, flightTimeout)
	defer cancel()
	for !f.flight.landed() {
		err := f.throughRedis(ctx)
		switch {
		case f.flight.landed():
		case errors.Is(err, lock.ErrHeld) && loop.Sleep(ctx, pollEvery):
		default:
			f.land(f.load(ctx))
		}
	}
}

// failOnPanic must be deferred. It turns a panic into an error for the readers, if they are still waiting.
// A fetch has a goroutine of its own, where a panic would otherwise end the program.
func (f *fetch[K, V]) failOnPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	f.hub.log.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Str("key", f.redisKey).
		Msg("loading a cached value panicked")
	if !f.flight.landed() {
		f.land(nil, fmt.Errorf("loading %s panicked: %v", f.redisKey, cause))
	}
}

// throughRedis lands the flight unless Redis fails or another instance is loading the value.
func (f *fetch[K, V]) throughRedis(ctx context.Context) error {
	if fresh, err := f.read(ctx, ""); fresh || err != nil {
		return err
	}
	return f.hub.locks.Do(ctx, f.redisKey, 0, func(held context.Context) error {
		lease := rand.Text()
		if fresh, err := f.read(held, lease); fresh || err != nil {
			return err
		}
		// The lease, not the lock, keeps an old row out of Redis, so losing the lock need not fail the readers.
		loaded, err := f.load(ctx)
		if f.land(loaded, err); err == nil {
			f.fill(ctx, lease, loaded)
		}
		return nil
	})
}

// read lands the flight if Redis has a fresh value. Otherwise it leaves the lease there, if one is given.
func (f *fetch[K, V]) read(ctx context.Context, lease string) (fresh bool, err error) {
	var reply []any
	err = f.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		reply, err = readScript.Run(ctx, client, []string{f.redisKey},
			f.staleFor(true).Milliseconds(), lease, flightTimeout.Milliseconds()).Slice()
		return err
	})
	if err != nil {
		return false, err
	}
	text, freshMillis := reply[0].(string), reply[1].(int64)
	if freshMillis <= 0 {
		return false, nil
	}
	cached := &entry[V]{stamp: f.flight.stamp, found: text != absent, freshTill: now() + time.Duration(freshMillis)*time.Millisecond}
	if cached.found {
		if err := json.Unmarshal([]byte(text), &cached.value); err != nil {
			return false, err
		}
	}
	f.land(cached, nil)
	return true, nil
}

func (f *fetch[K, V]) load(ctx context.Context) (*entry[V], error) {
	loaded := &entry[V]{stamp: f.flight.stamp}
	err := f.hub.Query(ctx, func(ctx context.Context) (err error) {
		loaded.value, loaded.found, err = f.options.Load(ctx, f.key)
		return err
	})
	if err != nil {
		return nil, err
	}
	loaded.freshTill = now() + f.lifetime(loaded.found)
	return loaded, nil
}

// fill is best effort: without it the next instance loads the value for itself.
func (f *fetch[K, V]) fill(ctx context.Context, lease string, loaded *entry[V]) {
	text := []byte(absent)
	if loaded.found {
		var err error
		if text, err = json.Marshal(loaded.value); err != nil {
			f.hub.log.Error().Err(err).Str("key", f.redisKey).Msg("cannot encode a value for Redis")
			return
		}
	}
	keep := loaded.freshTill - now() + f.staleFor(true)
	_ = f.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		return fillScript.Run(ctx, client, []string{f.redisKey}, lease, text, keep.Milliseconds()).Err()
	})
}

// land hands the outcome to the waiting readers. A flight that a later one has replaced leaves memory alone.
func (f *fetch[K, V]) land(result *entry[V], err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.flights[f.key] == f.flight {
		delete(f.flights, f.key)
		if err == nil {
			f.memory.Set(f.key, result)
		}
	}
	f.flight.result, f.flight.err = result, err
	close(f.flight.done)
}
