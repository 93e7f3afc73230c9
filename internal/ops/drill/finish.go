package drill

import (
	"context"
	"slices"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const recountAfter = 2 * time.Second

// awaitIdleAndAudit waits until every order is stored, every order with a deadline is paid or ended, and every freed
// unit is back on sale. It then audits all sales.
func (d *drill) awaitIdleAndAudit(ctx context.Context) error {
	err := await(ctx, "all orders and units come to rest", func() (bool, error) {
		var lapsing int
		err := d.db.GetContext(ctx, &lapsing, `
			SELECT COUNT(*) FROM tb_seckill_voucher s JOIN tb_voucher_order o ON o.voucher_id = s.voucher_id
			WHERE s.pay_within_seconds > 0 AND o.status = ?`, inventory.Unpaid)
		if err != nil || lapsing > 0 {
			loop.Sleep(ctx, pollPause)
			return false, err
		}
		return d.auditSales(ctx, inRedis)
	})
	if err != nil {
		return err
	}
	final, err := d.auditor().Run(ctx, 0)
	for _, saleReport := range final.Sales {
		d.reportAuditProblems(saleReport)
	}
	d.report.Audits += len(final.Sales)
	if created := len(d.answerLog.sales); len(final.Sales) > created {
		d.answerLog.reportProblem("%d requests to create a sale have made %d sales", created, len(final.Sales))
	}
	if len(final.Gaps) > 0 || final.DeadLetters > 0 {
		d.answerLog.reportProblem("the audit warns of %d double failures and %d dead letters",
			len(final.Gaps), final.DeadLetters)
	}
	return err
}

// judge checks the answers against the stores. Shoppers see a sale up to half a second late, as when it has just been
// finished and has given up its offers, so units that do not add up are counted a second time.
func (d *drill) judge(ctx context.Context) (observations, findings, error) {
	found, err := d.collectObservations(ctx)
	verdict := check(found)
	if err == nil && slices.ContainsFunc(verdict.tallies, func(t Tally) bool { return t.Stranded+t.Oversold > 0 }) {
		loop.Sleep(ctx, recountAfter)
		found, err = d.collectObservations(ctx)
		verdict = check(found)
	}
	return found, verdict, err
}

// judgeFeed reads the rest of the feed, and checks it against the stores.
func (d *drill) judgeFeed(ctx context.Context, feed *feedReader, found observations) error {
	ctx, cancel := context.WithTimeout(ctx, stuckAfter)
	defer cancel()
	if err := feed.catchUp(ctx); err != nil {
		return err
	}
	d.report.Events = int64(feed.history.last)
	d.report.Problems = feed.history.compare(found)
	return nil
}

// collectObservations reads every order from MySQL, every charge from the providers, and each sale's stock as a shopper
// sees it.
func (d *drill) collectObservations(ctx context.Context) (observations, error) {
	found := observations{faults: len(d.report.Faults), answers: d.answerLog.answers, sales: d.answerLog.sales}
	asking, cancel := context.WithTimeout(ctx, stuckAfter)
	defer cancel()
	for id, facts := range found.sales {
		left, err := d.crowd.unitsLeft(asking, id)
		if err != nil {
			return found, err
		}
		facts.left = left
		found.sales[id] = facts
	}
	err := d.readStores(ctx, &found)
	return found, err
}

// readStores fills in the charges, and the orders of some sales or, if none is named, of all.
func (d *drill) readStores(ctx context.Context, found *observations, sales ...ident.Voucher) (err error) {
	found.charges, err = d.collectCharges(ctx)
	if err != nil {
		return err
	}
	query := `SELECT id, voucher_id, user_id, COALESCE(unit, 0), status FROM tb_voucher_order`
	if len(sales) > 0 {
		query += ` WHERE voucher_id IN ` + mysqlx.List(sales)
	}
	rows, err := d.db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var r orderRow
		if err := rows.Scan(&r.id, &r.sale, &r.user, &r.unit, &r.state); err != nil {
			return err
		}
		found.rows = append(found.rows, r)
	}
	return rows.Err()
}
