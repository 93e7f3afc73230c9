package order

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// FirstOpenOf returns one of a buyer's stored orders that is unpaid, paid but unused, or being refunded. The list is
// empty if they have none.
func FirstOpenOf(ctx context.Context, db sqlx.QueryerContext, userID ident.User) (records []Record, err error) {
	err = sqlx.SelectContext(ctx, db, &records, selectRecordsBy(`one_per_buyer`)+`
		WHERE o.user_id = ? AND o.status IN (?, ?, ?) LIMIT 1`,
		userID, uint8(inventory.Unpaid), uint8(inventory.Paid), uint8(inventory.Refunding))
	return records, err
}

// CountRefundingFor counts the orders that have been waiting for their refund for at least this long.
func CountRefundingFor(ctx context.Context, db sqlx.QueryerContext, wait time.Duration) (count int64, err error) {
	err = sqlx.GetContext(ctx, db, &count, `
		SELECT COUNT(*) FROM tb_voucher_order FORCE INDEX (by_state)
		WHERE status = ? AND update_time < NOW() - INTERVAL ? SECOND`, uint8(inventory.Refunding), wait.Seconds())
	return count, err
}

// UnusedOf lists up to limit orders of these vouchers that are paid, not redeemed and not held.
func UnusedOf(
	ctx context.Context, db sqlx.QueryerContext, vouchers []ident.Voucher, limit int,
) (ids []ident.Order, err error) {
	err = sqlx.SelectContext(ctx, db, &ids, `
		SELECT o.id FROM tb_voucher_order o FORCE INDEX (by_state) LEFT JOIN tb_order_hold h ON h.order_id = o.id
		WHERE o.status = ? AND o.voucher_id IN `+mysqlx.List(vouchers)+` AND h.order_id IS NULL LIMIT ?`,
		uint8(inventory.Paid), limit)
	return ids, err
}
