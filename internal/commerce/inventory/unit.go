package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"snapup/internal/platform/ident"
)

// Unit says which of a buyer's units in a sale an order is for. It is 0 for the first, which most sales never go
// beyond, and otherwise the unit's number. A buyer has at most one live order for each.
type Unit uint8

// FirstUnit is what a purchase asks for unless it names another.
const FirstUnit Unit = 0

// unitMark stands between a user id and a unit's number in Redis, as in 55#2.
const unitMark = "#"

// UnitNumbered returns the unit with this number, which counts from 1. It reports false if no sale has such a unit.
func UnitNumbered(number int64) (unit Unit, exists bool) {
	if number < 2 || number > MaxLimitPerUser {
		return FirstUnit, number == 1
	}
	return Unit(number), true
}

// Number counts from 1.
func (u Unit) Number() int64 { return max(1, int64(u)) }

// suffix follows a user id or a voucher id in Redis. It is empty for the first unit.
func (u Unit) suffix() string {
	if u == FirstUnit {
		return ""
	}
	return unitMark + strconv.Itoa(int(u))
}

// UnitOfBuyer is what can have only one live order.
type UnitOfBuyer struct {
	BuyerInSale
	Unit Unit
}

// UnitOfBuyer returns which of whose units the reservation is for.
func (r Reservation) UnitOfBuyer() UnitOfBuyer { return UnitOfBuyer{r.Buyer(), r.Unit} }

// holderField is the reservation's field in its sale's hash of buyers.
func (r Reservation) holderField() string { return r.UserID.String() + r.Unit.suffix() }

// parseHolder reads what holderField has written. The user is 0 if the text is anything else.
func parseHolder(text string) (ident.User, Unit) {
	userID, number, hasUnit := strings.Cut(text, unitMark)
	unit, exists := UnitNumbered(positiveOrZero(number))
	if hasUnit && !exists {
		return 0, FirstUnit
	}
	return ident.User(positiveOrZero(userID)), unit
}

// CompareByHolder orders the reservations of one sale by user id, and those of one buyer by unit.
func CompareByHolder(a, b Reservation) int {
	if a.UserID != b.UserID {
		return cmp.Compare(a.UserID, b.UserID)
	}
	return cmp.Compare(a.Unit, b.Unit)
}

// FindHolder returns the index of a person's first order, if they have any, among holders who are in order of user id.
func FindHolder(holders []Reservation, userID ident.User) (index int, found bool) {
	return slices.BinarySearchFunc(holders, userID, func(holder Reservation, userID ident.User) int {
		return cmp.Compare(holder.UserID, userID)
	})
}

// FindReservation returns the index of exactly this reservation among holders who are in the order of CompareByHolder.
func FindReservation(holders []Reservation, wanted Reservation) (index int, found bool) {
	index, found = slices.BinarySearchFunc(holders, wanted, CompareByHolder)
	return index, found && holders[index] == wanted
}
