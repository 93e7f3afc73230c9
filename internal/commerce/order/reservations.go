package order

import (
	"context"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/orderid"
	"snapup/internal/platform/slicex"
)

// This file reads the orders as reservations, for the packages that compare them with what Redis holds.
// A live order is its buyer's one order in a flash sale. It stops being live when it is cancelled or refunded.

// idsPerQuery bounds the orders that one statement names.
const idsPerQuery = 10_000

// Holders reads a sale's live orders, in order of user id.
func Holders(ctx context.Context, db sqlx.QueryerContext, saleID ident.Voucher) ([]inventory.Reservation, error) {
	rows, err := db.QueryContext(ctx,
		`SELECT id, user_id FROM tb_voucher_order WHERE voucher_id = ? AND live = 1 ORDER BY user_id`, saleID)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var holders []inventory.Reservation
	holder := inventory.Reservation{VoucherID: saleID}
	for rows.Next() {
		// A sale can have millions of rows, and plain numbers scan without reflection.
		if err := rows.Scan((*int64)(&holder.OrderID), (*int64)(&holder.UserID)); err != nil {
			return nil, err
		}
		holders = append(holders, holder)
	}
	return holders, rows.Err()
}

// LiveOrdersOf finds the live order, if any, that the buyer of each reservation holds in its sale.
// The reservations' own order ids are not used.
func LiveOrdersOf(
	ctx context.Context, db sqlx.QueryerContext, reservations []inventory.Reservation,
) (map[inventory.BuyerInSale]ident.Order, error) {
	if len(reservations) == 0 {
		return map[inventory.BuyerInSale]ident.Order{}, nil
	}
	buyersBySale := map[ident.Voucher][]ident.User{}
	for _, r := range reservations {
		buyersBySale[r.VoucherID] = append(buyersBySale[r.VoucherID], r.UserID)
	}
	var args []any
	for saleID, buyers := range buyersBySale {
		args = append(args, saleID, buyers)
	}
	anyOfTheBuyers := `FALSE` + strings.Repeat(` OR (voucher_id = ? AND user_id IN (?))`, len(buyersBySale))
	var holders []inventory.Reservation
	err := mysqlx.SelectIn(ctx, db, &holders, `
		SELECT id AS order_id, voucher_id, user_id FROM tb_voucher_order
		WHERE live = 1 AND (`+anyOfTheBuyers+`)`, args...)
	orders := make(map[inventory.BuyerInSale]ident.Order, len(holders))
	for _, holder := range holders {
		orders[holder.Buyer()] = holder.OrderID
	}
	return orders, err
}

// UnitsSold counts the orders of a sale that hold a unit.
func UnitsSold(ctx context.Context, db sqlx.QueryerContext, saleID ident.Voucher) (int64, error) {
	return countHoldingUnits(ctx, db, saleID, `TRUE`)
}

// UnitsSoldWithoutHolder counts the orders of a sale that hold a unit but are not live.
// Only the course's server made such orders, by selling to one buyer twice.
func UnitsSoldWithoutHolder(ctx context.Context, db sqlx.QueryerContext, saleID ident.Voucher) (int64, error) {
	return countHoldingUnits(ctx, db, saleID, `live IS NULL`)
}

func countHoldingUnits(ctx context.Context, db sqlx.QueryerContext, id ident.Voucher, condition string) (int64, error) {
	var counts []int64
	err := mysqlx.SelectIn(ctx, db, &counts,
		`SELECT COUNT(*) FROM tb_voucher_order WHERE voucher_id = ? AND status IN (?) AND `+condition,
		id, inventory.StoredStatesHoldingUnit())
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// StoredReservation is the reservation of an order that has a row.
type StoredReservation struct {
	inventory.Reservation
	Live bool `db:"live"`
}

// StoredReservations reads those of the orders that have a row.
func StoredReservations(
	ctx context.Context, db sqlx.QueryerContext, ids []ident.Order,
) (map[ident.Order]StoredReservation, error) {
	stored := map[ident.Order]StoredReservation{}
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		var rows []StoredReservation
		err := sqlx.SelectContext(ctx, db, &rows, `
			SELECT id AS order_id, voucher_id, user_id, live IS NOT NULL AS live
			FROM tb_voucher_order WHERE id IN `+sqlList(chunk))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			stored[row.OrderID] = row
		}
	}
	return stored, nil
}

// NotStored returns the reservations that have no row. It sorts its argument by order id.
//
// Every API calls this for every order that it acknowledges, so it must be cheap. An API takes its ids in blocks,
// which lets a few ranges of ids stand for thousands of orders.
func NotStored(
	ctx context.Context, db sqlx.QueryerContext, reservations []inventory.Reservation,
) ([]inventory.Reservation, error) {
	slices.SortFunc(reservations, inventory.CompareByOrder)
	var missing []inventory.Reservation
	for chunk := range slices.Chunk(reservations, idsPerQuery) {
		missingInChunk, err := notStoredInRanges(ctx, db, chunk)
		if err != nil {
			return nil, err
		}
		missing = append(missing, missingInChunk...)
	}
	return missing, nil
}

func notStoredInRanges(
	ctx context.Context, db sqlx.QueryerContext, sorted []inventory.Reservation,
) (missing []inventory.Reservation, err error) {
	var bounds []any
	var idsInRanges int
	for _, block := range slicex.Runs(sorted, func(r inventory.Reservation) int64 { return orderid.Block(r.OrderID) }) {
		first, last := block[0].OrderID, block[len(block)-1].OrderID
		bounds = append(bounds, first, last)
		idsInRanges += int(last-first) + 1
	}
	fromRanges := ` FROM tb_voucher_order WHERE FALSE` + strings.Repeat(` OR id BETWEEN ? AND ?`, len(bounds)/2)

	// While every buyer wins, the ranges hold these ids and no others, so counting their rows is enough.
	if idsInRanges == len(sorted) {
		var count int
		err := sqlx.GetContext(ctx, db, &count, `SELECT COUNT(*)`+fromRanges, bounds...)
		if err != nil || count == len(sorted) {
			return nil, err
		}
	}
	var stored []int64
	if err := sqlx.SelectContext(ctx, db, &stored, `SELECT id`+fromRanges+` ORDER BY id`, bounds...); err != nil {
		return nil, err
	}
	for _, reservation := range sorted {
		if _, found := slices.BinarySearch(stored, int64(reservation.OrderID)); !found {
			missing = append(missing, reservation)
		}
	}
	return missing, nil
}
