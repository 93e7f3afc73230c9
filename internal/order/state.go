// Package order stores the orders that sales accept, and carries each to its end.
package order

import (
	"fmt"
	"slices"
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
