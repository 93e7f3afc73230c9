package ingest

import (
	"fmt"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
)

// outcome is what storing does with an entry.
type outcome uint8

const (
	// accepted entries become live orders, and each takes a unit.
	accepted outcome = iota
	// duplicate entries have their row already.
	duplicate
	// refused entries become orders that get no unit, so that their buyers can see what happened.
	refused
	// unstorable entries get no row, and go to the dead letters.
	unstorable
)

// decision is an entry's outcome, with the detail that belongs to that outcome.
type decision struct {
	outcome outcome
	// refusal says why an entry was refused.
	refusal order.RefusalReason
	// problem tells an operator why an entry is unstorable.
	problem string
	// hasEnded marks a duplicate of an order that has since been cancelled, refunded or refused.
	hasEnded bool
	// lacksKey marks a duplicate of an order that was stored without the entry's idempotency key.
	lacksKey bool
}

// existingOrders are the stored orders that the entries of a batch could collide with.
type existingOrders struct {
	byID    map[ident.Order]order.StoredReservation
	holders map[inventory.UnitOfBuyer]ident.Order
}

// judge decides the entries of one batch by what MySQL has, whatever Redis told their buyers. It does no I/O.
type judge struct {
	// sales are the rows of the batch's sales.
	sales map[ident.Voucher]inventory.SaleRow
	// existing is nil if the caller assumes that nothing collides, and leaves it to the unique keys to object.
	existing *existingOrders
	// ignoreEpochs gives an entry a unit if one is left, even though its sale has been rebuilt without it.
	ignoreEpochs bool

	// taken counts the units that the accepted entries need.
	taken inventory.UnitCounts
}

// decideAll decides the entries in order. Each sees the effect of those before it.
func (j *judge) decideAll(entries []inventory.Entry) []decision {
	j.taken = inventory.UnitCounts{}
	decisions := make([]decision, len(entries))
	for i, entry := range entries {
		decisions[i] = j.decide(entry)
		j.record(entry, decisions[i].outcome)
	}
	return decisions
}

func (j *judge) decide(entry inventory.Entry) decision {
	sale, isSale := j.sales[entry.VoucherID]
	var earlier order.StoredReservation
	var idIsTaken, unitIsHeld bool
	if j.existing != nil {
		earlier, idIsTaken = j.existing.byID[entry.OrderID]
		_, unitIsHeld = j.existing.holders[entry.UnitOfBuyer()]
	}

	switch {
	case idIsTaken && earlier.Reservation == entry.Reservation:
		return decision{
			outcome:  duplicate,
			hasEnded: isSale && !earlier.Live,
			lacksKey: entry.RequestKey != 0 && !earlier.HasRequestKey,
		}
	case idIsTaken:
		return decision{outcome: unstorable, problem: fmt.Sprintf(
			"id %d belongs to the order of user %d for voucher %d", entry.OrderID, earlier.UserID, earlier.VoucherID)}
	case !isSale:
		return decision{outcome: unstorable, problem: fmt.Sprintf("voucher %d is not a flash sale", entry.VoucherID)}
	case unitIsHeld:
		return decision{outcome: refused, refusal: order.RefusedSecondOrder}
	case entry.Unit != inventory.FirstUnit && entry.Unit.Number() > sale.LimitPerUser:
		return decision{outcome: refused, refusal: order.RefusedOverLimit}
	case entry.Epoch != 0 && entry.Epoch < sale.Epoch && !j.ignoreEpochs:
		// The sale has been rebuilt without this order, which put its unit on sale again.
		return decision{outcome: refused, refusal: order.RefusedTooLate}
	case j.taken[entry.VoucherID] >= sale.Stock:
		return decision{outcome: refused, refusal: order.RefusedSoldOut}
	}
	return decision{outcome: accepted}
}

// record makes an entry's outcome count for the entries after it.
func (j *judge) record(entry inventory.Entry, result outcome) {
	if result == accepted {
		j.taken[entry.VoucherID]++
	}
	if j.existing == nil || (result != accepted && result != refused) {
		return
	}
	j.existing.byID[entry.OrderID] = order.StoredReservation{
		Reservation: entry.Reservation, Live: result == accepted, HasRequestKey: entry.RequestKey != 0,
	}
	if result == accepted {
		j.existing.holders[entry.UnitOfBuyer()] = entry.OrderID
	}
}
