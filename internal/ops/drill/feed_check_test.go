package drill

import (
	"slices"
	"strings"
	"testing"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
)

func TestTheFeedCheckFindsWhatIsMissedOrInvented(t *testing.T) {
	of := func(kind event.Type, order ident.Order) event.Event {
		return event.Event{Type: kind, Data: event.Data{VoucherID: 1, UserID: 7, OrderID: order}}
	}
	right := []event.Event{
		of(event.SaleCreated, 0), of(event.OfferMade, 0), of(event.OrderCreated, 5), of(event.OfferAccepted, 0),
		of(event.OrderPaid, 5),
	}
	judge := func(events []event.Event, lastID event.Number) string {
		history := newFeedHistory()
		for i, e := range events {
			if e.ID = event.Number(i + 1); i == len(events)-1 {
				e.ID = max(e.ID, lastID)
			}
			history.add(e)
		}
		return strings.Join(history.compare(observations{
			rows:  []orderRow{{buyer: buyer{sale: 1, user: 7}, id: 5, state: inventory.Paid}},
			sales: map[ident.Voucher]saleFacts{1: {}},
		}), "; ")
	}
	if problems := judge(right, 0); problems != "" {
		t.Fatalf("a true feed is blamed: %s", problems)
	}
	wrong := map[string]string{"a gap": judge(right, 9), "an invented order": judge(append(right, of(event.OrderCreated, 6)), 0)}
	for i, e := range right {
		wrong["a second "+string(e.Type)] = judge(slices.Insert(slices.Clone(right), i, e), 0)
		if e.Type != event.OfferAccepted { // An offer may still be open at the end.
			wrong["no "+string(e.Type)] = judge(slices.Delete(slices.Clone(right), i, i+1), 0)
		}
	}
	for flaw, problems := range wrong {
		if problems == "" {
			t.Errorf("%s goes unnoticed", flaw)
		}
	}
}
