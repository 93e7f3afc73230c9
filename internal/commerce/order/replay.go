package order

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/stream"
)

// Replay is the outcome of a replay, or what it would be.
type Replay struct {
	Found int64 `json:"found"`
	Tally
	// Remaining counts the entries that are not in MySQL afterwards.
	Remaining int64 `json:"remaining"`
}

// Progress hears how many of the entries found have been dealt with.
type Progress func(done, found int64)

func (r *Replay) observer(progress Progress) func(Tally, time.Duration) {
	return func(batch Tally, _ time.Duration) {
		r.Stored, r.Duplicate = r.Stored+batch.Stored, r.Duplicate+batch.Duplicate
		r.Refused, r.Unstorable = r.Refused+batch.Refused, r.Unstorable+batch.Unstorable
		r.Found = max(r.Found, r.Entries()) // live workers add and take pending entries meanwhile
		if progress != nil {
			progress(r.Entries(), r.Found)
		}
	}
}

// conclude counts what was not reached as remaining only after a failure. Otherwise a live worker has finished it.
func (r *Replay) conclude(err error) (Replay, error) {
	if r.Remaining = r.Unstorable; err != nil {
		r.Remaining += r.Found - r.Entries()
	}
	return *r, err
}

// ReplayPending claims and stores the pending entries of every stream now. It is safe beside live workers.
func (w Worker) ReplayPending(ctx context.Context, dryRun bool, progress Progress) (Replay, error) {
	var replay Replay
	streams, err := sale.Streams(ctx, w.DB)
	for i := 0; i < len(streams) && err == nil; i++ {
		var pending int64
		pending, err = stream.Pending(ctx, w.Redis, streams[i], sale.Group)
		replay.Found += pending
	}
	handle := w.handler(storing{dryRun: dryRun}, replay.observer(progress))
	for i := 0; i < len(streams) && err == nil && replay.Found > 0; i++ {
		if consumer := w.consumer(streams[i], "replay-"+stream.UniqueName(), handle); dryRun {
			err = consumer.ScanPending(ctx, onlyLook(ctx, handle))
		} else {
			err = consumer.ReplayPending(ctx)
		}
	}
	return replay.conclude(err)
}

// ReplayDead stores the dead letters that can be stored by now, and keeps the others.
func (w Worker) ReplayDead(ctx context.Context, dryRun bool, progress Progress) (replay Replay, err error) {
	if replay.Found, err = w.Redis.XLen(ctx, sale.DeadStream).Result(); err != nil {
		return replay, err
	}
	handle := w.handler(storing{dryRun: dryRun, fromDead: true}, replay.observer(progress))
	if dryRun {
		return replay.conclude(stream.Scan(ctx, w.Redis, sale.DeadStream, w.Settings.BatchSize, onlyLook(ctx, handle)))
	}
	return replay.conclude(stream.ReplayDead(ctx, w.Redis, sale.DeadStream, w.Settings.BatchSize, handle))
}

func onlyLook(ctx context.Context, handle stream.Handler) func([]redis.XMessage) error {
	return func(entries []redis.XMessage) error {
		_, err := handle(ctx, entries)
		return err
	}
}
