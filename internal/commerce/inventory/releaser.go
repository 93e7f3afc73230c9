package inventory

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/platform/batch"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/lua"
)

const releaseEvery = 250 * time.Millisecond

var (
	releaseScript = lua.Script("sale_release")
	releaseLimits = batch.Limits{Size: 10_000, Queued: 1, Wait: time.Second, Timeout: time.Second}
)

// Releaser puts the units noted by QueueRelease back on sale in Redis. Any number may work side by side.
type Releaser struct {
	db         *sqlx.DB
	redis      RedisStore
	onReleased func(ident.Voucher)
	requests   *batch.Batcher[struct{}]
}

// NewReleaser makes a Releaser. onReleased hears of each sale that got units back, and may be nil.
func NewReleaser(db *sqlx.DB, redis RedisStore, onReleased func(ident.Voucher)) *Releaser {
	r := &Releaser{db: db, redis: redis, onReleased: onReleased}
	r.requests = batch.New(releaseLimits, func(ctx context.Context, _ []struct{}) error { return r.ReleaseAll(ctx) })
	return r
}

// Run releases what is noted, several times a second, until ctx ends.
func (r *Releaser) Run(ctx context.Context, log zerolog.Logger) {
	loop.Every(ctx, log, "releasing returned units", releaseEvery, r.ReleaseAll)
}

// TryNow releases what is noted without waiting for Run. Callers who arrive together share one pass over the notes.
// It reports no failure, because the notes stay for Run to find.
func (r *Releaser) TryNow() { _, _ = r.requests.Do(struct{}{}) }

// ReleaseAll makes one pass over the notes. Those of a sale that is not loaded stay until it is.
func (r *Releaser) ReleaseAll(ctx context.Context) error {
	ids, err := salesAwaitingRelease(ctx, r.db)
	if err != nil {
		return err
	}
	var lastFailure error
	for _, id := range ids {
		err := r.releaseSale(ctx, id)
		switch {
		case err == nil && r.onReleased != nil:
			r.onReleased(id)
		case err != nil && !errors.Is(err, ErrNotLoaded):
			lastFailure = err
		}
	}
	return lastFailure
}

func (r *Releaser) releaseSale(ctx context.Context, id ident.Voucher) error {
	for {
		ended, err := nextToRelease(ctx, r.db, id)
		if err != nil || len(ended) == 0 {
			return err
		}
		// The sale is read after the notes. If it is finished now, any later reopening loads a stock that has these
		// units in it already, so the notes can simply be dropped. Its epoch keeps a master that has been replaced from
		// using up the notes.
		sale, err := FindSale(ctx, r.db, id)
		if err != nil {
			return err
		}
		if sale.Phase != Finished {
			if err := r.redis.release(ctx, sale.SaleRef, ended); err != nil {
				return err
			}
		}
		// Notes that came meanwhile wait for the next pass, or a crowd that keeps cancelling would never end this one.
		if err := markReleased(ctx, r.db, id, ended); err != nil || len(ended) < chunkSize {
			return err
		}
	}
}

func (s RedisStore) release(ctx context.Context, sale SaleRef, ended []Reservation) error {
	args := make([]any, 0, 2*len(ended))
	for _, reservation := range ended {
		args = append(args, reservation.holderField(), reservation.OrderID)
	}
	return s.runOnLoadedSale(ctx, releaseScript, sale, args...)
}
