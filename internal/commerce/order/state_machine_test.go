package order

import (
	"reflect"
	"strings"
	"testing"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

func TestEachEventIsAllowedInOneStateAndRefusedInTheOthersByName(t *testing.T) {
	for event, want := range map[Event]struct {
		from inventory.OrderState
		ends bool
	}{
		EventPaid:          {inventory.Unpaid, false},
		EventCancelled:     {inventory.Unpaid, true},
		EventExpired:       {inventory.Unpaid, true},
		EventRefundStarted: {inventory.Paid, false},
		EventRefunded:      {inventory.Refunding, true},
		EventRefundFailed:  {inventory.Refunding, false},
		EventRedeemed:      {inventory.Paid, false},
		EventRedeemUndone:  {inventory.Redeemed, false},
	} {
		if event.EndsOrder() != want.ends {
			t.Errorf("%s: EndsOrder is %t", event, !want.ends)
		}
		for state := inventory.Queued; state <= inventory.Refused; state++ {
			err := event.CheckAllowed(state)
			refusedByName := fault.CodeOf(err) == fault.WrongState &&
				strings.Contains(err.Error(), "is "+state.String())
			if (state == want.from && err != nil) || (state != want.from && !refusedByName) {
				t.Errorf("%s of an order that is %s: got %v", event, state, err)
			}
		}
	}
}

// An ended order's unit is on sale again, so an event that revived the order would oversell.
func TestNoEventStartsFromAnEndedOrder(t *testing.T) {
	for event, transition := range transitions {
		if !transition.from.HoldsUnit() {
			t.Errorf("%s starts from %s", event, transition.from)
		}
	}
}

func TestAnOrderThatWasReadAsQueuedAndAsStoredKeepsItsStoredForm(t *testing.T) {
	record := func(id ident.Order, state inventory.OrderState) Record {
		return Record{ID: id, State: state}
	}
	got := MergeNewestFirst(
		[]Record{record(2, inventory.Paid), record(1, inventory.Unpaid)},
		[]Record{record(2, inventory.Queued), record(3, inventory.Queued)})
	want := []Record{record(3, inventory.Queued), record(2, inventory.Paid), record(1, inventory.Unpaid)}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v", got)
	}
}
