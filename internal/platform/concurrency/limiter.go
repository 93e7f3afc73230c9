// Package concurrency bounds how much work runs at once. Work beyond the bound waits in order of arrival.
package concurrency

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"snapup/internal/platform/fault"
)

// Limits configure a Limiter.
type Limits struct {
	// Capacity is the number of shares that may be held at once.
	Capacity int64
	// MaxWait is the longest that Acquire waits. If it is zero, Acquire waits until its context ends.
	MaxWait time.Duration
	// MaxQueueDelay makes Acquire refuse newcomers at once while the first caller in the queue has waited
	// longer than this. A short burst therefore gets all of MaxWait, and a lasting overload gets a quick answer.
	// If it is zero, newcomers may always queue.
	MaxQueueDelay time.Duration
}

// Limiter lends out a fixed number of shares. A caller holds one or more of them while it works.
type Limiter struct {
	limits Limits
	shares *semaphore.Weighted

	mu      sync.Mutex
	waiting int
	// queuedSince estimates when the first caller in the queue arrived. It is never later than the true time.
	queuedSince time.Time
}

// NewLimiter makes a Limiter with all its shares free.
func NewLimiter(limits Limits) *Limiter {
	return &Limiter{limits: limits, shares: semaphore.NewWeighted(limits.Capacity)}
}

// Acquire waits until it can take the shares, which the caller must then give back with Release.
//
// Every error is fault.ErrBusy, because the caller's work has not begun. If the wait ended because ctx did,
// the error also wraps ctx's error.
func (l *Limiter) Acquire(ctx context.Context, shares int64) error {
	if ctx.Err() == nil && (l.TryAcquire(shares) || l.wait(ctx, shares)) {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", fault.ErrBusy, err)
	}
	return fault.ErrBusy
}

// TryAcquire takes the shares if they are free now and nobody is waiting, and reports whether it did.
func (l *Limiter) TryAcquire(shares int64) bool { return l.shares.TryAcquire(shares) }

// Release gives back shares that Acquire or TryAcquire took. Defer it, so that a panic cannot lose them.
func (l *Limiter) Release(shares int64) { l.shares.Release(shares) }

// wait queues for the shares within the limits, and reports whether it got them.
func (l *Limiter) wait(ctx context.Context, shares int64) bool {
	arrived := time.Now()
	if !l.enqueue(arrived) {
		return false
	}
	defer l.dequeue(arrived)
	if l.limits.MaxWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.limits.MaxWait)
		defer cancel()
	}
	return l.shares.Acquire(ctx, shares) == nil
}

// enqueue counts a new waiter, or reports false if the queue is too slow to take one.
func (l *Limiter) enqueue(arrived time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == 0 {
		l.queuedSince = arrived
	}
	if l.limits.MaxQueueDelay > 0 && arrived.Sub(l.queuedSince) > l.limits.MaxQueueDelay {
		return false
	}
	l.waiting++
	return true
}

func (l *Limiter) dequeue(arrived time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting--
	if arrived.After(l.queuedSince) {
		l.queuedSince = arrived
	}
}
