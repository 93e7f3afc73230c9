package recovery

import (
	"errors"
	"slices"
	"testing"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

func ordersWithIDs(ids ...ident.Order) []inventory.Reservation {
	return slicex.Map(ids, func(id ident.Order) inventory.Reservation { return inventory.Reservation{OrderID: id} })
}

func wantOldest(t *testing.T, u *unstoredOrders, position int64, want ...ident.Order) (groupCount int) {
	t.Helper()
	merged, groupCount := u.oldest(position, 100)
	if got := inventory.OrderIDs(merged.orders); !slices.Equal(got, want) {
		t.Fatalf("up to position %d: got %v, want %v", position, got, want)
	}
	return groupCount
}

func TestUnstoredOrdersComeUpOnceTheStreamHasPassedThem(t *testing.T) {
	var u unstoredOrders
	u.add(2, ordersWithIDs(1, 2), nil)
	u.add(3, ordersWithIDs(3), ordersWithIDs(9, 9))
	u.add(3, nil, ordersWithIDs(9))
	u.add(5, ordersWithIDs(4, 5), nil)
	if u.count() != 6 {
		t.Fatalf("%d orders are kept; a repeated one must count once", u.count())
	}
	wantOldest(t, &u, 1)
	groupCount := wantOldest(t, &u, 4, 1, 2, 3, 9)

	// Order 2 was not in MySQL, and has been appended again at position 6.
	u.replaceOldest(groupCount, orderGroup{position: 6, orders: ordersWithIDs(2), timesLost: 1})
	wantOldest(t, &u, 5, 4, 5)
	if merged, _ := u.oldest(6, 100); u.count() != 3 || merged.timesLost != 1 {
		t.Fatalf("%d orders are kept, as %+v", u.count(), merged)
	}

	u.resetPositions()
	wantOldest(t, &u, 0, 4, 5, 2)
}

func TestATrackerKeepsNothingFromAFailedCallOrAnEmptyStream(t *testing.T) {
	var tracker Tracker
	tracker.enterEpoch(3)
	track := func(result Acknowledged, failure error) (given Checkpoint) {
		err := tracker.Track(func(checkpoint Checkpoint) (Acknowledged, error) {
			given = checkpoint
			return result, failure
		})
		if !errors.Is(err, failure) {
			t.Fatalf("got %v, want %v", err, failure)
		}
		return given
	}

	track(Acknowledged{Added: 9, Won: ordersWithIDs(1)}, errors.New("lost"))
	track(Acknowledged{Added: 4, Removed: 4, Repeated: ordersWithIDs(2)}, nil)
	track(Acknowledged{Added: 5, Removed: 4, Won: ordersWithIDs(3)}, nil)
	track(Acknowledged{}, nil) // A ledger that is not intact has no positions.

	wantOldest(t, &tracker.unstored, 9, 3)
	if given := track(Acknowledged{}, nil); given != (Checkpoint{Epoch: 3, Position: 5}) {
		t.Fatalf("the checkpoint is %+v", given)
	}
}
