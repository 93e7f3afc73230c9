package payment

import (
	"context"
	"errors"
	"net/http"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
)

// Demo is the provider of `snapup dev`. Its checkout is a page of the storefront, and no money moves.
type Demo struct{}

// Name implements Provider.
func (Demo) Name() string { return "demo" }

// Offers implements Provider.
func (Demo) Offers() []Offer { return []Offer{{Method: DemoMethod, MinAmount: 1}} }

// CheckCredentials implements Provider. The demo has none.
func (Demo) CheckCredentials(context.Context) error { return nil }

// Open implements Provider.
func (Demo) Open(_ context.Context, c Checkout) (Opened, error) {
	return Opened{
		Session: c.PaymentID, Target: "/#/checkout/" + c.PaymentID, ExpiresAt: c.ExpiresAt, ReuseUntil: c.ExpiresAt,
	}, nil
}

// LookUp implements Provider. A demo payment is recorded the moment it is made, so there is never any news.
func (Demo) LookUp(_ context.Context, p Payment) (Receipt, error) {
	return Receipt{PaymentID: p.ID, Session: p.Session}, nil
}

// Close implements Provider.
func (Demo) Close(_ context.Context, p Payment) (Receipt, error) {
	return Receipt{PaymentID: p.ID, Session: p.Session, Progress: failed}, nil
}

// Refund implements Provider.
func (Demo) Refund(context.Context, Payment) (Refund, error) { return Refund{Progress: succeeded}, nil }

// Standing implements Provider. The demo has no dashboard, so only Snapup changes a payment.
func (Demo) Standing(_ context.Context, p Payment) (Standing, error) {
	return Standing{Returned: p.Returned}, nil
}

// ReadNotification implements Provider. The demo sends none.
func (Demo) ReadNotification(context.Context, http.Header, []byte) (Notification, error) {
	return Notification{}, errNotFound
}

// Records implements Provider. The demo keeps none.
func (Demo) Records(_ context.Context, from, _ time.Time) (Records, error) {
	return Records{Until: from}, nil
}

// Bill is what the demo checkout shows.
type Bill struct {
	OrderID ident.Order `json:"orderId,string"`
	Title   string      `json:"title"`
	Amount  int64       `json:"amount"`
}

// DemoBill reads one of a buyer's demo checkouts.
func (s *Service) DemoBill(ctx context.Context, userID ident.User, paymentID string) (Bill, error) {
	p, err := s.findAt(ctx, Demo{}.Name(), paymentID)
	if err != nil {
		return Bill{}, err
	}
	bought, err := s.orders.Finder.Get(ctx, userID, p.OrderID)
	if errors.Is(err, order.ErrNotFound) {
		return Bill{}, errNotFound
	}
	return Bill{p.OrderID, bought.Title, p.Amount}, err
}

// PayDemo pays a demo checkout, and returns its order. Like a real checkout, it also takes money that comes too late
// for the order. That money is then refunded.
func (s *Service) PayDemo(ctx context.Context, userID ident.User, paymentID string) (order.Order, error) {
	bill, err := s.DemoBill(ctx, userID, paymentID)
	if err != nil {
		return order.Order{}, err
	}
	err = s.recordReceipt(ctx, Payment{ID: paymentID, OrderID: bill.OrderID}, Receipt{
		PaymentID: paymentID, Session: paymentID, Progress: succeeded, Amount: bill.Amount, Currency: currency,
	})
	if err != nil {
		return order.Order{}, err
	}
	bought, err := s.orders.Finder.Get(ctx, userID, bill.OrderID)
	if err == nil && bought.State == inventory.Cancelled {
		err = order.EventPaid.CheckAllowed(bought.State)
	}
	return bought, err
}
