package inventory

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// QueueRelease notes that Redis is to take back the units of these orders. Call it in the transaction that ends them:
// the note then survives a crash, and a Releaser carries it out. Noting an order twice is harmless.
func QueueRelease(ctx context.Context, tx *sqlx.Tx, ended []Reservation) error {
	for chunk := range slices.Chunk(ended, chunkSize) {
		_, err := tx.NamedExecContext(ctx, `
			INSERT INTO tb_unit_return (order_id, voucher_id, user_id, unit)
			VALUES (:order_id, :voucher_id, :user_id, :unit)
			ON DUPLICATE KEY UPDATE user_id = user_id`, chunk)
		if err != nil {
			return err
		}
	}
	return nil
}

// AwaitingRelease reports which of a sale's orders are noted by QueueRelease and not yet released.
func AwaitingRelease(
	ctx context.Context, db sqlx.QueryerContext, id ident.Voucher, orderIDs []ident.Order,
) (map[ident.Order]bool, error) {
	awaiting := map[ident.Order]bool{}
	for chunk := range slices.Chunk(orderIDs, 5*chunkSize) {
		var found []ident.Order
		err := mysqlx.SelectIn(ctx, db, &found,
			`SELECT order_id FROM tb_unit_return WHERE voucher_id = ? AND order_id IN (?)`, id, chunk)
		if err != nil {
			return nil, err
		}
		for _, orderID := range found {
			awaiting[orderID] = true
		}
	}
	return awaiting, nil
}

func salesAwaitingRelease(ctx context.Context, db *sqlx.DB) (ids []ident.Voucher, err error) {
	err = db.SelectContext(ctx, &ids, `SELECT DISTINCT voucher_id FROM tb_unit_return`)
	return ids, err
}

func nextToRelease(ctx context.Context, db *sqlx.DB, id ident.Voucher) (ended []Reservation, err error) {
	err = db.SelectContext(ctx, &ended,
		`SELECT order_id, voucher_id, user_id, unit FROM tb_unit_return WHERE voucher_id = ? LIMIT ?`, id, chunkSize)
	return ended, err
}

func markReleased(ctx context.Context, db *sqlx.DB, id ident.Voucher, released []Reservation) error {
	_, err := mysqlx.ExecIn(ctx, db,
		`DELETE FROM tb_unit_return WHERE voucher_id = ? AND order_id IN (?)`, id, OrderIDs(released))
	return err
}
