package concurrency_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/fault"
)

type outcome struct {
	busy  bool
	after time.Duration
}

// visit arrives now and, given a turn, holds it for a time. The clock is synctest's.
func visit(t *testing.T, queue *concurrency.Limiter, hold time.Duration) <-chan outcome {
	result := make(chan outcome, 1)
	go func() {
		arrived := time.Now()
		err := queue.Take(t.Context(), 1)
		got := outcome{errors.Is(err, fault.ErrBusy), time.Since(arrived)}
		if err == nil {
			time.Sleep(hold)
			queue.Release(1)
		}
		result <- got
	}()
	synctest.Wait()
	return result
}

func TestABurstWaitsInOrderAndALastingOverloadIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := concurrency.NewLimiter(concurrency.Limits{Room: 1, Wait: 5 * time.Second, Behind: time.Second})
		var visits []<-chan outcome
		for range 4 {
			visits = append(visits, visit(t, queue, 2*time.Second))
		}
		time.Sleep(1500 * time.Millisecond)
		visits = append(visits, visit(t, queue, 0))
		// The line is empty again, so an old turn that is still held turns nobody away.
		time.Sleep(4 * time.Second)
		visits = append(visits, visit(t, queue, 0))

		for i, want := range []outcome{
			{false, 0}, {false, 2 * time.Second}, {false, 4 * time.Second}, {true, 5 * time.Second}, {true, 0}, {false, 500 * time.Millisecond},
		} {
			if got := <-visits[i]; got != want {
				t.Errorf("visitor %d: got %+v, want %+v", i, got, want)
			}
		}
	})
}

func TestALineThatKeepsMovingRefusesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := concurrency.NewLimiter(concurrency.Limits{Room: 1, Wait: 5 * time.Second, Behind: time.Second})
		visits := []<-chan outcome{visit(t, queue, 350*time.Millisecond)}
		for range 100 {
			visits = append(visits, visit(t, queue, 100*time.Millisecond))
			time.Sleep(100 * time.Millisecond)
		}
		for i, result := range visits {
			if (<-result).busy {
				t.Errorf("visitor %d was refused", i)
			}
		}
	})
}
