package recovery

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/loop"
)

// deliverTimeout is how long an edit waits for Redis, or for a new epoch to settle.
const deliverTimeout = 1500 * time.Millisecond

// Deliver brings Redis an edit that MySQL has committed. If it succeeds, no purchase is decided by the sale's earlier
// settings any more: the sale either has the new ones, or is closed until it is loaded with them.
func (l Loader) Deliver(ctx context.Context, edited sale.Sale) error {
	ctx, cancel := context.WithTimeout(ctx, deliverTimeout)
	defer cancel()
	defer l.Live.Invalidate(edited.ID)
	for {
		err := l.deliverOnce(ctx, edited)
		if err == nil || !loop.Sleep(ctx, checkEvery) {
			return err
		}
	}
}

func (l Loader) deliverOnce(ctx context.Context, edited sale.Sale) error {
	ref, err := l.onlySellingRef(ctx, l.DB, edited.SaleRef)
	if err != nil {
		return err
	}
	if edited.Phase == inventory.Open {
		err := l.Redis.ApplySettings(ctx, ref, edited.Settings())
		_, disagrees := errors.AsType[*inventory.TooFewUnsoldError](err)
		if !disagrees && !errors.Is(err, inventory.ErrNotLoaded) {
			return err
		}
	}
	// A loader may have read MySQL before the edit. Closing the sale again keeps it from publishing what it read.
	_, err = l.Redis.CloseSale(ctx, ref)
	return err
}

// onlySellingRef returns the sale's reference in MySQL's present epoch. It fails with inventory.ErrNotLoaded unless
// this Redis is the only one that can be selling.
func (l Loader) onlySellingRef(
	ctx context.Context, db sqlx.QueryerContext, ref inventory.SaleRef,
) (inventory.SaleRef, error) {
	// Only the Redis of MySQL's present epoch counts. A later epoch will load the sale with the edit.
	stream, err := inventory.FindStream(ctx, db, ref.Stream)
	if err != nil {
		return ref, err
	}
	// Until the epoch is settled, another API may still be selling on the master of the one before.
	ledger, err := l.Redis.ReadLedger(ctx, ref.Stream)
	if err != nil {
		return ref, err
	}
	if ledger.Epoch != stream.Epoch || !ledger.IsSettled() {
		return ref, inventory.ErrNotLoaded
	}
	ref.Epoch = stream.Epoch
	return ref, nil
}
