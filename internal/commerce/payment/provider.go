// Package payment takes money for orders and gives it back.
package payment

import (
	"context"
	"time"
)

// Provider is a service that takes payments. Each of its calls may be repeated after a crash.
type Provider interface {
	Name() string
	// Open makes the page on which the buyer pays.
	Open(ctx context.Context, checkout Checkout) (session, url string, err error)
	// Look asks what came of a checkout whose callback never arrived.
	Look(ctx context.Context, p Payment) (Receipt, error)
	// Refund gives the whole payment back, or reports how that stands.
	Refund(ctx context.Context, p Payment) (Refund, error)
}

// Checkout is what a buyer is asked to pay.
type Checkout struct {
	PaymentID string
	OrderID   int64
	Title     string
	Amount    int64
	ExpiresAt time.Time
}

// progress is how far a provider has got with moving money.
type progress uint8

const (
	underWay progress = iota
	succeeded
	failed
)

// Receipt is a provider's word on a checkout. The money's fields are set once it has succeeded.
type Receipt struct {
	PaymentID, Session string
	Progress           progress
	Charge             string
	Amount             int64
	Currency           string
}

// Refund is a provider's word on a refund.
type Refund struct {
	Progress progress
	// Cause says why it failed.
	Cause string
}

// currency is that of every price, which is in fen.
const currency = "cny"

// The values of tb_payment.state.
const (
	open      = "open"
	closed    = "closed"
	paid      = "paid"
	refunding = "refunding"
	refunded  = "refunded"
)

// Payment is a row of tb_payment.
type Payment struct {
	ID          string `db:"id"`
	OrderID     int64  `db:"order_id"`
	Provider    string `db:"provider"`
	Amount      int64  `db:"amount"`
	State       string `db:"state"`
	Unwanted    bool   `db:"unwanted"`
	Session     string `db:"session"`
	Charge      string `db:"charge"`
	RefundRound int    `db:"refund_round"`
	Checks      int    `db:"checks"`
}

const selectPayments = `SELECT id, order_id, provider, amount, state, unwanted, session, charge, refund_round, checks FROM tb_payment `
