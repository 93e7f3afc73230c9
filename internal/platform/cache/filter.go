package cache

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bloom/v3"
)

const (
	firstLayerCapacity = 100_000
	layerGrowth        = 4
	falsePositiveRate  = 0.0001 // of each layer
)

// Filter is a Bloom filter of ids. It adds a larger layer whenever the last one is full. The zero value is empty.
type Filter struct {
	mu       sync.RWMutex
	layers   []*bloom.BloomFilter
	capacity uint // of the last layer
	used     uint
}

// Add records an id. An id can never be removed.
func (f *Filter) Add(id int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.used == f.capacity {
		f.capacity = max(firstLayerCapacity, f.capacity*layerGrowth)
		f.used = 0
		f.layers = append(f.layers, bloom.NewWithEstimates(f.capacity, falsePositiveRate))
	}
	if !f.layers[len(f.layers)-1].TestAndAdd(bytesOf(id)) {
		f.used++
	}
}

// MayHold is true of every id that was added, and of very few others.
func (f *Filter) MayHold(id int64) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.ContainsFunc(f.layers, func(layer *bloom.BloomFilter) bool { return layer.Test(bytesOf(id)) })
}

func bytesOf(id int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(id)) }
