package inventory

import (
	"cmp"

	"snapup/internal/platform/ident"
)

// Reservation is one buyer's claim on one unit of a voucher, under the id of their order.
type Reservation struct {
	OrderID   ident.Order   `db:"order_id"`
	VoucherID ident.Voucher `db:"voucher_id"`
	UserID    ident.User    `db:"user_id"`
}

// BuyerInSale is one person in one sale, which is what the rule of one order a buyer applies to.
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
	ids := make([]ident.Order, len(reservations))
	for i, reservation := range reservations {
		ids[i] = reservation.OrderID
	}
	return ids
}
