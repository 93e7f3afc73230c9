package concurrency_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/fault"
)

var oneAtATime = concurrency.Limits{Capacity: 1, MaxWait: 5 * time.Second, MaxQueueDelay: time.Second}

type outcome struct {
	busy  bool
	after time.Duration
}

// visit arrives now and, if it gets a share, holds it for a time. The clock is synctest's.
func visit(t *testing.T, limiter *concurrency.Limiter, hold time.Duration) <-chan outcome {
	result := make(chan outcome, 1)
	go func() {
		arrived := time.Now()
		err := limiter.Acquire(t.Context(), 1)
		got := outcome{errors.Is(err, fault.ErrBusy), time.Since(arrived)}
		if err == nil {
			time.Sleep(hold)
			limiter.Release(1)
		}
		result <- got
	}()
	synctest.Wait()
	return result
}

func TestABurstWaitsInOrderAndALastingOverloadIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := concurrency.NewLimiter(oneAtATime)
		var visits []<-chan outcome
		for range 4 {
			visits = append(visits, visit(t, limiter, 2*time.Second))
		}
		time.Sleep(1500 * time.Millisecond)
		visits = append(visits, visit(t, limiter, 0))
		// The line is empty again, so an old share that is still held turns nobody away.
		time.Sleep(4 * time.Second)
		visits = append(visits, visit(t, limiter, 0))

		for i, want := range []outcome{
			{false, 0}, {false, 2 * time.Second}, {false, 4 * time.Second},
			{true, 5 * time.Second}, {true, 0}, {false, 500 * time.Millisecond},
		} {
			if got := <-visits[i]; got != want {
				t.Errorf("visitor %d: got %+v, want %+v", i, got, want)
			}
		}
	})
}

func TestALineThatKeepsMovingRefusesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := concurrency.NewLimiter(oneAtATime)
		visits := []<-chan outcome{visit(t, limiter, 350*time.Millisecond)}
		for range 100 {
			visits = append(visits, visit(t, limiter, 100*time.Millisecond))
			time.Sleep(100 * time.Millisecond)
		}
		for i, result := range visits {
			if (<-result).busy {
				t.Errorf("visitor %d was refused", i)
			}
		}
	})
}

func TestWithoutTimeLimitsAWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := concurrency.NewLimiter(concurrency.Limits{Capacity: 2})
		if !limiter.TryAcquire(2) || limiter.TryAcquire(1) {
			t.Fatal("TryAcquire did not take exactly the capacity")
		}
		patient := visit(t, limiter, 0)
		time.Sleep(time.Hour)

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Hour, cancel)
		if err := limiter.Acquire(ctx, 1); !errors.Is(err, fault.ErrBusy) || !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait ended with %v", err)
		}
		limiter.Release(2)
		if got, want := <-patient, (outcome{false, 2 * time.Hour}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if limiter.Acquire(ctx, 1) == nil || !limiter.TryAcquire(2) {
			t.Error("a cancelled caller took a share")
		}
	})
}
