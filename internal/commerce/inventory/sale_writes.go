package inventory

import (
	"cmp"
	"context"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// InsertSale adds a sale with row.Stock units. Unless the row says otherwise, it is in the Loading phase and sells one
// unit to a buyer. The sale starts in its stream's present epoch, so loading it need not wait for the orders of an
// earlier one.
func InsertSale(ctx context.Context, tx *sqlx.Tx, row SaleRow) error {
	row.Phase, row.LimitPerUser = cmp.Or(row.Phase, Loading), cmp.Or(row.LimitPerUser, 1)
	_, err := tx.NamedExecContext(ctx, `
		INSERT INTO tb_seckill_voucher
			(voucher_id, stock, total, begin_time, end_time, pay_within_seconds, offer_seconds, paused, draw, eligibility,
			limit_per_user, state, stream, epoch)
		SELECT :voucher_id, :stock, :stock, :begin_time, :end_time, :pay_within_seconds, :offer_seconds, :paused,
			:draw, :eligibility, :limit_per_user, :state, name, epoch
		FROM tb_order_stream WHERE name = :stream`, row)
	return err
}

// SaveSale writes an edit to a row that this transaction has locked. The limit and the time to pay may differ only
// after recovery.Loader.CloseUnsold.
func SaveSale(ctx context.Context, tx *sqlx.Tx, row SaleRow) error {
	_, err := tx.NamedExecContext(ctx, `
		UPDATE tb_seckill_voucher SET stock = :stock, total = :total, begin_time = :begin_time, end_time = :end_time,
			paused = :paused, state = :state, version = :version,
			pay_within_seconds = :pay_within_seconds, offer_seconds = :offer_seconds, limit_per_user = :limit_per_user,
			draw = :draw, entrants_behind = :entrants_behind, eligibility = :eligibility
		WHERE voucher_id = :voucher_id`, row)
	return err
}

// MarkHasWaitingList sets SaleRow.HasWaitingList.
func MarkHasWaitingList(ctx context.Context, db sqlx.ExecerContext, id ident.Voucher) error {
	_, err := db.ExecContext(ctx, `UPDATE tb_seckill_voucher SET has_waiting_list = TRUE WHERE voucher_id = ?`, id)
	return err
}

// MarkOpenInEpoch records that a sale is being loaded in an epoch, unless it is finished or of a later epoch.
// It waits for any transaction that is storing the sale's orders. Those that come later refuse the orders of earlier
// epochs, so what is read after this call cannot be overtaken by an order that Redis no longer knows.
func MarkOpenInEpoch(ctx context.Context, db sqlx.ExecerContext, id ident.Voucher, epoch int64) error {
	_, err := db.ExecContext(ctx,
		`UPDATE tb_seckill_voucher SET epoch = ?, state = ? WHERE voucher_id = ? AND state <> ? AND epoch <= ?`,
		epoch, Open, id, Finished, epoch)
	return err
}

// RequestReload has an API load these sales into Redis again, which is needed whenever Redis disagrees with MySQL.
func RequestReload(ctx context.Context, db sqlx.ExecerContext, ids ...ident.Voucher) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := mysqlx.ExecIn(ctx, db,
		`UPDATE tb_seckill_voucher SET state = ? WHERE voucher_id IN (?) AND state = ?`, Loading, ids, Open)
	return err
}
