package order

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/orderid"
	"snapup/internal/platform/slicex"
)

// A flash-sale order keeps the idempotency key with which it was won, so that the key outlives Redis's data.

const selectWins = `SELECT id AS order_id, voucher_id, user_id, request_key, ` + unitColumn

// KeyedWins reads the orders of a sale whose keys still count at this time.
func KeyedWins(
	ctx context.Context, db sqlx.QueryerContext, saleID ident.Voucher, now time.Time,
) (wins []inventory.Win, err error) {
	firstID := orderid.First(now.Add(-inventory.RequestKeyLife - time.Minute))
	err = mysqlx.SelectIn(ctx, db, &wins,
		selectWins+ofSaleInStates+` AND id >= ? AND request_key IS NOT NULL AND status <> ?`,
		inventory.StoredStates(), saleID, firstID, uint8(inventory.Refused))
	return wins, err
}

// WinsWithKeys reads the orders that these buyers have won with these keys, in any sale.
// It may return more, if one of the buyers has used another's key too.
func WinsWithKeys(
	ctx context.Context, db sqlx.QueryerContext, requests []inventory.Win,
) (wins []inventory.Win, err error) {
	if len(requests) == 0 {
		return nil, nil
	}
	buyers := slicex.Map(requests, func(w inventory.Win) ident.User { return w.UserID })
	keys := slicex.Map(requests, func(w inventory.Win) inventory.RequestKey { return w.RequestKey })
	err = mysqlx.SelectIn(ctx, db, &wins, selectWins+` FROM tb_voucher_order FORCE INDEX (one_per_buyer)
		WHERE user_id IN (?) AND request_key IN (?) AND status <> ?`, buyers, keys, uint8(inventory.Refused))
	return wins, err
}

// AddRequestKey gives an order its key, after the order was stored by someone who knew only the reservation.
func AddRequestKey(ctx context.Context, tx *sqlx.Tx, entry inventory.Entry) error {
	_, err := tx.ExecContext(ctx, `UPDATE tb_voucher_order SET request_key = ?, update_time = update_time WHERE id = ?`,
		entry.RequestKey, entry.OrderID)
	return err
}
