package lock_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/dev/localstack"
	"snapup/internal/platform/lock"
	"snapup/internal/platform/redisx"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const patient = 30 * time.Second

func startNodes(t *testing.T, count int) (servers []*localstack.Redis, clients []redis.UniversalClient) {
	t.Helper()
	t.Parallel()
	for range count {
		server := testkit.Redis(t, "--appendonly", "no")
		client, err := redisx.Open(server.URL(), "")
		want(t, err, nil)
		t.Cleanup(func() { _ = client.Close() })
		servers, clients = append(servers, server), append(clients, client)
	}
	return servers, clients
}

func want(t *testing.T, got, wanted error) {
	t.Helper()
	if !errors.Is(got, wanted) {
		t.Errorf("got %v, want %v", got, wanted)
	}
}

func nothing(context.Context) error { return nil }

func TestHoldersTakeTurnsWithOneNodeOfThreeDown(t *testing.T) {
	servers, clients := startNodes(t, 3)
	servers[0].Kill()
	var inside, turns atomic.Int32
	var holders sync.WaitGroup
	for range 20 {
		holders.Go(func() {
			want(t, lock.New(clients...).Do(t.Context(), "job", patient, func(ctx context.Context) error {
				defer inside.Add(-1)
				if inside.Add(1) > 1 {
					t.Error("two holders at once")
				}
				turns.Add(1)
				return clients[1].Ping(ctx).Err()
			}), nil)
		})
	}
	holders.Wait()
	if turns.Load() != 20 {
		t.Errorf("%d of 20 had their turn", turns.Load())
	}
	servers[1].Kill()
	want(t, lock.New(clients...).Do(t.Context(), "job", 0, nothing), lock.ErrUnavailable)
}

func TestOnlyTheHolderReenters(t *testing.T) {
	_, clients := startNodes(t, 1)
	locks := lock.New(clients...)
	var outlived context.Context
	want(t, locks.Do(t.Context(), "job", 0, func(ctx context.Context) error {
		outlived = context.WithoutCancel(ctx)
		want(t, locks.Do(ctx, "job", 0, nothing), nil)
		want(t, locks.Do(t.Context(), "job", 100*time.Millisecond, nothing), lock.ErrHeld)
		return locks.Do(t.Context(), "other job", 0, nothing)
	}), nil)
	want(t, locks.Do(t.Context(), "job", 0, func(context.Context) error {
		return locks.Do(outlived, "job", 0, nothing)
	}), lock.ErrHeld)
}

func TestWatchdogKeepsTheLockPastItsLease(t *testing.T) {
	_, clients := startNodes(t, 1)
	locks := lock.New(clients...)
	want(t, locks.Do(t.Context(), "job", 0, func(ctx context.Context) error {
		want(t, locks.Do(t.Context(), "job", 4*time.Second, nothing), lock.ErrHeld)
		return ctx.Err()
	}), nil)
}

func TestLoserIsCancelledAndLeavesTheNextOwnersLock(t *testing.T) {
	_, clients := startNodes(t, 1)
	want(t, lock.New(clients...).Do(t.Context(), "job", 0, func(ctx context.Context) error {
		want(t, clients[0].Set(ctx, "lock:job", "next owner", time.Minute).Err(), nil)
		<-ctx.Done()
		want(t, context.Cause(ctx), lock.ErrLost)
		return nil
	}), lock.ErrLost)
	if owner := clients[0].Get(t.Context(), "lock:job").Val(); owner != "next owner" {
		t.Errorf("the lock now holds %q", owner)
	}
}

func TestHolderCutOffFromRedisIsCancelledAndSucceeded(t *testing.T) {
	servers, clients := startNodes(t, 1)
	cutOff, err := redisx.Open(servers[0].URL(), "")
	want(t, err, nil)
	want(t, lock.New(cutOff).Do(t.Context(), "job", 0, func(ctx context.Context) error {
		want(t, cutOff.Close(), nil)
		want(t, lock.New(clients...).Do(t.Context(), "job", patient, nothing), nil)
		<-ctx.Done()
		return nil
	}), lock.ErrLost)
}
