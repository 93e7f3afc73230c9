package payment

import (
	"context"
	"errors"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
)

// Demo is the provider of `snapup dev`. Its checkout is a page of the storefront, and no money moves.
type Demo struct{}

// Name implements Provider.
func (Demo) Name() string { return "demo" }

// Open implements Provider.
func (Demo) Open(_ context.Context, c Checkout) (session, url string, err error) {
	return c.PaymentID, "/#/checkout/" + c.PaymentID, nil
}

// LookUp implements Provider. A demo payment is recorded the moment it is made, so a checkout that is still open when
// it is looked up has been abandoned.
func (Demo) LookUp(_ context.Context, p Payment) (Receipt, error) {
	return Receipt{PaymentID: p.ID, Session: p.Session, Progress: failed}, nil
}

// Refund implements Provider.
func (Demo) Refund(context.Context, Payment) (Refund, error) { return Refund{Progress: succeeded}, nil }

// Bill is what the demo checkout shows.
type Bill struct {
	OrderID ident.Order `json:"orderId,string"`
	Title   string      `json:"title"`
	Amount  int64       `json:"amount"`
}

// DemoBill reads one of a buyer's demo checkouts.
func (s *Service) DemoBill(ctx context.Context, userID ident.User, paymentID string) (Bill, error) {
	p, err := s.find(ctx, s.db, paymentID)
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
	err = s.recordReceipt(ctx, Receipt{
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
