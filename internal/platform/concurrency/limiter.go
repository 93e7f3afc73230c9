// Package concurrency lets a bounded amount of work run at once, and the rest wait in order for a bounded time.
package concurrency

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"snapup/internal/platform/fault"
)

// Limits bound a Limiter.
type Limits struct {
	Room int64         // shares that may be held at once
	Wait time.Duration // for a turn
	// Behind is how long the first in line may have waited before newcomers are refused at once.
	// A burst therefore gets all of Wait, and a lasting overload a quick answer.
	Behind time.Duration
}

// Limiter hands out turns.
type Limiter struct {
	limits Limits
	room   *semaphore.Weighted

	mu      sync.Mutex
	waiting int
	// front is no later than the arrival of the first in line.
	front time.Time
}

// NewLimiter makes a Limiter.
func NewLimiter(limits Limits) *Limiter {
	return &Limiter{limits: limits, room: semaphore.NewWeighted(limits.Room)}
}

// Take waits for room for shares, which Release must give back. Past the limits it fails with fault.ErrBusy.
func (q *Limiter) Take(ctx context.Context, shares int64) error {
	if q.room.TryAcquire(shares) {
		return nil
	}
	arrived := time.Now()
	if !q.join(arrived) {
		return fault.ErrBusy
	}
	defer q.leave(arrived)
	ctx, cancel := context.WithTimeout(ctx, q.limits.Wait)
	defer cancel()
	if q.room.Acquire(ctx, shares) != nil {
		return fault.ErrBusy
	}
	return nil
}

// Release ends a turn.
func (q *Limiter) Release(shares int64) { q.room.Release(shares) }

func (q *Limiter) join(arrived time.Time) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == 0 {
		q.front = arrived
	}
	if arrived.Sub(q.front) > q.limits.Behind {
		return false
	}
	q.waiting++
	return true
}

func (q *Limiter) leave(arrived time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting--; arrived.After(q.front) {
		q.front = arrived
	}
}
