package standin

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// BeginRefundsAs sets how every new refund stands when it is made. At first that is Succeeded.
func (s *Server) BeginRefundsAs(outcome Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newRefunds = outcome
}

// RefundFromDashboard is the merchant's staff giving money back at the provider. 0 means all that is left.
func (s *Server) RefundFromDashboard(ref string, fen int64) error {
	return s.change(ref, func(c *checkout) error {
		if fen == 0 {
			fen = c.refundable()
		}
		if c.stage != paid || c.isContested() || fen <= 0 || fen > c.refundable() {
			return fmt.Errorf("%d fen of %s cannot be refunded", fen, ref)
		}
		s.addRefund(&refund{of: c, amount: fen})
		return nil
	})
}

// EndRefund gives a checkout's newest refund its result. The refund must be pending, unless
// Traits.RefundsFailAfterSuccess is set.
func (s *Server) EndRefund(ref string, outcome Outcome) error {
	return s.change(ref, func(c *checkout) error {
		if len(c.refunds) == 0 {
			return errors.New("the checkout has no refund")
		}
		r := c.refunds[len(c.refunds)-1]
		if r.outcome == Failed || (r.outcome == Succeeded && !s.RefundsFailAfterSuccess) {
			return fmt.Errorf("the refund has already %s", r.outcome)
		}
		r.outcome = outcome
		s.notify(event{kind: refundEnded, checkout: c, refund: r})
		return nil
	})
}

// StrandRefund is the buyer's bank turning down a checkout's newest refund, which must be pending. WeChat Pay then calls
// it ABNORMAL and keeps the money, until EndRefund stands for staff redirecting it.
func (s *Server) StrandRefund(ref string) error {
	return s.change(ref, func(c *checkout) error {
		if len(c.refunds) == 0 || c.refunds[len(c.refunds)-1].outcome != Pending {
			return errors.New("the checkout has no pending refund")
		}
		r := c.refunds[len(c.refunds)-1]
		r.isStranded = true
		s.notify(event{kind: refundEnded, checkout: c, refund: r})
		return nil
	})
}

func (s *Server) addRefund(r *refund) {
	r.id, r.outcome, r.created = fmt.Sprintf("5030%025d", len(s.refunds)+1), s.newRefunds, time.Now()
	r.number = cmp.Or(r.number, r.id)
	r.of.refunds, s.refunds = append(r.of.refunds, r), append(s.refunds, r)
	s.notify(event{kind: refundMade, checkout: r.of, refund: r})
}
