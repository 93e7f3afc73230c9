package batch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/rs/zerolog/log"

	"snapup/internal/platform/fault"
)

const poison = -1

// poisonable returns a batcher of one item a batch. Its flush takes a second, and the named step panics on poison.
func poisonable(t *testing.T, step string) (b *Batcher[int], logged *strings.Builder) {
	logged = &strings.Builder{}
	previous := log.Logger
	log.Logger = zerolog.New(logged)
	t.Cleanup(func() { log.Logger = previous })

	panicOnPoison := func(running string, items []int) {
		if running == step && slices.Contains(items, poison) {
			panic(fault.ErrBusy)
		}
	}
	limits := Limits{Size: 1, Queued: 9, Wait: time.Hour, Timeout: time.Hour}
	b = New(limits, func(_ context.Context, items []int) error {
		time.Sleep(time.Second)
		panicOnPoison("flush", items)
		return nil
	})
	b.Observe = func(items []int, _ time.Duration, _ error) { panicOnPoison("Observe", items) }
	return b, logged
}

func TestAPanicFailsOnlyItsOwnBatch(t *testing.T) {
	// The first caller flushes for itself. The batches behind it are flushed by the drain goroutine.
	for _, items := range [][]int{{poison}, {poison, 1, 2}, {1, poison, 2}, {1, poison, poison}} {
		for _, step := range []string{"flush", "Observe"} {
			synctest.Test(t, func(t *testing.T) {
				b, _ := poisonable(t, step)
				errs := make([]error, len(items))
				for i, item := range items {
					go func() { _, errs[i] = b.Do(item) }()
					synctest.Wait()
				}
				if _, err := b.Do(3); err != nil {
					t.Errorf("%s of %v: a later call failed: %v", step, items, err)
				}
				synctest.Wait()
				for i, err := range errs {
					if items[i] == poison {
						expectPanicError(t, err)
					} else if err != nil {
						t.Errorf("%s of %v: call %d failed: %v", step, items, i, err)
					}
				}
			})
		}
	}
}

func expectPanicError(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrPanicked) || errors.Is(err, fault.ErrBusy) {
		t.Fatalf("got %v, want ErrPanicked and not ErrBusy", err)
	}
	if text := err.Error(); !strings.Contains(text, fault.ErrBusy.Error()) || !strings.Contains(text, "panic_test.go") {
		t.Errorf("the error lacks the panic's value or stack: %v", err)
	}
}

func TestAPanicThatNobodyWaitsForIsLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, logged := poisonable(t, "flush")
		b.Send(poison)
		if _, err := b.Do(1); err != nil {
			t.Errorf("the next call failed: %v", err)
		}
		if !strings.Contains(logged.String(), "panic_test.go") {
			t.Errorf("the log lacks the stack: %q", logged)
		}
	})
}
