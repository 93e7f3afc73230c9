package payment

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
)

// maxReferenceListBytes is the width of its column, which has room for more than the 50 refunds that WeChat Pay allows.
const maxReferenceListBytes = 4096

// The reasons in an order's timeline for a refund that Snapup did not begin.
const (
	reasonDisputed   = "disputed"
	reasonAtProvider = "at_provider"
)

// takesAllOf reports whether all of the money has gone back, is on its way back, or may be taken back.
func (st Standing) takesAllOf(p Payment) bool {
	return st.IsDisputed || st.Returned+st.Returning >= p.Amount
}

// isKnownTo reports whether a payment's row says all that the provider does.
func (st Standing) isKnownTo(p Payment) bool {
	return st.IsDisputed == p.Disputed && min(st.Returned, p.Amount) == p.Returned &&
		(p.State != paid || !st.takesAllOf(p))
}

// awaitsOwnRefund reports whether it is up to Snapup to give the money back now.
func (p Payment) awaitsOwnRefund() bool {
	return p.State == refunding && !p.BegunOutside && !p.Disputed
}

func (p *Payment) addReferences(references ...string) {
	for _, reference := range references {
		if !slices.Contains(p.References(), reference) && len(p.ReferenceList)+len(reference) < maxReferenceListBytes {
			p.ReferenceList = strings.TrimSpace(p.ReferenceList + " " + reference)
		}
	}
}

// recheck notes that something has happened to a payment at its provider, and asks what. If the asking fails, Run
// takes over.
func (s *Service) recheck(ctx context.Context, provider Provider, known Payment, references ...string) error {
	err := s.changePayment(ctx, order.Change{}, known, func(_ context.Context, o *order.Locked, p *Payment) error {
		p.addReferences(references...)
		if p.isCharged() {
			save(o, p, firstPause)
		} else {
			save(o, p, askAsPlanned)
		}
		known = *p
		return nil
	})
	switch {
	case err != nil:
		return err
	case known.isCharged():
		return s.askStanding(ctx, provider, known, Refund{})
	}
	return s.lookUp(ctx, provider, known)
}

// followCharge makes the refund that is owed, or else asks what has become of the money.
func (s *Service) followCharge(ctx context.Context, provider Provider, p Payment) error {
	if !p.awaitsOwnRefund() {
		return s.askStanding(ctx, provider, p, Refund{})
	}
	outcome, err := provider.Refund(ctx, p)
	switch err := s.observed(provider, err); {
	case err != nil:
		return err
	case outcome.Progress == pending && outcome.Cause != "":
		return fmt.Errorf("the refund of charge %s is held up: %s", p.Charge, outcome.Cause)
	case outcome.Progress == pending:
		return nil
	case outcome.Progress == failed:
		// The cause may be a dispute, or a refund in the provider's dashboard. The code must then stay stopped.
		return s.askStanding(ctx, provider, p, outcome)
	}
	return s.changePayment(ctx, order.Change{MayEnd: true}, p, func(_ context.Context, o *order.Locked, p *Payment) error {
		if p.State != refunding {
			return nil // Another API has recorded it.
		}
		return endRefund(o, p)
	})
}

// askStanding records what the provider says of a charge, unless the payment has changed or been asked about since it
// was read. own is the result of Snapup's own refund, if that has just been asked for.
func (s *Service) askStanding(ctx context.Context, provider Provider, asked Payment, own Refund) error {
	standing, err := provider.Standing(ctx, asked)
	if err := s.observed(provider, err); err != nil {
		return err
	}
	if own.Progress == failed || (asked.State == refunded && !standing.takesAllOf(asked)) {
		s.log.Error().Str("charge", asked.Charge).Int64("order", int64(asked.OrderID)).Str("cause", own.Cause).
			Msg("the provider could not refund a payment; look it up in their dashboard")
	}
	change := order.Change{MayEnd: standing.Returned >= asked.Amount}
	return s.changePayment(ctx, change, asked, func(ctx context.Context, o *order.Locked, p *Payment) error {
		if p.Version != asked.Version {
			return nil
		}
		return takeStanding(ctx, o, p, standing, own)
	})
}

// takeStanding makes a charged payment and its order agree with the provider.
func takeStanding(ctx context.Context, o *order.Locked, p *Payment, st Standing, own Refund) error {
	isGone, isGoing := st.Returned >= p.Amount, st.takesAllOf(*p)
	askIn := noteChanges(o, p, st)
	if p.State == paid && isGoing {
		askIn = firstPause
		if err := beginOutside(o, p); err != nil {
			return err
		}
	}
	switch {
	case p.State == refunding && isGone:
		return endRefund(o, p)
	case p.Disputed:
		askIn = askDaily
	case p.State == refunding && isGoing:
		p.BegunOutside = p.BegunOutside || own.Progress == failed
	case p.State == refunding && (p.BegunOutside || own.Progress == failed):
		return failRefund(ctx, o, p, own.Cause)
	case p.State == refunded && !isGoing && o.State == inventory.Redeemed && !p.Unwanted:
		return failRefund(ctx, o, p, "")
	case p.State == refunded && !isGoing:
		// A bank can turn a refund down days after it seemed to succeed. The order's unit is gone by then, so the order
		// stays refunded, and the money is owed like any other that pays for no order.
		p.State, p.Unwanted, p.BegunOutside, askIn = refunding, true, false, askNow
	case p.State == refunded:
		askIn = askNever
	case p.State == paid && o.State == inventory.Paid:
		askIn = askDaily
	case p.State == paid:
		askIn = askNever
	}
	save(o, p, askIn)
	return nil
}

// noteChanges copies a standing into a payment, and puts a dispute or a partial refund in the order's timeline.
// It returns when to ask again if nothing else follows from it.
func noteChanges(o *order.Locked, p *Payment, st Standing) (askIn time.Duration) {
	askIn = askAsPlanned
	switch {
	case st.IsDisputed && !p.Disputed:
		o.Note(order.Step{Event: eventDisputed, By: order.Provider})
	case !st.IsDisputed && p.Disputed:
		o.Note(order.Step{Event: eventDisputeEnded, By: order.Provider})
		askIn = askNow
	}
	if st.Returned > p.Returned && st.Returned < p.Amount {
		o.Note(order.Step{Event: eventReturned, By: order.Provider, Reason: yuan(st.Returned - p.Returned)})
	}
	p.Disputed = st.IsDisputed
	// A provider may still show a refund as on its way, just after it has said that it was made.
	if p.State != refunded || !st.takesAllOf(*p) {
		p.Returned = min(st.Returned, p.Amount)
	}
	return askIn
}

// beginOutside stops the code of an order whose money is leaving. An order that has been redeemed stays so.
func beginOutside(o *order.Locked, p *Payment) error {
	p.State, p.BegunOutside = refunding, true
	announce(o, p)
	if o.State != inventory.Paid {
		return nil
	}
	step := order.Step{Event: order.EventRefundStarted, By: order.Provider, Reason: reasonAtProvider}
	if p.Disputed {
		step.Reason = reasonDisputed
	}
	return o.Apply(step)
}
