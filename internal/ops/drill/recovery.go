package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"snapup/internal/ops/audit"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const (
	// patience is how long the drill waits for anything before it calls the stack stuck.
	patience    = time.Minute
	awaitEvery  = 25 * time.Millisecond
	lookupChunk = 2000

	// Conditions on tb_seckill_voucher.
	running = `end_time > NOW(3)`
	inRedis = `state <> 'finished'`
)

// await polls until something has happened. Errors count as not yet, since a store may be coming back.
func await(ctx context.Context, what string, happened func() (bool, error)) error {
	for deadline := time.Now().Add(patience); ; {
		done, err := happened()
		if done && err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("still waiting after %s: %s", patience, what), err)
		}
		if !loop.Sleep(ctx, awaitEvery) {
			return ctx.Err()
		}
	}
}

// recover times the way back from a fault that has just been lifted, and returns when the next would be a single failure.
func (d *drill) recover(ctx context.Context) error {
	lifted := time.Now()
	if err := d.awaitStored(ctx); err != nil {
		return err
	}
	cleared := time.Now()
	if err := d.awaitSelling(ctx); err != nil {
		return err
	}
	d.current().Recovery, d.current().Reopening = since(lifted), since(cleared)
	if err := d.awaitWhole(ctx); err != nil {
		return err
	}
	_, err := d.auditSales(ctx, running)
	return err
}

// awaitStored waits until MySQL has every order acknowledged so far.
func (d *drill) awaitStored(ctx context.Context) error {
	orders := d.journal.takeUnchecked()
	slices.Sort(orders)
	orders = slices.Compact(orders)
	return await(ctx, "the acknowledged orders are in MySQL", func() (bool, error) {
		for len(orders) > 0 {
			chunk, found := orders[:min(len(orders), lookupChunk)], []int{}
			err := mysqlx.SelectIn(ctx, d.db, &found, `SELECT COUNT(*) FROM tb_voucher_order WHERE id IN (?)`, chunk)
			if err != nil || found[0] < len(chunk) {
				return false, err
			}
			orders = orders[len(chunk):]
		}
		return true, nil
	})
}

// awaitSelling waits until every API gives a final answer to a purchase in every running sale.
// The merchant asks, so that no buyer's requests overlap.
func (d *drill) awaitSelling(ctx context.Context) error {
	sales, err := d.selectSales(ctx, running)
	if err != nil {
		return err
	}
	var asking errgroup.Group
	for _, id := range sales {
		for api := range apiCount {
			asking.Go(func() error {
				return await(ctx, fmt.Sprintf("API %d answers for sale %d", api+1, id), func() (bool, error) {
					return d.crowd.ask(ctx, api, d.crowd.staff, fmt.Sprintf("POST /voucher-order/seckill/%d", id), nil).final(), nil
				})
			})
		}
	}
	return asking.Wait()
}

func (d *drill) selectSales(ctx context.Context, which string) (ids []int64, err error) {
	err = await(ctx, "MySQL lists the sales", func() (bool, error) {
		ids = nil
		return true, d.db.SelectContext(ctx, &ids, `SELECT voucher_id FROM tb_seckill_voucher WHERE `+which)
	})
	return ids, err
}

// awaitWhole waits until both copies of every unstored order exist again: a killed API's row goes
// when all that it may have acknowledged is stored, and a woken one registers anew.
func (d *drill) awaitWhole(ctx context.Context) error {
	return await(ctx, "just the running APIs are registered", func() (bool, error) {
		var rows, joined int
		err := d.db.QueryRowContext(ctx, `
			SELECT COUNT(*), COUNT(IF(i.gone_at IS NULL AND i.epoch = s.epoch, 1, NULL))
			FROM tb_api_instance i JOIN tb_order_stream s ON s.name = i.stream`).Scan(&rows, &joined)
		return rows == apiCount && joined == apiCount, err
	})
}

// auditSales audits under the crowd's feet, and reports whether every unit is at rest.
// A closed sale is no alarm but a rebuild still to be waited for.
func (d *drill) auditSales(ctx context.Context, which string) (atRest bool, err error) {
	sales, err := d.selectSales(ctx, which)
	if err != nil {
		return false, err
	}
	atRest = true
	for _, id := range sales {
		var verdict audit.SaleReport
		err := await(ctx, fmt.Sprintf("sale %d is open", id), func() (_ bool, err error) {
			verdict, err = d.auditor().AuditSale(ctx, ident.Voucher(id))
			return !slices.ContainsFunc(verdict.Problems, func(p audit.Problem) bool { return p.Kind == "closed" }), err
		})
		if err != nil {
			return false, err
		}
		d.report.Audits++
		d.noteAlarms(verdict)
		atRest = atRest && verdict.Queued+verdict.Offered+verdict.Returning == 0
	}
	return atRest, nil
}

func (d *drill) auditor() audit.Auditor { return audit.Auditor{DB: d.db, Redis: d.redis} }

func (d *drill) noteAlarms(verdict audit.SaleReport) {
	for _, p := range verdict.Problems {
		d.journal.complain("the audit of sale %d says %s: %s %v", verdict.VoucherID, p.Kind, p.Detail, p.OrderIDs[:min(len(p.OrderIDs), 3)])
	}
}
