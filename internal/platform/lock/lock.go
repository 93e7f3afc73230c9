// Package lock is a distributed lock on redsync, with waiting, re-entry and a watchdog.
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
	lease        = 3 * time.Second // the longest that a dead holder stalls others
	renewEvery   = lease / 6
	nodeTimeout  = lease / 5
	longestPause = 50 * time.Millisecond // between two attempts of a waiter
)

var (
	// ErrHeld means that another holder kept the lock for the whole wait.
	ErrHeld = errors.New("the lock is held by another")
	// ErrUnavailable means that too few Redis nodes answered.
	ErrUnavailable = errors.New("too few Redis nodes answer for the lock")
	// ErrLost means that the lease ended while the work ran, so another may have held the lock too.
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

// holding is the context key under which work finds the locks it holds.
type holding struct {
	locker *Locker
	name   string
}

// Do runs work while holding the named lock, after waiting at most wait for it. A wait of 0 tries once.
//
// The lease is renewed for as long as work runs. If it is lost, work's context ends with the cause ErrLost
// and Do fails with it. A paused process learns that late, so a write that must never race needs a check
// of its own. A call under work's context re-enters the lock, and only the outermost call releases it.
func (l *Locker) Do(ctx context.Context, name string, wait time.Duration, work func(context.Context) error) error {
	if held, ok := ctx.Value(holding{l, name}).(context.Context); ok && held.Err() == nil {
		return work(ctx)
	}
	mutex := l.redsync.NewMutex("lock:"+name, redsync.WithExpiry(lease),
		redsync.WithTimeoutFactor(float64(nodeTimeout)/float64(lease)))
	if err := acquire(ctx, mutex, time.Now().Add(wait)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	held, lose := context.WithCancelCause(ctx)
	// Work may go on for a while after ctx ends, and holds the lock until it returns.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watchdog sync.WaitGroup
	watchdog.Go(func() { renew(watching, mutex, lose) })
	defer func() {
		lose(nil)
		stopWatching()
		watchdog.Wait()
		release(ctx, mutex)
	}()

	err := work(context.WithValue(held, holding{l, name}, held))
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
		// Random pauses keep waiters from splitting the nodes between them again.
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

// renew rides out failed renewals until the lease ends, unless a majority says that it has ended already.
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

// release deletes the key only where it still holds this owner's token.
func release(ctx context.Context, mutex *redsync.Mutex) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), nodeTimeout)
	defer cancel()
	_, _ = mutex.UnlockContext(ctx) // the lease ends by itself
}
