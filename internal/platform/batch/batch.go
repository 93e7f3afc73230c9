// Package batch lets calls that arrive together share one round trip.
package batch

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog/log"

	"snapup/internal/platform/fault"
)

// ErrPanicked is wrapped by the error of a batch whose flush or Observe panicked. That error also holds the
// panic's value and stack. It is never fault.ErrBusy, because the flush may have taken effect.
var ErrPanicked = errors.New("a batch panicked")

// Limits bound a Batcher's memory and the time that its callers wait.
type Limits struct {
	// Size is the most items in one batch.
	Size int
	// Queued is the most batches that may wait while another is being flushed.
	Queued int
	// Wait is the longest that a batch may wait. After that it is refused without being flushed.
	Wait time.Duration
	// Timeout is the deadline of the context that one flush gets.
	Timeout time.Duration
}

// Batcher flushes one batch at a time. A batch is whatever arrived while the previous one was being flushed,
// so a lone call never waits for a timer.
type Batcher[T any] struct {
	// Observe is optional, and must be set before the first call. It sees each batch, whether flushed or refused,
	// just before the batch's callers get their results. took is the time since the first item arrived.
	Observe func(items []T, took time.Duration, err error)

	limits Limits
	flush  func(context.Context, []T) error

	mu    sync.Mutex
	queue []*pendingBatch[T]
	// flushing is true while some goroutine is responsible for emptying the queue.
	flushing bool
	// lastSize is the size of the previous batch, which is a good guess at the capacity that the next one needs.
	lastSize int
}

// pendingBatch is a batch that callers wait for. They may read items and err once done is closed.
type pendingBatch[T any] struct {
	items  []T
	opened time.Time
	err    error
	done   chan struct{}
}

// New makes a Batcher. flush writes each item's result into the item. If it returns an error or panics,
// every call in that batch fails, and later batches are not affected.
func New[T any](limits Limits, flush func(ctx context.Context, items []T) error) *Batcher[T] {
	return &Batcher[T]{limits: limits, flush: flush}
}

// Do adds item to a batch, waits for the flush, and returns the item as the flush left it.
// Past the limits it fails with fault.ErrBusy, and the item was not flushed.
func (b *Batcher[T]) Do(item T) (T, error) {
	joined, index, mustFlush := b.enqueue(item)
	if joined == nil {
		return item, fault.ErrBusy
	}
	// A lone caller flushes its own batch, which saves two hand-overs between goroutines.
	if mustFlush && b.flushOldest() {
		go b.drain()
	}
	<-joined.done
	return joined.items[index], joined.err
}

// Send adds item to a batch without waiting for the flush. It drops the item if the queue is full.
func (b *Batcher[T]) Send(item T) {
	_, _, mustFlush := b.enqueue(item)
	if mustFlush {
		go b.drain()
	}
}

// enqueue returns the batch that item joined and its index there, or nil if the queue is full.
// mustFlush is true if nobody was flushing, which makes the caller responsible for the queue.
func (b *Batcher[T]) enqueue(item T) (joined *pendingBatch[T], index int, mustFlush bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.queue); n == 0 || len(b.queue[n-1].items) == b.limits.Size {
		if n == b.limits.Queued {
			return nil, 0, false
		}
		b.queue = append(b.queue, &pendingBatch[T]{
			items: make([]T, 0, b.lastSize), opened: time.Now(), done: make(chan struct{}),
		})
	}
	joined = b.queue[len(b.queue)-1]
	joined.items = append(joined.items, item)
	mustFlush = !b.flushing
	b.flushing = true
	return joined, len(joined.items) - 1, mustFlush
}

func (b *Batcher[T]) drain() {
	for b.flushOldest() {
	}
}

// flushOldest flushes the first batch in the queue. It reports whether more batches wait,
// in which case the caller is still responsible for them.
func (b *Batcher[T]) flushOldest() bool {
	b.mu.Lock()
	oldest := b.queue[0]
	b.queue[0] = nil
	b.queue = b.queue[1:]
	b.lastSize = len(oldest.items)
	b.mu.Unlock()

	b.flushUnlessLate(oldest)
	b.observe(oldest)
	close(oldest.done)

	b.mu.Lock()
	defer b.mu.Unlock()
	b.flushing = len(b.queue) > 0
	return b.flushing
}

func (b *Batcher[T]) flushUnlessLate(pending *pendingBatch[T]) {
	if time.Since(pending.opened) > b.limits.Wait {
		pending.err = fault.ErrBusy
		return
	}
	defer pending.failOnPanic()
	ctx, cancel := context.WithTimeout(context.Background(), b.limits.Timeout)
	defer cancel()
	pending.err = b.flush(ctx, pending.items)
}

func (b *Batcher[T]) observe(pending *pendingBatch[T]) {
	if b.Observe == nil {
		return
	}
	defer pending.failOnPanic()
	b.Observe(pending.items, time.Since(pending.opened), pending.err)
}

// failOnPanic must be deferred. It turns a panic into the batch's error. It also writes to the program's
// default logger, because nobody waits for the error of a batch that was filled by Send.
func (p *pendingBatch[T]) failOnPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	stack := debug.Stack()
	// The cause is not wrapped: a panic with fault.ErrBusy must not promise that nothing was done.
	p.err = fmt.Errorf("%w: %v\n%s", ErrPanicked, cause, stack)
	log.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", stack).Int("items", len(p.items)).Msg("a batch panicked")
}
