package reconcile

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

// endOrders ends the orders that MySQL has as live, and that Redis has since taken the unit back from.
// An order whose money is still with the provider is left alone, because the provider knows better.
func (r *run) endOrders(ctx context.Context) error {
	for id := range r.survey.rows {
		if !r.survey.listsAllBuyers(id) {
			continue
		}
		live, err := order.Holders(ctx, r.DB, id)
		if err != nil {
			return err
		}
		ended := slices.DeleteFunc(live, func(l inventory.Reservation) bool { return r.isHeld(l.OrderID) })
		paidOnline, err := r.payments.PaidOnline(ctx, inventory.OrderIDs(ended))
		if err != nil {
			return err
		}
		ended = slices.DeleteFunc(ended, func(l inventory.Reservation) bool { return paidOnline[l.OrderID] })
		if err := order.EndAsRedisHas(ctx, r.DB, ended); err != nil {
			return err
		}
		r.report.OrdersEnded += len(ended)
	}
	return nil
}

func (r *run) isHeld(id ident.Order) bool {
	_, held := r.survey.held[id]
	return held
}

func (r *run) storeOrdersOfRedis(ctx context.Context) error { return r.store(ctx, r.survey.entries()) }

// storeOrdersOfProvider gives a row to each order that has a checkout. One that is paid for gets its voucher back if
// that can be done. Any other is stored as lost.
func (r *run) storeOrdersOfProvider(ctx context.Context) error {
	var paidFor []inventory.Entry
	for _, trace := range r.traces {
		if trace.IsKept() && trace.UserID != 0 && !r.survey.listsAllBuyers(trace.VoucherID) {
			paidFor = append(paidFor, entryOf(trace.Reservation))
		}
	}
	if err := r.storeOrdinary(ctx, paidFor); err != nil {
		return err
	}
	paidFor, err := r.withFreeUnits(ctx, paidFor)
	if err != nil {
		return err
	}
	if err := r.store(ctx, paidFor); err != nil {
		return err
	}
	return order.InsertLost(ctx, r.DB, r.ordersOfProvider())
}

func (r *run) ordersOfProvider() (orders []inventory.Reservation) {
	for _, trace := range r.traces {
		orders = append(orders, trace.Reservation)
	}
	return orders
}

// store gives each order a unit if its sale has one left.
// The orders of sales that the database lacks are stored as lost.
func (r *run) store(ctx context.Context, entries []inventory.Entry) error {
	entries, err := r.unstored(ctx, entries)
	if err != nil {
		return err
	}
	var ofKnownSales []inventory.Entry
	var lost []inventory.Reservation
	for _, entry := range entries {
		if _, exists := r.survey.rows[entry.VoucherID]; exists {
			ofKnownSales = append(ofKnownSales, entry)
		} else {
			lost = append(lost, entry.Reservation)
		}
	}
	tally, err := ingest.Store{DB: r.DB}.Late(ctx, ofKnownSales)
	if err != nil {
		return err
	}
	r.report.OrdersRecovered += int(tally.Stored)
	return order.InsertLost(ctx, r.DB, lost)
}

// storeOrdinary stores those of the orders that are for a voucher which exists and is no flash sale.
func (r *run) storeOrdinary(ctx context.Context, entries []inventory.Entry) error {
	entries, err := r.unstored(ctx, entries)
	if err != nil {
		return err
	}
	vouchers, err := voucher.Summaries(ctx, r.DB,
		slicex.Keys(entries, func(entry inventory.Entry) ident.Voucher { return entry.VoucherID }))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		_, exists := vouchers[entry.VoucherID]
		if _, isSale := r.survey.rows[entry.VoucherID]; isSale || !exists {
			continue
		}
		err := mysqlx.InTx(ctx, r.DB, func(tx *sqlx.Tx) error {
			return order.InsertOrdinary(ctx, tx, entry.Reservation, false)
		})
		if err != nil {
			return err
		}
		r.report.OrdersRecovered++
	}
	return nil
}

// unstored returns the entries whose orders have no row, each order once.
func (r *run) unstored(ctx context.Context, entries []inventory.Entry) (missing []inventory.Entry, err error) {
	stored, err := order.StoredReservations(ctx, r.DB, orderIDs(entries))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if _, exists := stored[entry.OrderID]; !exists {
			stored[entry.OrderID] = order.StoredReservation{}
			missing = append(missing, entry)
		}
	}
	return missing, nil
}

func orderIDs(entries []inventory.Entry) []ident.Order {
	return slicex.Map(entries, func(entry inventory.Entry) ident.Order { return entry.OrderID })
}
