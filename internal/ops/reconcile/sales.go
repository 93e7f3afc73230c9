package reconcile

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/recovery"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const (
	// versionsSkipped puts a sale's version above those of the lost edits, which a running API may still have.
	// It is even, as the step of an edit is.
	versionsSkipped = 1_000_000
	loadCheckEvery  = 100 * time.Millisecond
)

// restateSales gives each sale the settings that Redis has if those are newer, and pauses it unless it is finished.
func (r *run) restateSales(ctx context.Context) error {
	for _, id := range slices.Sorted(maps.Keys(r.survey.rows)) {
		var restated sale.Sale
		var note string
		err := mysqlx.InTx(ctx, r.DB, func(tx *sqlx.Tx) (err error) {
			restated, err = sale.Lock(ctx, tx, id)
			if err != nil {
				return err
			}
			before := restated
			note = r.survey.restate(&restated)
			if restated.Withdrawn && !before.Withdrawn {
				if _, err := voucher.MarkWithdrawn(ctx, tx, id); err != nil {
					return err
				}
			}
			return sale.Save(ctx, tx, before, restated)
		})
		if err != nil {
			return err
		}
		// The orders that are stored next go by the limit as it is now.
		row := r.survey.rows[id]
		row.LimitPerUser = restated.LimitPerUser
		r.survey.rows[id] = row
		if restated.Phase != inventory.Finished {
			r.report.Sales = append(r.report.Sales,
				SaleReport{VoucherID: id, Withdrawn: restated.Withdrawn, Note: note})
		}
	}
	return nil
}

// restate changes a sale, and returns what its merchant should know.
func (s survey) restate(restated *sale.Sale) (note string) {
	inRedis, isInRedis := s.Sale(restated.SaleRef)
	switch {
	case inRedis.Version > restated.Version:
		note = "its times, units and limit are those that Redis had"
		restated.AddUnits(inRedis.Total - restated.Total)
		restated.Begin, restated.LimitPerUser = inRedis.Begin, inRedis.LimitPerUser
		restated.Phase = inventory.Loading
		// Redis is given the start of 1970 as the end of a withdrawn sale.
		if inRedis.End.UnixMilli() == 0 {
			restated.Withdrawn = true
		} else {
			restated.End = inRedis.End
		}
	case !isInRedis && s.redisIsAhead:
		note = "Redis has let go of it, so it was probably withdrawn or over; orders since the backup may be missing"
	case !s.listsAllBuyers(restated.ID):
		note = "Redis cannot vouch for it; edits and orders since the backup may be missing"
	}
	if restated.Draw == inventory.DrawPending {
		const lostEntries = "entries since the backup are lost, and the draw will be made without them even if it was made before"
		note = strings.TrimPrefix(note+"; "+lostEntries, "; ")
	}
	// A version that is even marks a removal of stock that is under way.
	restated.Version = (max(restated.Version, inRedis.Version) + versionsSkipped) | 1
	if restated.Phase != inventory.Finished {
		restated.Phase = inventory.Loading
		restated.Paused = true
	}
	return note
}

// resetSales recounts the stocks, and deletes the sales from Redis, where they would go on selling until they
// are loaded.
func (r *run) resetSales(ctx context.Context) error {
	for _, reported := range r.report.Sales {
		if err := recovery.Recount(ctx, r.DB, reported.VoucherID); err != nil {
			return err
		}
	}
	for ref := range r.survey.Sales {
		if err := r.redis.DeleteSale(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

// AwaitSales waits until Redis holds every unfinished sale. An API, or the upkeep of one, must be running.
func (r Reconciler) AwaitSales(ctx context.Context) error {
	for {
		sales, err := inventory.UnfinishedSales(ctx, r.DB)
		if err != nil {
			return err
		}
		statuses, err := inventory.NewRedisStore(r.Redis).ReadStatuses(ctx, sales)
		isClosed := func(ref inventory.SaleRef) bool { return !statuses[ref.ID].Loaded }
		if err != nil || !slices.ContainsFunc(sales, isClosed) {
			return err
		}
		if !loop.Sleep(ctx, loadCheckEvery) {
			return ctx.Err()
		}
	}
}
