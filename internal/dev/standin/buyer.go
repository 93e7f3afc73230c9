package standin

import (
	"errors"
	"fmt"
	"time"
)

// ErrNotPayable means that the checkout has been paid or closed, or has expired.
var ErrNotPayable = errors.New("the checkout can no longer be paid")

// Visit is the buyer opening a checkout and going no further.
func (s *Server) Visit(ref string) error {
	return s.change(ref, func(c *checkout) error {
		if !c.isPayable() {
			return ErrNotPayable
		}
		c.stage = visited
		return nil
	})
}

// BeginPaying is the buyer confirming a payment whose money takes time. Pay or Decline ends it.
func (s *Server) BeginPaying(ref string) error {
	return s.change(ref, func(c *checkout) error {
		if !c.isPayable() {
			return ErrNotPayable
		}
		c.stage = paying
		s.notify(event{kind: paymentBegun, checkout: c})
		return nil
	})
}

// Pay is the buyer paying. The notification follows as SetDelivery says.
func (s *Server) Pay(ref string) error { return s.change(ref, s.pay) }

// PayAmount is Pay with a provider that takes, and reports, another amount than it was asked to.
func (s *Server) PayAmount(ref string, fen int64) error {
	return s.change(ref, func(c *checkout) error {
		if c.isPayable() {
			c.amount = fen
		}
		return s.pay(c)
	})
}

func (s *Server) pay(c *checkout) error {
	kind := paymentMade
	if c.stage == paying {
		kind = paymentArrived
	} else if !c.isPayable() {
		return ErrNotPayable
	}
	c.stage, c.paidAt = paid, time.Now()
	s.notify(event{kind: kind, checkout: c})
	return nil
}

// Decline ends a payment that BeginPaying began, with no money.
func (s *Server) Decline(ref string) error {
	return s.change(ref, func(c *checkout) error {
		if c.stage != paying {
			return errors.New("no payment is under way")
		}
		c.stage = declined
		s.notify(event{kind: paymentDeclined, checkout: c})
		return nil
	})
}

// Expire is the time to pay running out at the provider.
func (s *Server) Expire(ref string) error {
	return s.change(ref, func(c *checkout) error {
		if !c.isPayable() {
			return ErrNotPayable
		}
		c.expires = time.Now().Add(-time.Second)
		s.notify(event{kind: checkoutClosed, checkout: c})
		return nil
	})
}

// Dispute is the buyer's bank questioning a charge. See Traits.HasDisputes.
func (s *Server) Dispute(ref string) error {
	return s.change(ref, func(c *checkout) error {
		if !s.HasDisputes || c.stage != paid || c.dispute != nil {
			return errors.New("the checkout cannot be disputed")
		}
		c.dispute = &dispute{id: "du_" + c.id, outcome: Pending, created: time.Now()}
		s.notify(event{kind: disputeOpened, checkout: c})
		return nil
	})
}

// EndDispute decides a dispute. If the merchant loses, the buyer has the money back.
func (s *Server) EndDispute(ref string, merchantWins bool) error {
	return s.change(ref, func(c *checkout) error {
		if c.dispute == nil || c.dispute.outcome != Pending {
			return fmt.Errorf("%s has no open dispute", ref)
		}
		c.dispute.outcome = Succeeded
		if merchantWins {
			c.dispute.outcome = Failed
		}
		s.notify(event{kind: disputeClosed, checkout: c})
		return nil
	})
}
