package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
)

// recordReceipt records what a provider reports of a checkout. Money that the order cannot take is marked to be given
// back. A report that comes twice, late or out of order changes nothing more.
func (s *Service) recordReceipt(ctx context.Context, known Payment, r Receipt) error {
	if r.Progress == pending {
		return nil
	}
	return s.changePayment(ctx, order.Change{}, known, func(ctx context.Context, o *order.Locked, p *Payment) error {
		return takeReceipt(ctx, o, p, r, false)
	})
}

// takeReceipt is recordReceipt under the order's lock. With wasReturned, the order does not take the money.
func takeReceipt(ctx context.Context, o *order.Locked, p *Payment, r Receipt, wasReturned bool) error {
	switch {
	case p.Session != r.Session:
		return errNotFound
	case p.isCharged():
		return nil
	case r.Progress == failed:
		p.State = closed
		return letOrderExpire(ctx, o, p, askNever)
	}
	p.Charge, p.PaidAt = r.Charge, nullIfZero(cmp.Or(r.PaidAt, time.Now()))
	step := order.Step{Event: eventUnwanted, By: order.Provider}
	switch {
	case r.Amount != p.Amount || r.Currency != currency:
		step.Reason = fmt.Sprintf("%d %s arrived, not %d %s", r.Amount, r.Currency, p.Amount, currency)
	case o.State != inventory.Unpaid:
		step.Reason = "the order was " + o.State.String()
	case wasReturned:
		step.Reason = "it had been given back before the restore"
	default:
		p.State, p.KeepsOrder = paid, false
		askIn := askDaily
		if p.ReferenceList != "" { // The news of a refund or a dispute has overtaken that of the payment.
			askIn = askNow
		}
		save(o, p, askIn)
		return o.Apply(order.Step{Event: order.EventPaid, By: order.Provider, Reason: p.Provider})
	}
	p.State, p.Unwanted, p.Amount = refunding, true, r.Amount
	o.Note(step)
	return letOrderExpire(ctx, o, p, askNow)
}

// letOrderExpire saves a payment that will not pay for its order in time. The order may then expire, unless another of
// its checkouts has yet to be asked about.
func letOrderExpire(ctx context.Context, o *order.Locked, p *Payment, askIn time.Duration) error {
	keptOrder := p.KeepsOrder
	p.KeepsOrder = false
	save(o, p, askIn)
	if !keptOrder {
		return nil
	}
	var isKeptByAnother bool
	err := sqlx.GetContext(ctx, o.Reader, &isKeptByAnother,
		`SELECT EXISTS (SELECT 1 FROM tb_payment WHERE order_id = ? AND id <> ? AND keeps_order)`, p.OrderID, p.ID)
	if !isKeptByAnother {
		o.LeaveCheckout()
	}
	return err
}
