// Package order stores the orders that sales accept, and carries each to its end.
package order

import (
	"fmt"
	"slices"

	"snapup/internal/platform/fault"
)

// State is where an order stands. The values are those of tb_voucher_order.status; a queued order has no row yet.
type State uint8

// The states.
const (
	Queued State = iota
	Unpaid
	Paid
	Redeemed
	Cancelled
	Refunding
	Refunded
	Refused
)

// StateNames are the states as the API spells them, by value.
var StateNames = []string{"queued", "unpaid", "paid", "redeemed", "cancelled", "refunding", "refunded", "refused"}

func (s State) String() string {
	if int(s) < len(StateNames) {
		return StateNames[s]
	}
	return fmt.Sprintf("status %d", s)
}

// MarshalText implements encoding.TextMarshaler.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *State) UnmarshalText(name []byte) error {
	value := slices.Index(StateNames, string(name))
	if value < 0 {
		return fmt.Errorf("%q is not one of %v", name, StateNames)
	}
	*s = State(value)
	return nil
}

var chineseStateNames = []string{"排队中", "待支付", "已支付", "已核销", "已取消", "退款中", "已退款", "未成交"}

// Chinese is the state as a shopper reads it.
func (s State) Chinese() string {
	if int(s) < len(chineseStateNames) {
		return chineseStateNames[s]
	}
	return fmt.Sprintf("状态 %d", s)
}

// holdsUnit reports whether an order in this state counts against its sale's stock.
func (s State) holdsUnit() bool { return s != Cancelled && s != Refunded && s != Refused }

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
	from, to State
	// stamp is the assignment of the time column that goes with it, if any.
	stamp string
	// chinese and english name it in a refusal.
	chinese, english string
}

// machine is every change that a stored order may undergo.
var machine = map[Event]transition{
	EventPaid:          {Unpaid, Paid, "pay_time = NOW()", "支付", "be paid"},
	EventCancelled:     {Unpaid, Cancelled, "", "取消", "be cancelled"},
	EventExpired:       {Unpaid, Cancelled, "", "超时关闭", "expire"},
	EventRefundStarted: {Paid, Refunding, "", "退款", "be refunded"},
	EventRefunded:      {Refunding, Refunded, "refund_time = NOW()", "完成退款", "complete a refund"},
	EventRefundFailed:  {Refunding, Paid, "", "撤销退款", "drop a refund"},
	EventRedeemed:      {Paid, Redeemed, "use_time = NOW()", "核销", "be redeemed"},
	EventRedeemUndone:  {Redeemed, Paid, "use_time = NULL", "撤销核销", "have a redemption undone"},
}

// Allows refuses an event that cannot happen in this state, naming the state.
func (s State) Allows(event Event) error {
	t := machine[event]
	if s == t.from {
		return nil
	}
	return fault.New(fault.WrongState, "订单%[1]s（%[3]s），不能%[2]s", "The order is %[3]s, so it cannot %[4]s",
		s.Chinese(), t.chinese, s, t.english).WithData(s)
}
