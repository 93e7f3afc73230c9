package recovery

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/ident"
)

// Snapshot is a sale and its live orders, as MySQL had them at one moment.
type Snapshot struct {
	sale.Sale
	// Holders are in the order of inventory.CompareByHolder.
	Holders []inventory.Reservation
}

// ReadSnapshot reads a sale within a transaction of mysqlx.InSnapshot.
func ReadSnapshot(ctx context.Context, tx *sqlx.Tx, id ident.Voucher) (snapshot Snapshot, err error) {
	snapshot.Sale, err = sale.Find(ctx, tx, id)
	if err != nil {
		return snapshot, err
	}
	snapshot.Holders, err = order.Holders(ctx, tx, id)
	return snapshot, err
}

// contents is what Redis should hold of the sale, given the people whom MySQL has on its waiting list.
func (s Snapshot) contents(waiters []inventory.Waiter) inventory.SaleContents {
	behind := s.EntrantsBehind
	if s.Draw == inventory.DrawPending {
		behind = inventory.Undrawn
	}
	return inventory.SaleContents{
		Behind:       behind,
		LimitPerUser: s.LimitPerUser,
		Epoch:        s.Epoch,
		Settings:     s.Settings(),
		// If MySQL's own figures disagree, the lower one is sold, and the audit reports the rest.
		Stock:   max(0, min(s.Stock, s.Total-int64(len(s.Holders)))),
		Holders: s.Holders,
		Waiting: slices.DeleteFunc(waiters, func(waiter inventory.Waiter) bool {
			_, holds := inventory.FindHolder(s.Holders, waiter.UserID)
			return holds
		}),
	}
}
