package inventory_test

import (
	"slices"
	"testing"

	"snapup/internal/commerce/inventory"
)

func TestTheStoredStatesThatHoldAUnitAreTheCourses(t *testing.T) {
	if got := inventory.StoredStatesHoldingUnit(); !slices.Equal(got, []int{1, 2, 3, 5}) {
		t.Fatalf("got %v", got)
	}
}

func TestASaleIsDrainedOnlyWhenNoOrderOfItCanStillArrive(t *testing.T) {
	const lastPosition = 5
	for name, c := range map[string]struct {
		ledger    inventory.Ledger
		saleEpoch int64
		want      bool
	}{
		"its last entry is stored":     {inventory.Ledger{Intact: true, Epoch: 2, Added: 9, Removed: 5}, 2, true},
		"its last entry is queued":     {inventory.Ledger{Intact: true, Epoch: 2, Added: 9, Removed: 4}, 2, false},
		"Redis may have lost data":     {inventory.Ledger{Epoch: 2, Added: 9, Removed: 9}, 2, false},
		"an API is still to hand back": {inventory.Ledger{Intact: true, Epoch: 2, Removed: 9, Settled: -1}, 1, false},
		"the sale is newer than that":  {inventory.Ledger{Intact: true, Epoch: 2, Removed: 9, Settled: -1}, 2, true},
		"handed back, but not stored":  {inventory.Ledger{Intact: true, Epoch: 2, Removed: 7, Settled: 8}, 1, false},
		"handed back and stored":       {inventory.Ledger{Intact: true, Epoch: 2, Removed: 8, Settled: 8}, 1, true},
	} {
		status := inventory.SaleStatus{Ledger: c.ledger, LastPosition: lastPosition}
		if got := status.IsDrained(c.saleEpoch); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
