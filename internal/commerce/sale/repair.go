package sale

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

// Repair recounts a sale's stock from its orders, has it rebuilt in Redis, and waits for that. Run must be going.
func (s *Service) Repair(ctx context.Context, id int64) error {
	err := mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) error {
		sale, err := lockSale(ctx, tx, id)
		if err != nil {
			return err
		}
		var sold int64
		if err := tx.GetContext(ctx, &sold, `SELECT COUNT(*) FROM tb_voucher_order WHERE voucher_id = ? AND status IN (1, 2, 3, 5)`, id); err != nil {
			return err
		}
		// Orders past the units, which only an upgraded database has, stand.
		total := max(sale.Total, sold)
		if _, err := tx.ExecContext(ctx, `UPDATE tb_seckill_voucher SET total = ?, stock = ? WHERE voucher_id = ?`, total, total-sold, id); err != nil {
			return err
		}
		return RequestReload(ctx, tx, id)
	})
	for err == nil {
		var sale Sale
		var inRedis status
		if sale, err = findSale(ctx, s.db, id); err == nil {
			inRedis, err = s.status(ctx, sale)
		}
		if err == nil && !needsLoad(sale, inRedis) {
			return nil
		}
		if !loop.Sleep(ctx, keepEvery) {
			return fmt.Errorf("sale %d stays closed until a worker has drained %s; an API will then reopen it", id, sale.Stream)
		}
	}
	return err
}

// ForgetGaps clears the double failures that an operator has now heard of.
func (a Auditor) ForgetGaps(ctx context.Context) error {
	_, err := a.DB.ExecContext(ctx, `DELETE i`+fromGaps)
	return err
}
