package loop

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// ForEach runs one goroutine for each item that list has ever returned. It calls list now and after each interval,
// and uses the items even if list also fails. It returns once ctx has ended and every goroutine has returned.
func ForEach[T comparable](
	ctx context.Context, log zerolog.Logger, name string, interval time.Duration,
	list func(context.Context) ([]T, error), run func(context.Context, T),
) {
	var running sync.WaitGroup
	started := map[T]bool{}
	Every(ctx, log, name, interval, func(ctx context.Context) error {
		items, err := list(ctx)
		for _, item := range items {
			if !started[item] {
				started[item] = true
				running.Go(func() { run(ctx, item) })
			}
		}
		return err
	})
	running.Wait()
}
