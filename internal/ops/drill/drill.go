// Package drill breaks a private stack of real processes under a crowd, and checks every answer against MySQL.
package drill

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/dev/localstack"
	"snapup/internal/platform/loop"
)

const (
	maxFaults = 10_000
	maxOrders = 10_000_000
	minRate   = 20
	maxRate   = 10_000
	maxOutage = 15 * time.Minute
)

// Options are the flags of a drill.
type Options struct {
	Seed   uint64        `help:"Decides the order and timing of the faults, and what each buyer does. Default: a random one, which is printed."`
	Faults int           `help:"Faults to inject. Default: one of each kind."`
	Kinds  []string      `help:"Only these kinds of fault; --list names them. Default: all." placeholder:"KIND"`
	Orders int           `help:"Go on selling until at least this many orders are acknowledged."`
	Rate   int           `help:"New buyers a second." default:"400"`
	Outage time.Duration `help:"How long MySQL stays down in mysql-outage." default:"10s"`
	Keep   bool          `help:"Keep the folder with the logs and data. It is always kept after a bad result."`
}

// Validate implements kong's check of flags.
func (o Options) Validate() error {
	switch {
	case o.Faults < 0 || o.Faults > maxFaults:
		return fmt.Errorf("--faults must be from 1 to %d, not %d", maxFaults, o.Faults)
	case o.Orders < 0 || o.Orders > maxOrders:
		return fmt.Errorf("--orders must be from 0 to %d, not %d", maxOrders, o.Orders)
	case o.Rate < minRate || o.Rate > maxRate:
		return fmt.Errorf("--rate must be from %d to %d, not %d", minRate, maxRate, o.Rate)
	case o.Outage < 0 || o.Outage > maxOutage:
		return fmt.Errorf("--outage must be from 0s to %s, not %s", maxOutage, o.Outage)
	}
	_, err := chooseKinds(o.Kinds)
	return err
}

type drill struct {
	stack
	opts     Options
	random   *rand.Rand
	journal  *journal
	crowd    *crowd
	report   Report
	progress io.Writer
	// interrupted is set once no further fault is wanted.
	interrupted func() bool
	// snapshot is Redis's data at some earlier time.
	snapshot []byte
}

// Run drills the api and order-worker in programDir, or else on PATH. It removes the SNAPUP_ variables
// from this process. An error means that no drill took place; a bad result is in the report.
// When ctx ends, it finishes the fault in hand and reports on those so far.
func Run(ctx context.Context, opts Options, programDir string, progress io.Writer) (report Report, err error) {
	chosen, err := chooseKinds(opts.Kinds)
	if err != nil {
		return report, err
	}
	localstack.ForgetSettings()
	dir, err := os.MkdirTemp("", "snapup-drill-")
	if err != nil {
		return report, err
	}
	seed := cmp.Or(opts.Seed, 1+rand.Uint64N(1_000_000))
	d := &drill{opts: opts, random: rand.New(rand.NewPCG(seed, 0)), journal: newJournal(), progress: progress}
	d.report.Seed, d.interrupted = seed, func() bool { return ctx.Err() != nil }
	fmt.Fprintf(progress, "seed %d; logs and data in %s\n", seed, dir)
	if err = d.start(ctx, dir, programDir); err == nil {
		err = d.run(context.WithoutCancel(ctx), schedule(d.random, chosen, cmp.Or(opts.Faults, len(chosen))))
	}
	d.close()
	if opts.Keep || len(d.report.Problems)+len(d.report.Slow) > 0 {
		d.report.Dir = dir
		return d.report, err
	}
	return d.report, errors.Join(err, os.RemoveAll(dir))
}

func (d *drill) run(ctx context.Context, faults []kind) error {
	began := time.Now()
	d.crowd = &crowd{client: newClient(&d.stack, d.journal), seed: d.report.Seed}
	defer d.crowd.http.CloseIdleConnections()
	opening, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := d.crowd.openShop(opening, &d.stack); err != nil {
		return err
	}
	buying, sendHome := context.WithCancel(ctx)
	defer sendHome()
	d.crowd.start(buying, d.opts)
	stuck := d.injectAll(ctx, faults)
	if stuck != nil {
		sendHome()
	}
	defer time.AfterFunc(patience, sendHome).Stop()
	if d.crowd.stop(); stuck == nil {
		stuck = d.comeToRest(ctx)
	}
	if stuck != nil {
		d.journal.complain("%v", stuck)
	}
	if len(d.report.Faults) == 0 {
		return stuck
	}
	found, err := d.gather(ctx)
	if err != nil {
		return errors.Join(stuck, err)
	}
	d.report.conclude(found, check(found), d.journal, since(began))
	return nil
}

// current is the fault in hand.
func (d *drill) current() *Fault { return &d.report.Faults[len(d.report.Faults)-1] }

// injectAll stops at the first fault that the stack does not come back from.
func (d *drill) injectAll(ctx context.Context, faults []kind) error {
	for i, fault := range faults {
		if err := d.awaitWins(ctx, d.journal.wins()+1); err != nil {
			return err
		}
		d.journal.locked(func() { d.journal.fault = int32(i) })
		d.report.Faults = append(d.report.Faults, Fault{Kind: fault.name})
		loop.Sleep(ctx, d.moment())
		err := fault.inject(d, ctx)
		if err == nil {
			err = d.recover(ctx)
		}
		if err = cmp.Or(d.checkRunning(), err); err != nil {
			return fmt.Errorf("%s: %w", fault.name, err)
		}
		fmt.Fprintf(d.progress, "%d/%d %s: recovered in %s; %d orders so far\n", i+1, len(faults), fault.name, d.current().Recovery, d.journal.wins())
		if d.report.Interrupted = d.interrupted(); d.report.Interrupted {
			return nil
		}
	}
	return d.awaitWins(ctx, d.opts.Orders)
}

func (d *drill) awaitWins(ctx context.Context, wanted int) (err error) {
	for before := d.journal.wins(); before < wanted && err == nil; before = d.journal.wins() {
		err = await(ctx, "the crowd gets orders", func() (bool, error) { return d.journal.wins() > before, nil })
		if d.interrupted() {
			d.report.Interrupted = true
			break
		}
	}
	return err
}

func (d *drill) checkRunning() error {
	for _, process := range slices.Concat(d.apis, d.workers) {
		if !process.Running() {
			return fmt.Errorf("a program is not running; %s ends with:\n%s", process.LogPath(), process.LogTail())
		}
	}
	return nil
}

// comeToRest waits until every order is stored, every unpaid one has lapsed and every unit is back, then audits all sales.
func (d *drill) comeToRest(ctx context.Context) error {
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
	for _, verdict := range final.Sales {
		d.noteAlarms(verdict)
	}
	d.report.Audits += len(final.Sales)
	if len(final.Gaps) > 0 || final.DeadLetters > 0 {
		d.journal.complain("the audit warns of %d double failures and %d dead letters", len(final.Gaps), final.DeadLetters)
	}
	return err
}

// gather reads every order from MySQL, and each sale's stock as a shopper sees it.
func (d *drill) gather(ctx context.Context) (evidence, error) {
	found := evidence{faults: len(d.report.Faults), answers: d.journal.answers, sales: d.journal.sales}
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for id, facts := range found.sales {
		var live struct{ Stock int64 }
		r, err := d.crowd.demand(asking, d.crowd.staff, fmt.Sprintf("GET /voucher/seckill/%d", id), nil)
		if err = cmp.Or(err, json.Unmarshal(r.Data, &live)); err != nil {
			return found, err
		}
		facts.left = live.Stock
		found.sales[id] = facts
	}
	rows, err := d.db.QueryContext(ctx, `SELECT id, voucher_id, user_id, status FROM tb_voucher_order`)
	if err != nil {
		return found, err
	}
	defer rows.Close()
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.id, &r.sale, &r.user, &r.state); err != nil {
			return found, err
		}
		found.rows = append(found.rows, r)
	}
	return found, rows.Err()
}
