package drill

import "snapup/internal/commerce/inventory"

// chargeFacts are money that a buyer paid for an order. Amounts are in fen.
type chargeFacts struct {
	provider, paymentID string
	// fault is the index of the latest fault that had begun when it was paid.
	fault int32
	// amount and refunded come from the provider's own books. A refund that is still on its way does not count.
	amount, refunded int64
	// recordedReturn is what Snapup's statements say has gone back.
	recordedReturn int64
}

// checkMoney checks that each charge has ended as a voucher or a refund, and not as both or neither. For each order, the
// providers must have kept its price if it can be used or has been, and nothing if not.
func (c *checker) checkMoney() {
	for _, r := range c.rows {
		if c.sales[r.sale].isPaidOnline {
			c.checkMoneyOf(r)
		}
	}
	for id := range c.charges {
		if _, isStored := c.rowOf[id]; !isStored {
			c.checkMoneyOf(orderRow{id: id})
		}
	}
}

func (c *checker) checkMoneyOf(r orderRow) {
	tally := &c.tallies[c.lastFault[r.sale]]
	var kept, due int64
	for _, charge := range c.charges[r.id] {
		tally = &c.tallies[charge.fault]
		tally.Charges++
		kept += charge.amount - charge.refunded
		if charge.recordedReturn != charge.refunded {
			c.note(&tally.Untrue, 1, "%s has given back %d fen of payment %s, but Snapup has recorded %d",
				charge.provider, charge.refunded, charge.paymentID, charge.recordedReturn)
		}
	}
	if r.state == inventory.Paid || r.state == inventory.Redeemed {
		due = price
	}
	switch {
	case kept < due:
		c.note(&tally.Both, 1, "order %d is %s, but only %d of its %d fen were kept: %+v", r.id, r.state, kept, due, c.charges[r.id])
	case kept != due:
		c.note(&tally.Neither, 1, "%d fen were kept that bought no voucher, for order %d: %+v", kept-due, r.id, c.charges[r.id])
	case r.state == inventory.Refunding:
		c.note(&tally.Untrue, 1, "order %d is still refunding, though its money has gone back", r.id)
	}
}
