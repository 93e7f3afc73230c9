package drill

import (
	"fmt"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
)

// orderSteps has the state that each event of a drill's orders needs, and the one that it leaves. Queued stands for an
// order that the feed has not told of. The drill keeps its own table, so that a mistake in the product's cannot hide itself.
var orderSteps = map[event.Type][2]inventory.OrderState{
	event.OrderCreated:       {inventory.Queued, inventory.Unpaid},
	event.OrderRefused:       {inventory.Queued, inventory.Refused},
	event.OrderPaid:          {inventory.Unpaid, inventory.Paid},
	event.OrderCancelled:     {inventory.Unpaid, inventory.Cancelled},
	event.OrderRedeemed:      {inventory.Paid, inventory.Redeemed},
	event.OrderRefundStarted: {inventory.Paid, inventory.Refunding},
	event.OrderRefunded:      {inventory.Refunding, inventory.Refunded},
}

// feedHistory is what a system would believe that had read nothing but the feed.
type feedHistory struct {
	last     event.Number
	orders   map[ident.Order]orderRow
	sales    map[ident.Voucher]bool
	offers   map[buyer]bool
	problems []string
}

func newFeedHistory() *feedHistory {
	return &feedHistory{orders: map[ident.Order]orderRow{}, sales: map[ident.Voucher]bool{}, offers: map[buyer]bool{}}
}

func (h *feedHistory) note(format string, args ...any) {
	if len(h.problems) < maxExamples {
		h.problems = append(h.problems, "the feed "+fmt.Sprintf(format, args...))
	}
}

// add takes the next event, and notes it if it cannot follow from those before.
func (h *feedHistory) add(e event.Event) {
	if e.ID != h.last+1 {
		h.note("goes from event %d to %d", h.last, e.ID)
	}
	h.last = e.ID
	who := buyer{sale: e.Data.VoucherID, user: e.Data.UserID}
	if isNew := e.Type == event.SaleCreated; isNew == h.sales[who.sale] {
		h.note("has %s out of turn in sale %d", e.Type, who.sale)
	}
	h.sales[who.sale] = true
	switch e.Type.Subject() {
	case "order":
		step, isKnown := orderSteps[e.Type]
		if before := h.orders[e.Data.OrderID]; !isKnown || before.state != step[0] {
			h.note("has %s for order %d, which was %s", e.Type, e.Data.OrderID, before.state)
		}
		h.orders[e.Data.OrderID] = orderRow{buyer: who, id: e.Data.OrderID, state: step[1]}
	case "offer":
		isMade := e.Type == event.OfferMade
		if isMade == h.offers[who] {
			h.note("has %s out of turn for user %d in sale %d", e.Type, who.user, who.sale)
		}
		h.offers[who] = isMade
	}
}

// compare returns the problems so far, and each way in which the history differs from the stores at the end.
func (h *feedHistory) compare(found observations) []string {
	told := 0
	for _, stored := range found.rows {
		believed, isTold := h.orders[stored.id]
		if isTold {
			told++
		}
		believed.unit = stored.unit // The feed does not tell it.
		if believed != stored {
			h.note("leaves order %d %s, but it is %s", stored.id, believed.state, stored.state)
		}
	}
	if invented := len(h.orders) - told; invented > 0 {
		h.note("tells of %d orders that are not in MySQL", invented)
	}
	for id := range found.sales {
		if !h.sales[id] {
			h.note("lacks sale %d", id)
		}
	}
	return h.problems
}
