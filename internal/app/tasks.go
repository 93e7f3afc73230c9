package app

import (
	"context"
	"slices"
	"sync"
)

// tasks are a program's background loops, and what to close after them.
type tasks struct {
	loops   []func(context.Context)
	closers []func()
}

// add takes a loop that returns soon after its context ends.
func (t *tasks) add(loop func(context.Context)) { t.loops = append(t.loops, loop) }

func (t *tasks) onClose(closer func()) { t.closers = append(t.closers, closer) }

// run returns once every loop has.
func (t *tasks) run(ctx context.Context) {
	var running sync.WaitGroup
	for _, loop := range t.loops {
		running.Go(func() { loop(ctx) })
	}
	running.Wait()
}

func (t *tasks) close() {
	for _, closer := range slices.Backward(t.closers) {
		closer()
	}
}
