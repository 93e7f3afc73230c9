package order

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// These conditions on tb_order_deadline take this program's time.
const (
	// An expiry cannot be undone, so MySQL's clock and the program's must both have reached the deadline. One that fell
	// in an outage does not count, because it is about to be moved; see uptime.go.
	pastDeadline = `pay_by <= LEAST(NOW(3), CAST(? AS DATETIME(6)), (` + selectOutageStart + `))`
	// An order that is in a checkout may have been paid in time, so it waits until the provider has been asked.
	mayExpire = pastDeadline + ` AND NOT in_checkout`
)

// providerFailureAllowance is the time that an order gains, once, if a provider fails to open its checkout.
const providerFailureAllowance = 5 * time.Minute

// Deadline is when an unpaid order will expire.
type Deadline struct {
	inventory.Reservation
	PayBy time.Time `db:"pay_by"`
}

// DeadlinesAfter reads up to limit deadlines in order of time, from after one of them and up to a time.
func DeadlinesAfter(
	ctx context.Context, db sqlx.QueryerContext, after Deadline, until time.Time, limit int,
) (deadlines []Deadline, err error) {
	err = sqlx.SelectContext(ctx, db, &deadlines, `
		SELECT d.order_id, d.pay_by, o.voucher_id, o.user_id
		FROM tb_order_deadline d FORCE INDEX (by_time) STRAIGHT_JOIN tb_voucher_order o ON o.id = d.order_id
		WHERE (d.pay_by > ? OR (d.pay_by = ? AND d.order_id > ?)) AND d.pay_by <= ?
		ORDER BY d.pay_by, d.order_id LIMIT ?`, after.PayBy, after.PayBy, after.OrderID, until, limit)
	return deadlines, err
}

// EnterCheckout locks those of the orders that are still unpaid, and keeps them from expiring until LeaveCheckout.
// It returns their deadlines, which are zero for those that have none.
func EnterCheckout(ctx context.Context, tx *sqlx.Tx, ids []ident.Order) (map[ident.Order]time.Time, error) {
	var rows []struct {
		ID    ident.Order `db:"id"`
		PayBy *time.Time  `db:"pay_by"`
	}
	list := mysqlx.List(ids)
	err := tx.SelectContext(ctx, &rows, `
		SELECT o.id, d.pay_by
		FROM tb_voucher_order o FORCE INDEX (PRIMARY) LEFT JOIN tb_order_deadline d ON d.order_id = o.id
		WHERE o.id IN `+list+` AND o.status = ? FOR UPDATE`, uint8(inventory.Unpaid))
	if err != nil {
		return nil, err
	}
	deadlines := make(map[ident.Order]time.Time, len(rows))
	for _, row := range rows {
		deadlines[row.ID] = time.Time{}
		if row.PayBy != nil {
			deadlines[row.ID] = *row.PayBy
		}
	}
	_, err = tx.ExecContext(ctx, `UPDATE tb_order_deadline SET in_checkout = TRUE WHERE order_id IN `+list)
	return deadlines, err
}

// LeaveCheckout lets the order expire again.
func (o *Locked) LeaveCheckout() {
	o.Write(`UPDATE tb_order_deadline SET in_checkout = FALSE WHERE order_id = ?`, o.OrderID)
}

// AllowForProviderFailure moves an order's deadline on, unless that has been done before.
func AllowForProviderFailure(ctx context.Context, db sqlx.ExecerContext, id ident.Order) error {
	_, err := db.ExecContext(ctx, `
		UPDATE tb_order_deadline SET pay_by = pay_by + INTERVAL ? SECOND, extended = TRUE
		WHERE order_id = ? AND NOT extended`, providerFailureAllowance.Seconds(), id)
	return err
}
