package inventory

import (
	"cmp"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/orderid"
	"snapup/internal/platform/slicex"
)

// Reservation is one buyer's claim on one unit of a voucher, under the id of their order.
type Reservation struct {
	OrderID   ident.Order   `db:"order_id"`
	VoucherID ident.Voucher `db:"voucher_id"`
	UserID    ident.User    `db:"user_id"`
	Unit      Unit          `db:"unit"`
}

// BuyerInSale is one person in one sale.
type BuyerInSale struct {
	VoucherID ident.Voucher
	UserID    ident.User
}

// Buyer returns who holds the reservation, and in which sale.
func (r Reservation) Buyer() BuyerInSale { return BuyerInSale{r.VoucherID, r.UserID} }

// VoucherOf returns a reservation's voucher id, for grouping by sale.
func VoucherOf(r Reservation) ident.Voucher { return r.VoucherID }

// CompareByOrder orders reservations by order id, for sorting and searching.
func CompareByOrder(a, b Reservation) int { return cmp.Compare(a.OrderID, b.OrderID) }

// OrderIDs returns the order id of each reservation.
func OrderIDs(reservations []Reservation) []ident.Order {
	return slicex.Map(reservations, func(r Reservation) ident.Order { return r.OrderID })
}

// Win is a reservation, with the idempotency key of the request that won it.
type Win struct {
	Reservation
	RequestKey RequestKey `db:"request_key"`
}

// Entry is what the stream was given for an order that was won in this epoch.
func (w Win) Entry(epoch int64) Entry {
	return Entry{Reservation: w.Reservation, RequestKey: w.RequestKey, Epoch: epoch, AcceptedAt: orderid.Time(w.OrderID)}
}
