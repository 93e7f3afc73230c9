package order

import (
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// Event is something that happens to an order.
type Event string

// The events that change an order's state.
const (
	EventPaid          Event = "paid"
	EventCancelled     Event = "cancelled"
	EventExpired       Event = "expired"
	EventRefundStarted Event = "refund_started"
	EventRefunded      Event = "refunded"
	EventRefundFailed  Event = "refund_failed"
	EventRedeemed      Event = "redeemed"
	EventRedeemUndone  Event = "redeem_undone"
)

// transition is one arrow of the diagram in docs/orders.md.
type transition struct {
	from, to inventory.OrderState
	// setTime is the SQL that sets or clears the time column which goes with the event, if there is one.
	setTime string
	// chinese and english complete the sentence that refuses the event.
	chinese, english string
}

// transitions are all the changes that a stored order may undergo.
var transitions = map[Event]transition{
	EventPaid:          {inventory.Unpaid, inventory.Paid, "pay_time = NOW()", "支付", "be paid"},
	EventCancelled:     {inventory.Unpaid, inventory.Cancelled, "", "取消", "be cancelled"},
	EventExpired:       {inventory.Unpaid, inventory.Cancelled, "", "超时关闭", "expire"},
	EventRefundStarted: {inventory.Paid, inventory.Refunding, "", "退款", "be refunded"},
	EventRefunded:      {inventory.Refunding, inventory.Refunded, "refund_time = NOW()", "完成退款", "complete a refund"},
	EventRefundFailed:  {inventory.Refunding, inventory.Paid, "", "撤销退款", "drop a refund"},
	EventRedeemed:      {inventory.Paid, inventory.Redeemed, "use_time = NOW()", "核销", "be redeemed"},
	EventRedeemUndone:  {inventory.Redeemed, inventory.Paid, "use_time = NULL", "撤销核销", "have a redemption undone"},
}

// CheckAllowed refuses the event, naming the state, unless it can happen to an order in that state.
func (e Event) CheckAllowed(state inventory.OrderState) error {
	t := transitions[e]
	if state == t.from {
		return nil
	}
	return fault.New(fault.WrongState, "订单%[1]s（%[3]s），不能%[2]s", "The order is %[3]s, so it cannot %[4]s",
		state.Chinese(), t.chinese, state, t.english).WithData(state)
}

// EndsOrder reports whether the event gives the order's unit back to its sale.
func (e Event) EndsOrder() bool { return !transitions[e].to.HoldsUnit() }

// Actor is who made a change.
type Actor struct {
	Kind string
	// ID is 0 unless the actor is a member of staff.
	ID ident.User
}

// The actors that are not people.
var (
	Provider = Actor{Kind: "provider"}
	System   = Actor{Kind: "system"}
)

// Buyer is an order's owner as an actor. The id is taken from the order, so that many buyers can take the same Step.
var Buyer = Actor{Kind: "buyer"}

// Staff is a merchant or an admin as an actor.
func Staff(userID ident.User) Actor { return Actor{Kind: "staff", ID: userID} }

// Step is an event, with who caused it and why.
type Step struct {
	Event  Event
	By     Actor
	Reason string
	// ShopID is where an order is redeemed. It is 0 for any other event.
	ShopID int64
}
