package order

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/ident"
)

// Locked is one order as a Work sees it. Its writes are held back until that Work has succeeded, so a refusal leaves
// nothing behind in the transaction that it shares with other changes.
type Locked struct {
	lockedRow
	TimeToPay
	// Reader reads inside the transaction. It shows neither the writes that are held back, nor the steps that earlier
	// changes in the batch have taken. State does include those steps.
	Reader sqlx.QueryerContext

	mayEnd bool
	// vouchers are those that the batch has read so far.
	vouchers   map[ident.Voucher]voucher.Voucher
	steps      []plannedStep
	statements []statement
	announced  []event.Change
}

type statement struct {
	text string
	args []any
}

// Apply moves the order along the state machine, or refuses the step.
func (o *Locked) Apply(step Step) error {
	if step.Event.EndsOrder() && !o.mayEnd {
		return fmt.Errorf("%s ends an order, so it needs Change.MayEnd", step.Event)
	}
	if err := step.Event.CheckAllowed(o.State); err != nil {
		return err
	}
	o.State = transitions[step.Event].to
	o.steps = append(o.steps, plannedStep{Step: step})
	return nil
}

// Note adds a line to the order's timeline, and leaves its state as it is.
func (o *Locked) Note(step Step) { o.steps = append(o.steps, plannedStep{Step: step, isNote: true}) }

// Write adds a statement on another package's table, which commits together with the order's steps.
func (o *Locked) Write(text string, args ...any) {
	o.statements = append(o.statements, statement{text, args})
}

// Announce adds an event about something that belongs to the order. In the feed it comes before this Work's steps.
func (o *Locked) Announce(kind event.Type, details event.Details) {
	o.announced = append(o.announced, event.OfOrders(kind, details, []inventory.Reservation{o.Reservation})...)
}

// Voucher reads what the order is for. If the voucher is gone, as it can be in a database from the course, the result
// is empty, and the order counts as free.
func (o *Locked) Voucher(ctx context.Context) (voucher.Voucher, error) {
	if known, isKnown := o.vouchers[o.VoucherID]; isKnown {
		return known, nil
	}
	read, err := voucher.ByID(ctx, o.Reader, []ident.Voucher{o.VoucherID})
	if err != nil {
		return voucher.Voucher{}, err
	}
	o.vouchers[o.VoucherID] = read[o.VoucherID]
	return read[o.VoucherID], nil
}
