package recovery

import (
	"cmp"
	"context"
	"errors"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
)

// ErrHasOrders means that a sale has an order. It may be queued, stored or ended.
var ErrHasOrders = errors.New("the sale has orders")

// CloseUnsold is for an edit of the terms on which people buy. If it succeeds, the sale has never had an order and gets
// none until tx ends. Otherwise it fails with ErrHasOrders, or with inventory.ErrNotLoaded while Redis cannot tell.
//
// tx must have locked the row. CloseUnsold closes the sale in Redis, and loading it again needs that lock. It puts the
// row in the Loading phase, for the caller to save. If tx is rolled back, Upkeep reopens the sale as it was.
func (l Loader) CloseUnsold(ctx context.Context, tx *sqlx.Tx, row *inventory.SaleRow) error {
	if row.Phase == inventory.Finished {
		return checkNoneStored(ctx, tx, *row)
	}
	ctx, cancel := context.WithTimeout(ctx, deliverTimeout)
	defer cancel()
	ref, err := l.onlySellingRef(ctx, tx, row.SaleRef)
	if err != nil {
		return err
	}
	// Looking first spares a sale that is selling the interruption.
	if err := cmp.Or(checkNoneStored(ctx, tx, *row), l.checkNoneQueued(ctx, ref, row.Epoch)); err != nil {
		return err
	}
	if _, err := l.Redis.CloseSale(ctx, ref); err != nil {
		return err
	}
	l.Directory.MarkInUse(row.ID)
	// Storing needs the row's lock too, so an order that was won just now is still queued.
	if err := l.checkNoneQueued(ctx, ref, row.Epoch); err != nil {
		return err
	}
	row.Phase = inventory.Loading
	return nil
}

func checkNoneStored(ctx context.Context, tx *sqlx.Tx, row inventory.SaleRow) error {
	found, err := order.AnyOfVoucher(ctx, tx, row.ID)
	if found {
		return ErrHasOrders
	}
	return err
}

// checkNoneQueued takes the epoch of the sale's row beside ref, which has the stream's.
func (l Loader) checkNoneQueued(ctx context.Context, ref inventory.SaleRef, rowEpoch int64) error {
	hasHolders, err := l.Redis.HasHolders(ctx, ref)
	if err != nil {
		return err
	}
	if hasHolders {
		return ErrHasOrders
	}
	status, err := l.Redis.ReadStatus(ctx, ref)
	if err == nil && (status.Ledger.Epoch != ref.Epoch || !status.IsDrained(rowEpoch)) {
		return inventory.ErrNotLoaded
	}
	return err
}
