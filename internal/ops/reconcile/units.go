package reconcile

import (
	"context"
	"slices"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/slicex"
)

const buyersPerQuery = 2000

// withFreeUnits returns those of a provider's orders that have no row. A provider does not know which of its buyer's
// units an order was for, so each gets the lowest that is free. If none is, storing will refuse the order.
func (r *run) withFreeUnits(ctx context.Context, entries []inventory.Entry) ([]inventory.Entry, error) {
	entries, err := r.unstored(ctx, entries)
	if err != nil {
		return nil, err
	}
	isTaken := map[inventory.UnitOfBuyer]bool{}
	for chunk := range slices.Chunk(entries, buyersPerQuery) {
		wanted := slicex.Map(chunk, func(entry inventory.Entry) inventory.Reservation { return entry.Reservation })
		held, err := order.LiveOrdersOf(ctx, r.DB, wanted)
		if err != nil {
			return nil, err
		}
		for unit := range held {
			isTaken[unit] = true
		}
	}
	for i := range entries {
		entry := &entries[i]
		for number := range r.survey.rows[entry.VoucherID].LimitPerUser {
			entry.Unit, _ = inventory.UnitNumbered(number + 1)
			if !isTaken[entry.UnitOfBuyer()] {
				break
			}
		}
		isTaken[entry.UnitOfBuyer()] = true
	}
	return entries, nil
}
