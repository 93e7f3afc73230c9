package order

import (
	"context"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

// pendingChange is a Change in a batch.
type pendingChange struct {
	Change
	preview preview
	run     idempotency.Run
	// abandoned is closed once the request's deadline has passed.
	abandoned <-chan struct{}

	// err and returnedUnit are the result.
	err          error
	returnedUnit bool
}

func (p pendingChange) needsSale() bool { return p.MayEnd || p.preview.mayExpire() }

// commitChanges gives each change its result. One that spoils the transaction, such as by writing a row that MySQL
// rejects, fails alone.
func (c *Changer) commitChanges(ctx context.Context, changes []pendingChange) error {
	commit := func(changes []pendingChange) error {
		return mysqlx.InTx(ctx, c.db, func(tx *sqlx.Tx) error { return c.makeChanges(ctx, tx, changes) })
	}
	blamesChange := func(err error) bool { return mysqlx.RejectsRow(err) || errors.Is(err, idempotency.ErrKeyLost) }
	batch.Isolate(changes, commit, blamesChange, func(change *pendingChange, err error) {
		// Even a refusal does not stand, because it may rest on a neighbour's change that has not committed.
		change.err, change.returnedUnit = err, false
	})
	return nil
}

// makeChanges locks all the orders, decides each change in turn, and then writes their steps together.
func (c *Changer) makeChanges(ctx context.Context, tx *sqlx.Tx, changes []pendingChange) error {
	if err := c.guard.Check(ctx, tx); err != nil {
		return err
	}
	orders := slicex.Map(changes, func(p pendingChange) inventory.Reservation { return p.preview.Reservation })
	rows, err := lockRows(ctx, tx, orders, slices.ContainsFunc(changes, pendingChange.needsSale))
	if err != nil {
		return err
	}
	shared := newSharedTx(tx, rows)
	var runs []idempotency.Run
	for i := range changes {
		change := &changes[i]
		if err := shared.decide(ctx, change); err != nil {
			return err
		}
		if change.err == nil {
			runs = append(runs, change.run)
		}
	}
	if err := shared.writeSteps(ctx); err != nil {
		return err
	}
	if ids := shared.noLongerUnpaid(rows); len(ids) > 0 && c.OnNoLongerUnpaid != nil {
		if err := c.OnNoLongerUnpaid(ctx, tx, ids); err != nil {
			return err
		}
	}
	return idempotency.RecordChanges(ctx, tx, runs)
}

// sharedTx is the transaction of a batch, with the steps that are decided but not written yet.
type sharedTx struct {
	tx *sqlx.Tx
	// orders are in the states that the steps so far lead to.
	orders   map[ident.Order]*sharedOrder
	vouchers map[ident.Voucher]voucher.Voucher
	// rounds holds each order's first step, then each order's second step, and so on. Within a round, all the orders
	// that take the same step share its statements.
	rounds []map[plannedStep][]lockedRow
	// announced has, by the index of a round, the events that come before it.
	announced map[int][]event.Change
}

type sharedOrder struct {
	lockedRow
	stepCount int
}

// plannedStep is a step of the state machine or, if isNote is set, an event that leaves the state as it is.
type plannedStep struct {
	Step
	isNote bool
}

func newSharedTx(tx *sqlx.Tx, rows []lockedRow) *sharedTx {
	orders := make(map[ident.Order]*sharedOrder, len(rows))
	for _, row := range rows {
		orders[row.OrderID] = &sharedOrder{lockedRow: row}
	}
	return &sharedTx{
		tx: tx, orders: orders, vouchers: map[ident.Voucher]voucher.Voucher{}, announced: map[int][]event.Change{},
	}
}

// decide runs a change's work and sets its result. The error that it returns is the whole transaction's.
func (s *sharedTx) decide(ctx context.Context, change *pendingChange) error {
	change.returnedUnit = false
	order := s.orders[change.OrderID]
	if order == nil {
		change.err = ErrNotFound
		return nil
	}
	select {
	case <-change.abandoned:
		change.err = fault.ErrBusy
		return nil
	default:
	}
	heldUnit := order.State.HoldsUnit()
	if change.preview.mayExpire() && order.State == inventory.Unpaid {
		s.plan(order, plannedStep{Step: expiryStep})
	}
	locked := &Locked{
		lockedRow: order.lockedRow, TimeToPay: change.preview.TimeToPay,
		Reader: s.tx, vouchers: s.vouchers, mayEnd: change.MayEnd,
	}
	change.err = change.Work(ctx, locked)
	if mysqlx.IsDeadlock(change.err) {
		return change.err
	}
	if change.err == nil {
		s.announced[order.stepCount] = append(s.announced[order.stepCount], locked.announced...)
		for _, step := range locked.steps {
			s.plan(order, step)
		}
		// These run at once, because the next change may be to the same order and read what they write.
		for _, statement := range locked.statements {
			if _, err := s.tx.ExecContext(ctx, statement.text, statement.args...); err != nil {
				return err
			}
		}
	}
	change.returnedUnit = order.saleLocked && heldUnit && !order.State.HoldsUnit()
	return nil
}

func (s *sharedTx) plan(order *sharedOrder, step plannedStep) {
	if order.stepCount == len(s.rounds) {
		s.rounds = append(s.rounds, map[plannedStep][]lockedRow{})
	}
	round := s.rounds[order.stepCount]
	round[step] = append(round[step], order.lockedRow)
	order.stepCount++
	if !step.isNote {
		order.State = transitions[step.Event].to
	}
}

// noLongerUnpaid lists those of the orders, given as they were locked, that the steps take out of the unpaid state.
func (s *sharedTx) noLongerUnpaid(before []lockedRow) (ids []ident.Order) {
	for _, row := range before {
		if row.State == inventory.Unpaid && s.orders[row.OrderID].State != inventory.Unpaid {
			ids = append(ids, row.OrderID)
		}
	}
	return ids
}

func (s *sharedTx) writeSteps(ctx context.Context) (err error) {
	for i, round := range s.rounds {
		if err := event.Record(ctx, s.tx, s.announced[i]...); err != nil {
			return err
		}
		for step, rows := range round {
			if step.isNote {
				err = insertEvents(ctx, s.tx, step.Step, idsOfRows(rows))
			} else {
				err = apply(ctx, s.tx, step.Step, rows)
			}
			if err != nil {
				return err
			}
		}
	}
	return event.Record(ctx, s.tx, s.announced[len(s.rounds)]...)
}
