// Package drill injects faults into a private stack of real processes while a crowd buys from it, and then checks every
// answer against MySQL, and every charge against the books of the payment providers' stand-ins.
package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"snapup/internal/account"
	"snapup/internal/dev/localstack"
	"snapup/internal/platform/loop"
)

type drill struct {
	stack
	opts      Options
	random    *rand.Rand
	answerLog *answerLog
	crowd     *crowd
	report    Report
	progress  io.Writer
	// interrupted reports whether the user has asked the drill to stop.
	interrupted func() bool
	// snapshot is Redis's data at some earlier time.
	snapshot []byte
	// stagedBuyers counts the buyers that faults have sent in themselves.
	stagedBuyers int64
}

// Run carries out a drill on the api and order-worker programs in programDir, or else on PATH. It removes the SNAPUP_
// variables from this process. An error means that no drill took place; a bad result is in the report. When ctx ends,
// Run finishes the current fault and reports on the faults so far.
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
	d := &drill{opts: opts, random: rand.New(rand.NewPCG(seed, 0)), answerLog: newAnswerLog(), progress: progress}
	d.report.Seed = seed
	d.interrupted = func() bool { return ctx.Err() != nil }
	fmt.Fprintf(progress, "seed %d; logs and data in %s\n", seed, dir)
	err = d.start(ctx, dir, programDir)
	if err == nil {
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
	sessions, err := account.OpenSessions(ctx, d.redis, d.db)
	if err != nil {
		return err
	}
	d.crowd = &crowd{client: newClient(&d.stack, sessions, d.answerLog), providers: d.providers, seed: d.report.Seed}
	defer d.crowd.http.CloseIdleConnections()
	opening, cancel := context.WithTimeout(ctx, stuckAfter)
	defer cancel()
	if err := d.crowd.openShop(opening, &d.stack); err != nil {
		return err
	}
	buying, stopBuying := context.WithCancel(ctx)
	defer stopBuying()
	d.crowd.start(buying, d.opts)
	feed := &feedReader{crowd: d.crowd, history: newFeedHistory()}
	following, stopFollowing := context.WithCancel(ctx)
	var reader sync.WaitGroup
	reader.Go(func() { feed.follow(following) })
	stuck := d.injectAll(ctx, faults)
	if stuck != nil {
		stopBuying()
	}
	defer time.AfterFunc(stuckAfter, stopBuying).Stop()
	d.crowd.stop()
	if stuck == nil {
		stuck = d.awaitMoneyAtRest(ctx)
	}
	if stuck == nil {
		stuck = d.awaitIdleAndAudit(ctx)
	}
	stopFollowing()
	reader.Wait()
	if stuck != nil {
		d.answerLog.reportProblem("%v", stuck)
	}
	if len(d.report.Faults) == 0 {
		return stuck
	}
	found, verdict, err := d.judge(ctx)
	if err == nil && stuck == nil {
		err = d.judgeFeed(ctx, feed, found)
	}
	if err != nil {
		return errors.Join(stuck, err)
	}
	d.report.conclude(found, verdict, d.answerLog, since(began))
	return nil
}

// current returns the report of the fault that is being injected.
func (d *drill) current() *Fault { return &d.report.Faults[len(d.report.Faults)-1] }

// injectAll injects the faults in order, and stops at the first one that the stack does not recover from.
func (d *drill) injectAll(ctx context.Context, faults []kind) error {
	for i, fault := range faults {
		if err := d.awaitWins(ctx, d.answerLog.wins()+1); err != nil {
			return err
		}
		d.answerLog.locked(func() { d.answerLog.fault = int32(i) })
		d.report.Faults = append(d.report.Faults, Fault{Kind: fault.name})
		loop.Sleep(ctx, d.randomPause())
		err := fault.inject(d, ctx)
		if err == nil {
			err = d.awaitRecovery(ctx)
		}
		err = cmp.Or(d.checkRunning(), err)
		if err != nil {
			return fmt.Errorf("%s: %w", fault.name, err)
		}
		fmt.Fprintf(d.progress, "%d/%d %s: recovered in %s; %d orders so far\n",
			i+1, len(faults), fault.name, d.current().Recovery, d.answerLog.wins())
		d.report.Interrupted = d.interrupted()
		if d.report.Interrupted {
			return nil
		}
	}
	return d.awaitWins(ctx, d.opts.Orders)
}

func (d *drill) awaitWins(ctx context.Context, wanted int) (err error) {
	for before := d.answerLog.wins(); before < wanted && err == nil; before = d.answerLog.wins() {
		err = await(ctx, "the crowd gets orders", func() (bool, error) { return d.answerLog.wins() > before, nil })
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
