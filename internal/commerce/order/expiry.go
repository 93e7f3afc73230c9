package order

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const (
	expiryEvery     = 250 * time.Millisecond
	expiryBatchSize = 2000
	// releaseWait bounds the attempt to put units on sale right after the commit. The outbox has them either way.
	releaseWait = time.Second
)

// RunExpiry cancels unpaid orders as their deadlines pass, until ctx ends. Any number may run side by side.
func (w Worker) RunExpiry(ctx context.Context) {
	loop.Every(ctx, w.Log, "expiring unpaid orders", expiryEvery, w.expireDue)
}

// expireDue puts one batch's units on sale while it cancels the next.
func (w Worker) expireDue(ctx context.Context) error {
	var releasing sync.WaitGroup
	defer releasing.Wait()
	for {
		var due []row
		err := w.DB.SelectContext(ctx, &due, `
			SELECT d.order_id, COALESCE(o.voucher_id, 0) AS voucher_id
			FROM tb_order_deadline d LEFT JOIN tb_voucher_order o ON o.id = d.order_id
			WHERE d.pay_by <= NOW(3) ORDER BY d.pay_by LIMIT ?`, expiryBatchSize)
		if err != nil || len(due) == 0 {
			return err
		}
		if err := expire(ctx, w.DB, due); err != nil {
			return err
		}
		releasing.Wait()
		releasing.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, releaseWait)
			defer cancel()
			_, _ = sale.ReleaseQueued(ctx, w.DB, w.Redis)
		})
		if len(due) < expiryBatchSize {
			return nil
		}
	}
}

// expire cancels those of the orders that are still unpaid, and leaves none of them a deadline.
func expire(ctx context.Context, db *sqlx.DB, due []row) error {
	return mysqlx.InTx(ctx, db, func(tx *sqlx.Tx) error {
		rows, err := lockRows(ctx, tx, due, true)
		if err != nil {
			return err
		}
		if rows = slices.DeleteFunc(rows, func(r row) bool { return r.State != Unpaid }); len(rows) < len(due) {
			if err := dropDeadlines(ctx, tx, due); err != nil || len(rows) == 0 {
				return err
			}
		}
		return apply(ctx, tx, Step{Event: EventExpired, By: System}, rows)
	})
}
