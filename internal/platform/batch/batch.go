// Package batch lets calls that arrive together share one round trip.
package batch

import (
	"context"
	"sync"
	"time"

	"snapup/internal/platform/fault"
)

// Limits bound a Batcher's memory and its callers' waiting.
type Limits struct {
	Size    int           // items in one batch
	Queued  int           // batches waiting for the one in flight
	Wait    time.Duration // a batch that has waited longer is refused unsent
	Timeout time.Duration // for one flush
}

// Batcher flushes one batch at a time. A batch is whatever queued while the last one was in flight,
// so a lone call waits for no timer.
type Batcher[T any] struct {
	// Observe, if set before the first call, sees each batch, flushed or refused, just before its callers do.
	// took runs from the arrival of its first item.
	Observe func(items []T, took time.Duration, err error)

	limits Limits
	flush  func(context.Context, []T) error

	mu       sync.Mutex
	queue    []*group[T]
	flushing bool
	lastSize int
}

type group[T any] struct {
	items  []T
	opened time.Time
	err    error
	done   chan struct{}
}

// New makes a Batcher. flush writes each result into its item; its error fails the whole batch.
func New[T any](limits Limits, flush func(ctx context.Context, items []T) error) *Batcher[T] {
	return &Batcher[T]{limits: limits, flush: flush}
}

// Do returns item as the flush left it. Past the limits it fails with fault.ErrBusy, and item was not sent.
func (b *Batcher[T]) Do(item T) (T, error) {
	joined, index, idle := b.join(item)
	if joined == nil {
		return item, fault.ErrBusy
	}
	// A lone caller flushes for itself, which saves two hand-overs between goroutines.
	if idle && b.flushOldest() {
		go b.drain()
	}
	<-joined.done
	return joined.items[index], joined.err
}

// Send queues item without waiting for it, or drops it if the queue is full.
func (b *Batcher[T]) Send(item T) {
	if _, _, idle := b.join(item); idle {
		go b.drain()
	}
}

func (b *Batcher[T]) join(item T) (joined *group[T], index int, idle bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.queue); n == 0 || len(b.queue[n-1].items) == b.limits.Size {
		if n == b.limits.Queued {
			return nil, 0, false
		}
		b.queue = append(b.queue, &group[T]{items: make([]T, 0, b.lastSize), opened: time.Now(), done: make(chan struct{})})
	}
	joined = b.queue[len(b.queue)-1]
	joined.items = append(joined.items, item)
	idle, b.flushing = !b.flushing, true
	return joined, len(joined.items) - 1, idle
}

func (b *Batcher[T]) drain() {
	for b.flushOldest() {
	}
}

// flushOldest reports whether more batches wait, in which case the caller must see to them.
func (b *Batcher[T]) flushOldest() bool {
	b.mu.Lock()
	oldest := b.queue[0]
	b.queue[0] = nil
	b.queue = b.queue[1:]
	b.lastSize = len(oldest.items)
	b.mu.Unlock()

	if time.Since(oldest.opened) > b.limits.Wait {
		oldest.err = fault.ErrBusy
	} else {
		ctx, cancel := context.WithTimeout(context.Background(), b.limits.Timeout)
		oldest.err = b.flush(ctx, oldest.items)
		cancel()
	}
	if b.Observe != nil {
		b.Observe(oldest.items, time.Since(oldest.opened), oldest.err)
	}
	close(oldest.done)

	b.mu.Lock()
	defer b.mu.Unlock()
	b.flushing = len(b.queue) > 0
	return b.flushing
}
