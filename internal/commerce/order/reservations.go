package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

// This file reads the orders as reservations, for the packages that compare them with what Redis holds.
// A live order holds one of its buyer's units in a flash sale, and has that unit's number in the column live.
// It stops being live when it is cancelled or refunded.

// idsPerQuery bounds the orders that one statement names.
const idsPerQuery = 10_000

// unitColumn reads an order's inventory.Unit.
const unitColumn = `COALESCE(unit, 0) AS unit`

// ofSaleInStates selects a sale's orders. The only key that finds them begins with the state, so it takes a list of
// states and then the sale's id. Without the hint, MySQL may read the orders of every sale.
const ofSaleInStates = ` FROM tb_voucher_order FORCE INDEX (by_state) WHERE status IN (?) AND voucher_id = ?`

// Holders reads a sale's live orders, in the order of inventory.CompareByHolder.
func Holders(ctx context.Context, db sqlx.QueryerContext, saleID ident.Voucher) ([]inventory.Reservation, error) {
	query, args, err := sqlx.In(`SELECT id, user_id, live`+ofSaleInStates+` AND live IS NOT NULL`,
		inventory.StoredStates(), saleID)
	if err != nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var holders []inventory.Reservation
	holder := inventory.Reservation{VoucherID: saleID}
	var unitNumber int64
	for rows.Next() {
		// A sale can have millions of rows, and plain numbers scan without reflection.
		if err := rows.Scan((*int64)(&holder.OrderID), (*int64)(&holder.UserID), &unitNumber); err != nil {
			return nil, err
		}
		holder.Unit, _ = inventory.UnitNumbered(unitNumber)
		holders = append(holders, holder)
	}
	slices.SortFunc(holders, inventory.CompareByHolder)
	return holders, rows.Err()
}

// LiveOrdersOf finds all the live orders that the buyer of each reservation holds in its sale.
// The reservations' own order ids and units are not used.
func LiveOrdersOf(
	ctx context.Context, db sqlx.QueryerContext, reservations []inventory.Reservation,
) (map[inventory.UnitOfBuyer]ident.Order, error) {
	if len(reservations) == 0 {
		return map[inventory.UnitOfBuyer]ident.Order{}, nil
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
		SELECT id AS order_id, voucher_id, user_id, IF(live > 1, live, 0) AS unit
		FROM tb_voucher_order FORCE INDEX (one_per_buyer) WHERE live IS NOT NULL AND (`+anyOfTheBuyers+`)`, args...)
	orders := make(map[inventory.UnitOfBuyer]ident.Order, len(holders))
	for _, holder := range holders {
		orders[holder.UnitOfBuyer()] = holder.OrderID
	}
	return orders, err
}

// AnyOfVoucher reports whether a voucher has a stored order, in whatever state.
func AnyOfVoucher(ctx context.Context, db sqlx.QueryerContext, id ident.Voucher) (bool, error) {
	var found []ident.Order
	err := mysqlx.SelectIn(ctx, db, &found, `SELECT id`+ofSaleInStates+` LIMIT 1`, inventory.StoredStates(), id)
	return len(found) > 0, err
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
		`SELECT COUNT(*)`+ofSaleInStates+` AND `+condition, inventory.StoredStatesHoldingUnit(), id)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// StoredReservation is the reservation of an order that has a row.
type StoredReservation struct {
	inventory.Reservation
	Live          bool `db:"live"`
	HasRequestKey bool `db:"has_request_key"`
}

// StoredReservations reads those of the orders that have a row.
func StoredReservations(
	ctx context.Context, db sqlx.QueryerContext, ids []ident.Order,
) (map[ident.Order]StoredReservation, error) {
	stored := map[ident.Order]StoredReservation{}
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		var rows []StoredReservation
		err := sqlx.SelectContext(ctx, db, &rows, `
			SELECT id AS order_id, voucher_id, user_id, `+unitColumn+`, live IS NOT NULL AS live,
				request_key IS NOT NULL AS has_request_key
			FROM tb_voucher_order WHERE id IN `+mysqlx.List(chunk))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			stored[row.OrderID] = row
		}
	}
	return stored, nil
}

// NotStored returns the wins that have no row. It sorts its argument by order id.
func NotStored(ctx context.Context, db sqlx.QueryerContext, wins []inventory.Win) (missing []inventory.Win, err error) {
	slices.SortFunc(wins, func(a, b inventory.Win) int { return cmp.Compare(a.OrderID, b.OrderID) })
	for chunk := range slices.Chunk(wins, idsPerQuery) {
		ids := slices.Compact(slicex.Map(chunk, func(w inventory.Win) ident.Order { return w.OrderID }))
		fromRows := ` FROM tb_voucher_order FORCE INDEX (PRIMARY) WHERE ` + anyOfIDs(ids)
		// Every API asks this for every order that it acknowledges, and nearly always all of them are stored.
		var count int
		if err := sqlx.GetContext(ctx, db, &count, `SELECT COUNT(*)`+fromRows); err != nil {
			return nil, err
		}
		if count == len(ids) {
			continue
		}
		var stored []ident.Order
		if err := sqlx.SelectContext(ctx, db, &stored, `SELECT id`+fromRows+` ORDER BY id`); err != nil {
			return nil, err
		}
		for _, win := range chunk {
			if _, found := slices.BinarySearch(stored, win.OrderID); !found {
				missing = append(missing, win)
			}
		}
	}
	return missing, nil
}

// anyOfIDs is a condition that holds for exactly these ids, which are sorted and differ. A crowd's ids are mostly
// consecutive, so it names long runs as ranges, which MySQL reads much faster.
func anyOfIDs(sorted []ident.Order) string {
	const shortestRange = 50
	var conditions []string
	var single []ident.Order
	for len(sorted) > 0 {
		length := 1
		for length < len(sorted) && sorted[length] == sorted[length-1]+1 {
			length++
		}
		if length >= shortestRange {
			conditions = append(conditions, fmt.Sprintf("id BETWEEN %d AND %d", sorted[0], sorted[length-1]))
		} else {
			single = append(single, sorted[:length]...)
		}
		sorted = sorted[length:]
	}
	if len(single) > 0 {
		conditions = append(conditions, "id IN "+mysqlx.List(single))
	}
	return strings.Join(conditions, " OR ")
}
