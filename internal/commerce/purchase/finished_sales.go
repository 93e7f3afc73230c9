package purchase

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/ident"
)

var finishedSaleLimits = batch.Limits{Size: 1000, Queued: 20, Wait: 500 * time.Millisecond, Timeout: time.Second}

// finishedSales answers purchases from sales that Redis no longer holds. Late buyers share their queries.
type finishedSales struct {
	db *sqlx.DB
	// Each lookup names a sale and a buyer, and gets the id of their order if they hold one.
	lookups *batch.Batcher[inventory.Reservation]
}

func newFinishedSales(db *sqlx.DB) *finishedSales {
	f := &finishedSales{db: db}
	f.lookups = batch.New(finishedSaleLimits, f.findOrders)
	return f
}

// refusalFor tells a buyer who holds an order its id, and anyone else that the sale has ended.
// If MySQL cannot be asked, everyone is told that the sale has ended, which is true in any case.
func (f *finishedSales) refusalFor(voucherID ident.Voucher, userID ident.User) error {
	found, _ := f.lookups.Do(inventory.Reservation{VoucherID: voucherID, UserID: userID})
	if found.OrderID != 0 {
		return inventory.AlreadyBought(found.OrderID)
	}
	return inventory.ErrSaleEnded
}

func (f *finishedSales) findOrders(ctx context.Context, lookups []inventory.Reservation) error {
	held, err := order.LiveOrdersOf(ctx, f.db, lookups)
	for i, lookup := range lookups {
		lookups[i].OrderID = held[lookup.Buyer()]
	}
	return err
}
