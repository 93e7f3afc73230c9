package recovery

import (
	"context"

	"github.com/rs/zerolog"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/ingest"
)

const (
	ordersPerLookup = 10_000
	// maxTimesLost ends the handing back of an order that the workers keep sending to the dead letters.
	maxTimesLost = 2
)

// forgetOrHandBack looks in MySQL for this API's orders up to a position, which the stream no longer holds.
// It forgets those that it finds, and appends the others to the stream again. That an entry has left the stream
// proves nothing, because it may have been deleted or skipped.
//
// With a position of 0 it takes the orders of earlier epochs.
func (w *epochWatcher) forgetOrHandBack(ctx context.Context, epoch, removedPosition int64) error {
	for {
		left, groupCount := w.tracker.unstored.oldest(removedPosition, ordersPerLookup)
		if groupCount == 0 {
			return nil
		}
		missing, err := order.NotStored(ctx, w.db, left.orders)
		if err != nil {
			return err
		}
		again := orderGroup{orders: missing, timesLost: left.timesLost}
		if removedPosition > 0 {
			again.timesLost++
		}
		if len(missing) > 0 && again.timesLost > maxTimesLost {
			w.log.Error().Int("orders", len(missing)).Int64("firstOrder", int64(missing[0].OrderID)).
				Msg("acknowledged orders cannot be stored; see " + ingest.DeadStream + " and snapup audit")
			again.orders = nil
		}
		again.position, err = handBack(ctx, w.redis, w.log, inventory.HandBack{
			Stream: w.stream, StreamEpoch: epoch, EntryEpoch: epoch, Orders: again.orders,
		})
		if err != nil {
			return err
		}
		w.tracker.unstored.replaceOldest(groupCount, again)
	}
}

// handBack is RedisStore.HandBack that also tells the operator. log should name the stream.
func handBack(
	ctx context.Context, redis inventory.RedisStore, log zerolog.Logger, request inventory.HandBack,
) (position int64, err error) {
	position, err = redis.HandBack(ctx, request)
	if err == nil && len(request.Orders) > 0 {
		log.Warn().Int("orders", len(request.Orders)).Msg("handed acknowledged orders back to Redis")
	}
	return position, err
}
