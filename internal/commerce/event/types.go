package event

import (
	"slices"
	"strings"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/platform/slicex"
)

// Type is a kind of event, written as subject.change.
type Type string

// Types lists every type.
var Types []Type

func define(name Type) Type {
	Types = append(Types, name)
	return name
}

// The types. docs/integration.md says when each happens.
var (
	OrderCreated       = define("order.created")
	OrderRefused       = define("order.refused")
	OrderPaid          = define("order.paid")
	OrderCancelled     = define("order.cancelled")
	OrderRefundStarted = define("order.refund_started")
	OrderRefunded      = define("order.refunded")
	OrderRefundFailed  = define("order.refund_failed")
	OrderRedeemed      = define("order.redeemed")
	OrderRedeemUndone  = define("order.redeem_undone")
	OrderHeld          = define("order.held")
	OrderHoldEnded     = define("order.hold_ended")

	PaymentCreated       = define("payment.created")
	PaymentClosed        = define("payment.closed")
	PaymentPaid          = define("payment.paid")
	PaymentDisputed      = define("payment.disputed")
	PaymentRefundStarted = define("payment.refund_started")
	PaymentRefunded      = define("payment.refunded")
	PaymentRefundFailed  = define("payment.refund_failed")

	SaleCreated   = define("sale.created")
	SaleUpdated   = define("sale.updated")
	SaleDrawn     = define("sale.drawn")
	SaleWithdrawn = define("sale.withdrawn")
	SaleEnded     = define("sale.ended")

	VoucherCreated   = define("voucher.created")
	VoucherWithdrawn = define("voucher.withdrawn")

	OfferMade     = define("offer.made")
	OfferAccepted = define("offer.accepted")
	OfferDeclined = define("offer.declined")
	OfferLapsed   = define("offer.lapsed")

	UserDeleted = define("user.deleted")
	// DatabaseRestored passes every filter, because it means that a reader may hold events that no longer stand.
	DatabaseRestored = define("database.restored")
)

// Subject is the part of the name before the dot.
func (t Type) Subject() string {
	subject, _, _ := strings.Cut(string(t), ".")
	return subject
}

// Patterns choose types. Each is a type, or a subject with a star, as in order.*. None at all stands for every type.
type Patterns []string

// ParsePatterns reads patterns as they were typed, and refuses one that fits no type.
func ParsePatterns(typed ...string) (Patterns, error) {
	patterns := Patterns(input.Words(typed...))
	for _, pattern := range patterns {
		if pattern != "*" && !slices.ContainsFunc(Types, Patterns{pattern}.fit) {
			nearest, _ := input.Nearest(pattern, slicex.Map(Types, func(t Type) string { return string(t) }))
			return nil, fault.Field("types", "没有 %.40q 这种事件，最接近的是 %s",
				"there is no type %.40q; the nearest is %s", pattern, nearest)
		}
	}
	if slices.Contains(patterns, "*") {
		return Patterns{}, nil
	}
	return patterns, nil
}

func (p Patterns) fit(t Type) bool {
	return len(p) == 0 || slices.Contains(p, string(t)) || slices.Contains(p, t.Subject()+".*")
}

// types lists those that a reader with these patterns gets.
func (p Patterns) types() []Type {
	return slices.DeleteFunc(slices.Clone(Types), func(t Type) bool { return t != DatabaseRestored && !p.fit(t) })
}
