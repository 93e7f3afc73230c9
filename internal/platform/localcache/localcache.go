// Package localcache makes the caches that live in one process's memory alone. They are otter's.
package localcache

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"
)

// Cache is the part of *otter.Cache that Snapup uses. Its owner must call StopAllGoroutines when done with it.
//
// Declare struct fields with this type and not with otter's. The compiler generates all of otter's code again in every
// package that can reach an *otter.Cache through the fields of a type it imports, which adds seconds to each.
type Cache[K comparable, V any] interface {
	Get(ctx context.Context, key K, loader otter.Loader[K, V]) (V, error)
	BulkGet(ctx context.Context, keys []K, loader otter.BulkLoader[K, V]) (map[K]V, error)
	GetIfPresent(key K) (V, bool)
	Set(key K, value V) (V, bool)
	Invalidate(key K) (V, bool)
	StopAllGoroutines() bool
}

// New makes a cache that logs nothing, because each failure of a loader also reaches its caller.
func New[K comparable, V any](options otter.Options[K, V]) Cache[K, V] {
	options.Logger = &otter.NoopLogger{}
	return otter.Must(&options)
}

// Expiring makes a cache of at most size values, each of which is dropped a fixed time after it was loaded.
func Expiring[K comparable, V any](size int, lifetime time.Duration) Cache[K, V] {
	return New(otter.Options[K, V]{MaximumSize: size, ExpiryCalculator: otter.ExpiryWriting[K, V](lifetime)})
}
