package app

import (
	"context"
	"slices"
	"sync"
)

// Tasks are a program's background loops, and the things to close once they have stopped.
type Tasks struct {
	loops   []func(context.Context)
	closers []func()
}

// Add takes a loop that returns soon after its context ends.
func (t *Tasks) Add(loop func(context.Context)) { t.loops = append(t.loops, loop) }

// OnClose takes something for Close to do.
func (t *Tasks) OnClose(closer func()) { t.closers = append(t.closers, closer) }

// Run runs all the loops side by side, and returns once each of them has.
func (t *Tasks) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, loop := range t.loops {
		running.Go(func() { loop(ctx) })
	}
	running.Wait()
}

// Start is Run in the background. The loops go on, even past the end of ctx, until stop is called.
// stop returns once they all have.
func (t *Tasks) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { t.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// Close calls the closers, the last one first.
func (t *Tasks) Close() {
	for _, closer := range slices.Backward(t.closers) {
		closer()
	}
}
