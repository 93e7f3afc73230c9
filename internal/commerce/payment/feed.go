package payment

import (
	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
)

func (p Payment) forFeed(state string) event.Details {
	return event.Details{
		State: state, Amount: &p.Amount, PaymentID: p.ID, Provider: p.Provider, Charge: p.Charge, Unwanted: p.Unwanted,
	}
}

func (p Payment) creationForFeed(of inventory.Reservation) []event.Change {
	return event.OfOrders(event.PaymentCreated, p.forFeed(open), []inventory.Reservation{of})
}

// announce puts in the feed how a payment has changed since it was read or last announced.
func announce(o *order.Locked, p *Payment) {
	if p.Disputed && !p.AnnouncedDisputed {
		o.Announce(event.PaymentDisputed, p.forFeed(p.State))
	}
	switch {
	case p.RefundRound != p.AnnouncedRound:
		o.Announce(event.PaymentRefundFailed, p.forFeed(p.State))
	case p.State == p.AnnouncedState:
	case p.State == closed:
		o.Announce(event.PaymentClosed, p.forFeed(closed))
	case p.State == paid:
		o.Announce(event.PaymentPaid, p.forFeed(paid))
	case p.State == refunded:
		o.Announce(event.PaymentRefunded, p.forFeed(refunded))
	default:
		// Money that pays for no order is owed back the moment that it arrives, but books must show both.
		if p.AnnouncedState == open || p.AnnouncedState == closed {
			o.Announce(event.PaymentPaid, p.forFeed(paid))
		}
		o.Announce(event.PaymentRefundStarted, p.forFeed(refunding))
	}
	p.AnnouncedState, p.AnnouncedRound, p.AnnouncedDisputed = p.State, p.RefundRound, p.Disputed
}
