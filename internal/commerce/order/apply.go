package order

import (
	"context"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

// lockedRow is what the state machine needs to know of an order that a transaction has locked.
type lockedRow struct {
	inventory.Reservation
	State inventory.OrderState `db:"status"`
	// Live is set if this order holds one of its buyer's units in a flash sale, and so is one that Redis knows.
	Live bool `db:"live"`
	// saleLocked is set if the order's voucher is a flash sale whose row the transaction has locked too.
	saleLocked bool
	// oversold is set if that sale's stock is below zero, so the order's unit may never have existed.
	oversold bool
}

// lockRows locks the orders that exist among these. With withSales it first locks their sales, which a change that
// gives units back needs. Only the order id and the voucher id of each reservation are read.
func lockRows(ctx context.Context, tx *sqlx.Tx, orders []inventory.Reservation, withSales bool) ([]lockedRow, error) {
	var sales map[ident.Voucher]inventory.SaleRow
	if withSales {
		saleIDs := slicex.Keys(orders, inventory.VoucherOf)
		var err error
		sales, err = inventory.LockSales(ctx, tx, saleIDs)
		if err != nil {
			return nil, err
		}
	}
	var rows []lockedRow
	err := tx.SelectContext(ctx, &rows, `
		SELECT id AS order_id, voucher_id, user_id, `+unitColumn+`, status, live IS NOT NULL AS live
		FROM tb_voucher_order FORCE INDEX (PRIMARY) WHERE id IN `+mysqlx.List(inventory.OrderIDs(orders))+` FOR UPDATE`)
	for i := range rows {
		sale, isSale := sales[rows[i].VoucherID]
		rows[i].saleLocked = isSale
		rows[i].oversold = sale.Stock < 0
	}
	return rows, err
}

// apply is the one place where stored orders change state. It changes all of them, or none if one forbids the event.
func apply(ctx context.Context, tx *sqlx.Tx, step Step, rows []lockedRow) error {
	for _, row := range rows {
		if err := step.Event.CheckAllowed(row.State); err != nil {
			return err
		}
	}
	ids := idsOfRows(rows)
	if err := undoRedemptions(ctx, tx, step, rows); err != nil {
		return err
	}
	if err := updateState(ctx, tx, step, ids); err != nil {
		return err
	}
	if err := insertRedemptions(ctx, tx, step, ids); err != nil {
		return err
	}
	if transitions[step.Event].from == inventory.Unpaid {
		if err := deleteDeadlines(ctx, tx, ids); err != nil {
			return err
		}
	}
	if step.Event.EndsOrder() {
		if err := returnUnits(ctx, tx, rows); err != nil {
			return err
		}
	}
	return recordStep(ctx, tx, step, rows)
}

// recordStep puts a step of locked orders in their timelines and in the feed.
func recordStep(ctx context.Context, tx *sqlx.Tx, step Step, rows []lockedRow) error {
	if err := insertEvents(ctx, tx, step, idsOfRows(rows)); err != nil {
		return err
	}
	orders := slicex.Map(rows, func(row lockedRow) inventory.Reservation { return row.Reservation })
	return event.Record(ctx, tx, stepForFeed(step, orders)...)
}

func updateState(ctx context.Context, tx *sqlx.Tx, step Step, ids string) error {
	t := transitions[step.Event]
	set, args := `status = ?`, []any{uint8(t.to)}
	if t.setTime != "" {
		set += `, ` + t.setTime
	}
	if step.Event.EndsOrder() {
		set += `, live = NULL`
	}
	if t.to == inventory.Cancelled {
		set += `, reason = ?`
		args = append(args, cancelReason(step))
	}
	_, err := tx.ExecContext(ctx, `UPDATE tb_voucher_order SET `+set+` WHERE id IN `+ids, args...)
	return err
}

// cancelReason is the one word that the buyer sees. What staff typed is kept only in the event.
func cancelReason(step Step) string {
	if step.Event == EventExpired {
		return string(EventExpired)
	}
	return step.By.Kind
}

func insertEvents(ctx context.Context, tx *sqlx.Tx, step Step, ids string) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO tb_order_event (order_id, event_time, event, actor, actor_id, reason)
		SELECT id, NOW(6), ?, ?, IF(?, user_id, ?), LEFT(?, 200)
		FROM tb_voucher_order FORCE INDEX (PRIMARY) WHERE id IN `+ids,
		string(step.Event), step.By.Kind, step.By == Buyer, step.By.ID, step.Reason)
	return err
}

func deleteDeadlines(ctx context.Context, tx *sqlx.Tx, ids string) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM tb_order_deadline WHERE order_id IN `+ids)
	return err
}

// returnUnits raises the stock in MySQL for orders that have ended, and arranges for Redis to follow.
func returnUnits(ctx context.Context, tx *sqlx.Tx, rows []lockedRow) error {
	returned := inventory.UnitCounts{}
	var toRelease []inventory.Reservation
	var toReload []ident.Voucher
	for _, row := range rows {
		if !row.saleLocked {
			continue
		}
		returned[row.VoucherID]++
		if row.Live && !row.oversold {
			toRelease = append(toRelease, row.Reservation)
		} else {
			// This is a second or a surplus order from the course's server, for which Redis has no unit to release.
			toReload = append(toReload, row.VoucherID)
		}
	}
	if err := inventory.ReturnUnits(ctx, tx, returned); err != nil {
		return err
	}
	if err := inventory.RequestReload(ctx, tx, toReload...); err != nil {
		return err
	}
	return inventory.QueueRelease(ctx, tx, toRelease)
}

func idsOfRows(rows []lockedRow) string {
	return mysqlx.List(slicex.Map(rows, func(row lockedRow) ident.Order { return row.OrderID }))
}
