// Package event tells other systems of every change to an order, a payment, a sale or an offer.
//
// Whoever makes a change calls Record in its transaction, so an event exists exactly if its change does. Events are
// numbered once they have committed, and a Feed reads them by those numbers.
package event

import (
	"strconv"

	"snapup/internal/platform/apitime"
	"snapup/internal/platform/ident"
)

// Event is one change, as other systems get it.
type Event struct {
	ID   Number       `json:"id,string" doc:"One more than that of the event before. It is also a cursor."`
	Type Type         `json:"type"`
	Time apitime.Time `json:"time"`
	Data Data         `json:"data"`
}

// VoucherUpdated is an edit of the texts, prices or terms of a voucher, be it ordinary or a flash sale's.
var VoucherUpdated = define("voucher.updated")

// Number is an event's place in the feed, from 1.
type Number int64

func (n Number) String() string { return strconv.FormatInt(int64(n), 10) }

// Data says what an event is about. It has those fields that apply to the event's type.
type Data struct {
	OrderID    ident.Order   `json:"orderId,string,omitzero"`
	UserID     ident.User    `json:"userId,omitzero"`
	ExternalID string        `json:"externalId,omitzero" doc:"Your own id of the user, if they have one."`
	VoucherID  ident.Voucher `json:"voucherId,omitzero"`
	ShopID     int64         `json:"shopId,omitzero"`
	Details
}

// Details are what the events of one Change have in common. They are stored as JSON, so a name must not change.
type Details struct {
	State  string `json:"state,omitzero" doc:"The state of the order or the payment after the change."`
	Amount *int64 `json:"amount,omitzero" doc:"In fen: the price, or the sum of a payment."`
	Actor  string `json:"actor,omitzero" doc:"buyer, staff, provider or system."`
	Reason string `json:"reason,omitzero"`

	RedeemShopID int64      `json:"redeemShopId,omitzero" doc:"The shop at which the order was redeemed."`
	CashierID    ident.User `json:"cashierId,omitzero" doc:"Who redeemed it."`

	PaymentID string `json:"paymentId,omitzero"`
	Provider  string `json:"provider,omitzero"`
	Charge    string `json:"charge,omitzero" doc:"The provider's own id of the money."`
	Unwanted  bool   `json:"unwanted,omitzero" doc:"The money pays for no order, and is given back."`

	Total        *int64       `json:"total,omitzero" doc:"The units put on sale."`
	BeginTime    apitime.Time `json:"beginTime,omitzero"`
	EndTime      apitime.Time `json:"endTime,omitzero"`
	Paused       *bool        `json:"paused,omitzero"`
	OfferSeconds int64        `json:"offerSeconds,omitzero" doc:"How long each of the sale's offers lasts."`
}
