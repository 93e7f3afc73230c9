package order

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const (
	expiryEvery     = 250 * time.Millisecond
	expiryBatchSize = 2000
	// releaseTimeout bounds the attempt to put expired units on sale straight away. If it fails, an API does it.
	releaseTimeout = time.Second
)

var expiryStep = Step{Event: EventExpired, By: System}

// Expirer cancels unpaid orders as their deadlines pass. Any number may run side by side.
type Expirer struct {
	DB       *sqlx.DB
	Guard    *deployment.Guard
	Releaser *inventory.Releaser
	Log      zerolog.Logger
}

// Run works until ctx ends.
func (e Expirer) Run(ctx context.Context) {
	loop.Every(ctx, e.Log, "expiring unpaid orders", expiryEvery, e.expireDue)
}

// expireDue works off all that is due. It puts the units of one batch on sale while it cancels the next.
func (e Expirer) expireDue(ctx context.Context) error {
	var releasing sync.WaitGroup
	defer releasing.Wait()
	for {
		var due []inventory.Reservation
		err := e.DB.SelectContext(ctx, &due, `
			SELECT d.order_id, COALESCE(o.voucher_id, 0) AS voucher_id
			FROM tb_order_deadline d LEFT JOIN tb_voucher_order o ON o.id = d.order_id
			WHERE `+mayExpire+` ORDER BY d.pay_by LIMIT ?`, time.Now(), expiryBatchSize)
		if err != nil || len(due) == 0 {
			return err
		}
		if err := expire(ctx, e.DB, e.Guard, due); err != nil {
			return err
		}
		releasing.Wait()
		releasing.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
			defer cancel()
			_ = e.Releaser.ReleaseAll(ctx)
		})
		if len(due) < expiryBatchSize {
			return nil
		}
	}
}

// expire cancels those of the orders that are still unpaid. Afterwards none of them has a deadline.
func expire(ctx context.Context, db *sqlx.DB, guard *deployment.Guard, due []inventory.Reservation) error {
	return mysqlx.InTx(ctx, db, func(tx *sqlx.Tx) error {
		if err := guard.Check(ctx, tx); err != nil {
			return err
		}
		rows, err := lockRows(ctx, tx, due, true)
		if err != nil {
			return err
		}
		unpaid := slices.DeleteFunc(rows, func(row lockedRow) bool { return row.State != inventory.Unpaid })
		if len(unpaid) < len(due) {
			// A deadline whose order is paid or missing would otherwise come up again for ever.
			if err := deleteDeadlines(ctx, tx, mysqlx.List(inventory.OrderIDs(due))); err != nil {
				return err
			}
		}
		if len(unpaid) == 0 {
			return nil
		}
		return apply(ctx, tx, expiryStep, unpaid)
	})
}
