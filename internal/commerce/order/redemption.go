package order

import (
	"context"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

// Redemption says where and by whom an order was redeemed. The functions of this package leave the names empty, and
// lookup fills them in.
type Redemption struct {
	OrderID     ident.Order  `json:"-" db:"order_id"`
	ShopID      int64        `json:"shopId" db:"shop_id"`
	ShopName    string       `json:"shopName" db:"-"`
	CashierID   ident.User   `json:"cashierId,omitzero" db:"cashier_id" doc:"Whoever redeemed it, if that is known."`
	CashierName string       `json:"cashierName,omitzero" db:"-"`
	Time        apitime.Time `json:"time" db:"use_time"`
}

// Redemptions reads those of the orders that are redeemed.
func Redemptions(ctx context.Context, db sqlx.QueryerContext, ids ...ident.Order) (found []Redemption, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = sqlx.SelectContext(ctx, db, &found,
		`SELECT order_id, shop_id, cashier_id, use_time FROM tb_redemption WHERE order_id IN `+mysqlx.List(ids))
	return found, err
}

// insertRedemptions records the redemption of orders whose rows have just taken that step.
func insertRedemptions(ctx context.Context, tx *sqlx.Tx, step Step, ids string) error {
	if step.Event != EventRedeemed {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		REPLACE INTO tb_redemption (order_id, shop_id, cashier_id, use_time)
		SELECT id, ?, ?, use_time FROM tb_voucher_order FORCE INDEX (PRIMARY) WHERE id IN `+ids,
		step.ShopID, step.By.ID)
	return err
}

// undoRedemptions moves redemptions to tb_undone_redemption, before the orders' rows take that step.
// An order that another program has redeemed has no redemption, and counts as used at its voucher's own shop.
func undoRedemptions(ctx context.Context, tx *sqlx.Tx, step Step, rows []lockedRow) error {
	if step.Event != EventRedeemUndone {
		return nil
	}
	vouchers, err := voucher.Summaries(ctx, tx, slicex.Keys(rows, func(row lockedRow) ident.Voucher { return row.VoucherID }))
	if err != nil {
		return err
	}
	for _, row := range rows {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO tb_undone_redemption (order_id, shop_id, cashier_id, use_time, undone_by, undo_time)
			SELECT o.id, COALESCE(r.shop_id, ?), COALESCE(r.cashier_id, 0),
				COALESCE(r.use_time, IF(o.use_time > '1970-01-02', o.use_time, o.update_time)), ?, NOW()
			FROM tb_voucher_order o LEFT JOIN tb_redemption r ON r.order_id = o.id WHERE o.id = ?`,
			vouchers[row.VoucherID].ShopID, step.By.ID, row.OrderID)
		if err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM tb_redemption WHERE order_id IN `+idsOfRows(rows))
	return err
}
