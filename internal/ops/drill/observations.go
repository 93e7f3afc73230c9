package drill

import (
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
)

// answerKind is what a buyer was told or tried, reduced to the cases that the checker tells apart.
type answerKind uint8

const (
	// ordered is a success or an already_bought. Both tell the buyer the id of their order.
	ordered answerKind = iota
	soldOut
	// noAnswer is a purchase that got no answer at all. The server may still carry it out at any later time.
	noAnswer
	// outcomeUnknown is a purchase that may have made an order, but can no longer make one.
	outcomeUnknown
	// cameAfterStop marks a buyer whose first request followed the acknowledgement of a pause or a withdrawal.
	cameAfterStop
	// askedToEnd marks a request to cancel or to refund, whatever its answer.
	askedToEnd
	cancelled
	// paid is a payment that was acknowledged, or that a provider took well before the deadline.
	paid
	refundBegun
	redeemed
	// denied is a not_found for an order that the buyer was told they have.
	denied
)

// secondUnit is what a person asks for after their first, in a sale with a limit of two.
const secondUnit = 2

// buyer is one person who wants one unit in one sale. A buyer sends one purchase at a time, so the answers to those have
// a definite order.
type buyer struct {
	sale ident.Voucher
	user ident.User
	// unit is 0 for the person's first.
	unit int
}

// answer is one thing that a buyer was told, or their attempt to end an order.
type answer struct {
	buyer
	order ident.Order
	// fault is the index of the latest fault that had begun when the answer came.
	fault int32
	kind  answerKind
}

// orderRow is an order as MySQL holds it at the end.
type orderRow struct {
	buyer
	id    ident.Order
	state inventory.OrderState
}

// live reports whether the order holds a unit. It does not call inventory.OrderState.HoldsUnit on purpose: the checker
// keeps its own judgement, so that a mistake in the product's rule cannot hide itself.
func (r orderRow) live() bool {
	return r.state != inventory.Cancelled && r.state != inventory.Refunded && r.state != inventory.Refused
}

// saleFacts are a sale's terms, and the stock that shoppers see at the end.
type saleFacts struct {
	units, left int64
	// limit is how many units one person may hold. 0 stands for 1.
	limit                int
	lapses, isPaidOnline bool
}

// observations are what the checker judges: every answer in the order it was given, and the orders in MySQL and the
// providers' charges after all work has finished.
type observations struct {
	faults  int
	answers []answer
	rows    []orderRow
	charges map[ident.Order][]chargeFacts
	sales   map[ident.Voucher]saleFacts
}
