package standin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Outcome is how a refund or a dispute stands. A dispute has Succeeded if the buyer has won it.
type Outcome string

// The outcomes.
const (
	Pending   Outcome = "pending"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
)

// Checkout is what the provider knows of one request for money. Amounts are in fen.
type Checkout struct {
	// PaymentID is Snapup's id. Charge is the provider's id of the money, once it is paid.
	PaymentID, Charge string
	// URL is what the buyer is given.
	URL   string
	Title string
	// Fields are those of the request that opened it, by the provider's names.
	Fields    map[string]string
	Amount    int64
	IsPaid    bool
	IsPayable bool
	// Refunded has gone back to the buyer and Refunding is on its way. Refunds counts failed ones too.
	Refunded, Refunding int64
	Refunds             int
	// Dispute is empty if there has been none.
	Dispute Outcome
}

// stage is how far the buyer has got with a checkout.
type stage uint8

const (
	unvisited stage = iota
	visited
	// paying means that the buyer has confirmed, and the money is on its way.
	paying
	paid
	declined
	closed
)

type checkout struct {
	paymentID, id, charge, url string
	title, currency            string
	fields                     map[string]string
	amount                     int64
	stage                      stage
	created, expires, paidAt   time.Time
	refunds                    []*refund
	dispute                    *dispute
}

type refund struct {
	of *checkout
	// number is the merchant's own for the refund. The provider makes one up for a refund from the dashboard.
	id, number, notifyURL string
	fields                map[string]string
	amount                int64
	outcome               Outcome
	created               time.Time
	// isStranded is set by StrandRefund.
	isStranded bool
}

type dispute struct {
	id      string
	outcome Outcome
	created time.Time
}

// ledger is the state that is the same for every provider.
type ledger struct {
	checkouts  []*checkout
	byRef      map[string]*checkout
	refunds    []*refund
	newRefunds Outcome
	// aged is the sum of the calls to Age.
	aged time.Duration
}

func (l *ledger) add(c *checkout) {
	c.created = time.Now()
	l.checkouts = append(l.checkouts, c)
	for _, ref := range []string{c.paymentID, c.id, c.charge, c.url} {
		if ref != "" {
			l.byRef[ref] = c
		}
	}
}

func (c *checkout) isPayable() bool { return c.stage <= visited && time.Now().Before(c.expires) }

// isClosed reports whether the checkout has been closed, or has expired unpaid.
func (c *checkout) isClosed() bool {
	return c.stage == closed || (c.stage <= visited && !c.isPayable())
}

func (c *checkout) refundedAs(outcome Outcome) (fen int64) {
	for _, r := range c.refunds {
		if r.outcome == outcome {
			fen += r.amount
		}
	}
	return fen
}

func (c *checkout) refundable() int64 {
	return c.amount - c.refundedAs(Succeeded) - c.refundedAs(Pending)
}

// isContested reports whether a dispute is open, or has taken the money back.
func (c *checkout) isContested() bool { return c.dispute != nil && c.dispute.outcome != Failed }

func (c *checkout) snapshot() Checkout {
	view := Checkout{
		PaymentID: c.paymentID, URL: c.url, Title: c.title, Fields: maps.Clone(c.fields), Amount: c.amount,
		IsPaid: c.stage == paid, IsPayable: c.isPayable(),
		Refunded: c.refundedAs(Succeeded), Refunding: c.refundedAs(Pending), Refunds: len(c.refunds),
	}
	if view.IsPaid {
		view.Charge = c.charge
	}
	if c.dispute != nil {
		view.Dispute = c.dispute.outcome
	}
	return view
}

// Checkouts lists every checkout that the provider has heard of, oldest first. Alipay hears of one only when the buyer
// opens its URL.
func (s *Server) Checkouts() []Checkout {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]Checkout, len(s.checkouts))
	for i, c := range s.checkouts {
		all[i] = c.snapshot()
	}
	return all
}

// Checkout returns one checkout. Given a URL, it works even if the provider has not heard of that yet.
func (s *Server) Checkout(ref string) (view Checkout, err error) {
	err = s.change(ref, func(c *checkout) error {
		view = c.snapshot()
		return nil
	})
	return view, err
}

// ErrUnknown means that a ref names no checkout of this provider.
var ErrUnknown = errors.New("the provider knows no such checkout")

// linkReader is a protocol whose checkouts are made by the merchant alone, as signed links.
type linkReader interface {
	readLink(link string) (*checkout, error)
}

// change runs a function on the checkout that ref names, with the Server locked.
func (s *Server) change(ref string, apply func(*checkout) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.byRef[ref]; c != nil {
		return apply(c)
	}
	if reader, reads := s.protocol.(linkReader); reads && strings.HasPrefix(ref, s.URL+"/") {
		c, err := reader.readLink(ref)
		if err != nil {
			return err
		}
		return apply(c)
	}
	for _, c := range slices.Backward(s.checkouts) {
		if c.id != "" && strings.Contains(ref, c.id) {
			return apply(c)
		}
	}
	return fmt.Errorf("%w: %s", ErrUnknown, ref)
}

// Age moves all that has happened so far into the past, as if that much time had gone by. Checkouts expire, Stripe
// forgets idempotency keys after a day, and after two days every charge is in a daily bill. Nothing is notified.
func (s *Server) Age(by time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aged += by
	for _, c := range s.checkouts {
		c.created, c.expires, c.paidAt = c.created.Add(-by), c.expires.Add(-by), c.paidAt.Add(-by)
		if c.dispute != nil {
			c.dispute.created = c.dispute.created.Add(-by)
		}
	}
	for _, r := range s.refunds {
		r.created = r.created.Add(-by)
	}
}
