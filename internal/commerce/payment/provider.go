// Package payment takes money for orders and gives it back.
package payment

import (
	"context"
	"net/http"
	"net/netip"
	"time"

	"snapup/internal/commerce/inventory"
)

// Provider is a service that takes payments. Each of its calls may be repeated after a crash, or run on two APIs at
// once. An error means that the outcome is not known, and that the call is to be made again later.
type Provider interface {
	// Name is kept in tb_payment, and is the last part of the path to which the provider sends its notifications.
	Name() string
	// Offers lists the ways to pay that are turned on, the most usual first.
	Offers() []Offer
	// CheckCredentials makes a call that moves no money, and fails unless the provider accepts the keys.
	CheckCredentials(ctx context.Context) error

	// Open makes a checkout. If the provider turns it down for good, the error is a declined.
	Open(ctx context.Context, checkout Checkout) (Opened, error)
	// LookUp asks what has come of a checkout, and leaves it as it is.
	LookUp(ctx context.Context, p Payment) (Receipt, error)
	// Close stops a checkout from taking money, and reports what has come of it. The receipt is failed only if no
	// money has come or can still come.
	Close(ctx context.Context, p Payment) (Receipt, error)

	// Refund gives back all that is left of a charge, or reports how that stands. There is at most one refund for each
	// p.RefundRound. It also counts as succeeded if the money has gone back in another way.
	Refund(ctx context.Context, p Payment) (Refund, error)
	// Standing asks what has become of a charge, whoever has begun a refund or a dispute.
	Standing(ctx context.Context, p Payment) (Standing, error)

	// ReadNotification checks that a notification is the provider's, and reads it. One that is forged or malformed is
	// refused with fault.Invalid. One that does not concern Snapup gives the zero Notification.
	ReadNotification(ctx context.Context, header http.Header, body []byte) (Notification, error)
	// Records lists the checkouts and refunds of a period, other programs' included.
	Records(ctx context.Context, from, until time.Time) (Records, error)
}

// Checkout is what a buyer is asked to pay.
type Checkout struct {
	PaymentID string
	inventory.Reservation
	Payer
	Title  string
	Amount int64
	// ExpiresAt is when it should stop taking money. A provider that needs longer takes the least that it allows.
	ExpiresAt time.Time
	// ReturnURL is the order's page in the storefront.
	ReturnURL string
}

// Payer says how a buyer wants to pay.
type Payer struct {
	Method Method
	// OpenID is set for WeChatJSAPI alone.
	OpenID string
	Addr   netip.Addr
}

// Opened is a checkout that a provider has made.
type Opened struct {
	// Session is the provider's name for it. A provider that goes by Snapup's names gives the payment's id.
	Session string
	// Target is the address of the page, the text of the QR code, or the bridge's parameters as a JSON object of texts.
	Target string
	// ExpiresAt is when it stops taking money by itself.
	ExpiresAt time.Time
	// ReuseUntil is the last moment at which a buyer who asks again may be given the same Target. Zero means never.
	ReuseUntil time.Time
}

// declined is the error of a checkout that the provider will turn down however often it is asked.
type declined struct {
	// Cause is the provider's code for it. The buyer sees it.
	Cause          string
	IsBelowMinimum bool
}

func (d declined) Error() string { return "the checkout was declined: " + d.Cause }

// progress is how far a provider has got with moving money.
type progress uint8

const (
	pending progress = iota
	succeeded
	failed
)

// Receipt is what a provider reports of a checkout. Charge, Amount and Currency are set once it has succeeded. It
// stays succeeded after a refund.
type Receipt struct {
	PaymentID, Session string
	Progress           progress
	// IsUnderWay is set on a pending checkout whose buyer has done their part, and waits for a bank.
	IsUnderWay bool
	// Charge is the provider's transaction id.
	Charge   string
	Amount   int64
	Currency string
	// PaidAt is zero if the provider does not say.
	PaidAt time.Time
}

// Refund is what a provider reports of a refund.
type Refund struct {
	Progress progress
	// Cause says why it failed, or why a pending one is held up.
	Cause string
}

// Standing is what has become of a charge.
type Standing struct {
	// Returned is the money that has gone back, by refunds or a lost dispute. Returning is that which is on its way.
	Returned, Returning int64
	// IsDisputed is set while a dispute is undecided.
	IsDisputed bool
}

// add counts one refund. One that has failed counts for nothing.
func (st *Standing) add(amount int64, reached progress) {
	switch reached {
	case succeeded:
		st.Returned += amount
	case pending:
		st.Returning += amount
	}
}

// Notification is what a provider has sent by itself. It has a Receipt, or else a Reference.
type Notification struct {
	// Receipt names the payment in either case, by PaymentID or else by Charge.
	Receipt
	// Reference is the provider's name for a refund or a dispute that has changed. What the notification says of it is
	// not used, because a later one may have arrived first. The provider is asked instead, with it in p.References.
	Reference string
}

// currency is that of every price, which is in fen.
const currency = "cny"
