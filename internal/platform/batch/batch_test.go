package batch

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"snapup/internal/platform/fault"
	"snapup/internal/testing/testkit"
)

// crowd sends count calls at a batcher whose flush takes a second and doubles each item.
func crowd(t *testing.T, limits Limits, count int) (sizes []int, busy int) {
	synctest.Test(t, func(t *testing.T) {
		b := New(limits, func(_ context.Context, items []int) error {
			time.Sleep(time.Second)
			sizes = append(sizes, len(items))
			for i := range items {
				items[i] *= 2
			}
			return nil
		})
		var mu sync.Mutex
		var callers sync.WaitGroup
		for i := range count {
			callers.Go(func() {
				got, err := b.Do(i)
				mu.Lock()
				defer mu.Unlock()
				if errors.Is(err, fault.ErrBusy) {
					busy++
				} else if got != 2*i {
					t.Errorf("call %d got %d, %v", i, got, err)
				}
			})
			synctest.Wait()
		}
		callers.Wait()
	})
	return sizes, busy
}

func TestCallsShareTheNextFlushWithinTheLimits(t *testing.T) {
	sizes, busy := crowd(t, Limits{Size: 4, Queued: 3, Wait: time.Hour, Timeout: time.Hour}, 11)
	testkit.Equal(t, "batches and refusals", []any{sizes, busy}, []any{[]int{1, 4, 4, 2}, 0})

	sizes, busy = crowd(t, Limits{Size: 4, Queued: 2, Wait: time.Hour, Timeout: time.Hour}, 11)
	testkit.Equal(t, "with a full queue", []any{sizes, busy}, []any{[]int{1, 4, 4}, 2})

	sizes, busy = crowd(t, Limits{Size: 4, Queued: 3, Wait: 1500 * time.Millisecond, Timeout: time.Hour}, 11)
	testkit.Equal(t, "with too long a wait", []any{sizes, busy}, []any{[]int{1, 4}, 6})
}
