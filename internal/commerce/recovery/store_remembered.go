package recovery

import (
	"context"
	"fmt"
	"math"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/slicex"
)

const (
	ordersPerStep = 10_000
	stepTimeout   = 5 * time.Second
)

// storeUpTo looks in MySQL for the remembered orders up to a position, stores those that it lacks, and forgets them.
// That the workers have passed an entry proves nothing, because it may have been deleted or skipped.
func (t *Tracker) storeUpTo(ctx context.Context, position int64) error {
	for {
		wins, groupCount := t.unstored.oldest(position, ordersPerStep)
		if groupCount == 0 {
			return nil
		}
		if err := t.storeMissing(ctx, wins); err != nil {
			return err
		}
		t.unstored.forgetOldest(groupCount)
	}
}

func (t *Tracker) storeAll(ctx context.Context) error { return t.storeUpTo(ctx, math.MaxInt64) }

func (t *Tracker) storeMissing(ctx context.Context, wins []inventory.Win) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	missing, err := order.NotStored(ctx, t.store.DB, wins)
	if err != nil || len(missing) == 0 {
		return err
	}
	tally, err := t.store.Late(ctx, entriesOf(missing, t.unstoredEpoch))
	if err != nil {
		return err
	}
	t.log.Info().Int64("orders", tally.Stored).Msg("stored acknowledged orders from this API's memory")
	if tally.Refused > 0 {
		t.log.Error().Int64("orders", tally.Refused).Msg("MySQL refused acknowledged orders; see snapup audit")
	}
	if tally.Unstorable == 0 {
		return nil
	}
	// No retry would store these, so the log is where they are kept.
	rejected, err := order.NotStored(ctx, t.store.DB, missing)
	t.logEach(rejected, "MySQL rejects an acknowledged order")
	return err
}

// stop stops selling and stores what is remembered. If it cannot, it logs each order and fails.
func (t *Tracker) stop(ctx context.Context) error {
	t.sellIn(0)
	err := t.storeAll(ctx)
	if err != nil {
		err = t.storeAll(ctx) // The first attempt may only have met a dead connection.
	}
	if err == nil {
		return nil
	}
	wins, _ := t.unstored.oldest(math.MaxInt64, math.MaxInt)
	t.logEach(wins, "an acknowledged order may be in Redis alone")
	return fmt.Errorf("%d acknowledged orders of %s could not be stored, and the log names each; "+
		"keep Redis's data until a worker has stored them: %w", len(wins), t.stream, err)
}

func (t *Tracker) logEach(wins []inventory.Win, message string) {
	for _, win := range wins {
		t.log.Error().Stringer("orderId", win.OrderID).Stringer("userId", win.UserID).
			Stringer("voucherId", win.VoucherID).Int64("unit", win.Unit.Number()).Msg(message)
	}
}

func entriesOf(wins []inventory.Win, epoch int64) []inventory.Entry {
	return slicex.Map(wins, func(win inventory.Win) inventory.Entry { return win.Entry(epoch) })
}
