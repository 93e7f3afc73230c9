// Package lock is a distributed lock built on redsync. It adds waiting, re-entry, and renewal of the lease for as
// long as the holder works.
package lock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/loop"
)

const (
	// lease is how long a lock lasts without renewal, and so the longest that a dead holder can block others.
	lease       = 3 * time.Second
	renewEvery  = lease / 6
	nodeTimeout = lease / 5
	// longestPause is the most that a waiter sleeps between two attempts.
	longestPause = 50 * time.Millisecond
)

var (
	// ErrHeld means that another holder kept the lock for the whole wait.
	ErrHeld = errors.New("the lock is held by another")
	// ErrUnavailable means that too few Redis nodes answered.
	ErrUnavailable = errors.New("too few Redis nodes answer for the lock")
	// ErrLost means that the lease ended while the work was running, so someone else may have held the lock too.
	ErrLost = errors.New("the lock was lost")
)

// Locker takes locks by name.
type Locker struct {
	redsync *redsync.Redsync
}

// New makes a Locker on one Redis, or on several independent ones of which a majority must agree.
func New(nodes ...redis.UniversalClient) *Locker {
	pools := make([]redsyncredis.Pool, len(nodes))
	for i, node := range nodes {
		pools[i] = goredis.NewPool(node)
	}
	return &Locker{redsync: redsync.New(pools...)}
}

// heldLockKey is the context key that marks a lock as held, so that a nested Do can re-enter it.
type heldLockKey struct {
	locker *Locker
	name   string
}

// Do runs work while holding the named lock, after waiting at most wait for it. A wait of 0 tries once.
//
// The lease is renewed for as long as work runs. If it is lost, work's context ends with the cause ErrLost, and Do
// fails with that error. A process that was paused finds this out too late, so a write that must never race needs a
// check of its own.
//
// If Do is called again with work's context and the same name, it re-enters the lock. Only the outermost call
// releases it.
func (l *Locker) Do(ctx context.Context, name string, wait time.Duration, work func(context.Context) error) error {
	if held, ok := ctx.Value(heldLockKey{l, name}).(context.Context); ok && held.Err() == nil {
		return work(ctx)
	}
	mutex := l.redsync.NewMutex("lock:"+name, redsync.WithExpiry(lease),
		redsync.WithTimeoutFactor(float64(nodeTimeout)/float64(lease)))
	if err := acquire(ctx, mutex, time.Now().Add(wait)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	held, lose := context.WithCancelCause(ctx)
	// Renewal does not stop when ctx ends, because work may take a while to return and must hold the lock until
	// then.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watchdog sync.WaitGroup
	watchdog.Go(func() { renew(watching, mutex, lose) })
	defer func() {
		lose(nil)
		stopWatching()
		watchdog.Wait()
		release(ctx, mutex)
	}()

	err := work(context.WithValue(held, heldLockKey{l, name}, held))
	if errors.Is(context.Cause(held), ErrLost) {
		return errors.Join(fmt.Errorf("%s: %w", name, ErrLost), err)
	}
	return err
}

func acquire(ctx context.Context, mutex *redsync.Mutex, deadline time.Time) error {
	for {
		err := mutex.TryLockContext(ctx)
		if err == nil {
			return nil
		}
		left := time.Until(deadline)
		// Two waiters can each win some of the nodes, and neither a majority. A random pause keeps that from
		// repeating.
		if !loop.Sleep(ctx, min(left, rand.N(longestPause))) {
			return ctx.Err()
		}
		if left > 0 {
			continue
		}
		if _, taken := errors.AsType[*redsync.ErrTaken](err); taken || errors.As(err, new(*redsync.ErrNodeTaken)) {
			return ErrHeld
		}
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}

// renew extends the lease until ctx ends. A failed attempt is tolerated while the lease lasts. It calls lose when
// the lease runs out, or when a majority of the nodes say that this holder no longer has it.
func renew(ctx context.Context, mutex *redsync.Mutex, lose context.CancelCauseFunc) {
	expiry := time.AfterFunc(time.Until(mutex.Until()), func() { lose(ErrLost) })
	defer expiry.Stop()
	for loop.Sleep(ctx, renewEvery) {
		attempt, cancel := context.WithTimeout(ctx, nodeTimeout)
		renewed, err := mutex.ExtendContext(attempt)
		cancel()
		if _, taken := errors.AsType[*redsync.ErrTaken](err); taken {
			lose(ErrLost)
			return
		}
		if renewed {
			expiry.Reset(time.Until(mutex.Until()))
		}
	}
}

// release unlocks on the nodes where this holder still has the lock. A failure is ignored, because the lease runs
// out by itself.
func release(ctx context.Context, mutex *redsync.Mutex) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), nodeTimeout)
	defer cancel()
	_, _ = mutex.UnlockContext(ctx)
}
