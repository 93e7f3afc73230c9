package recovery

import (
	"sync"
	"sync/atomic"

	"snapup/internal/commerce/inventory"
)

// Tracker holds what this API has learnt from selling on one stream: how far the stream had come, and which
// acknowledged orders may not be in MySQL yet. With that, the API can notice a loss of data and make it good.
type Tracker struct {
	// selling is held from the start of a script call until its orders are kept, so a change of epoch misses none.
	selling sync.Mutex
	// epoch is the one that this API has joined, and seenPosition the highest position it has seen in that epoch.
	epoch, seenPosition atomic.Int64
	unstored            unstoredOrders
}

// Checkpoint is the least that Redis must still have for this API to sell on it.
type Checkpoint struct{ Epoch, Position int64 }

// Acknowledged is what one call of the purchase script has told its buyers.
type Acknowledged struct {
	// Added and Removed are the ledger's positions after the call.
	Added, Removed int64
	// Won are the new orders, and Repeated the earlier orders of buyers who were told already_bought.
	Won, Repeated []inventory.Reservation
}

// Track runs one call of the purchase script, and keeps the orders that it acknowledges.
// No buyer may be answered before Track returns.
func (t *Tracker) Track(sell func(Checkpoint) (Acknowledged, error)) error {
	t.selling.Lock()
	defer t.selling.Unlock()
	acknowledged, err := sell(t.checkpoint())
	if err != nil {
		return err
	}
	t.seenPosition.Store(max(t.seenPosition.Load(), acknowledged.Added))
	// If the stream is empty, every order that an answer could name has been stored.
	if acknowledged.Added > acknowledged.Removed {
		t.unstored.add(acknowledged.Added, acknowledged.Won, acknowledged.Repeated)
	}
	return nil
}

// UnstoredCount is how many acknowledged orders this API has not yet seen in MySQL.
func (t *Tracker) UnstoredCount() int64 { return t.unstored.count() }

func (t *Tracker) checkpoint() Checkpoint {
	return Checkpoint{Epoch: t.epoch.Load(), Position: t.seenPosition.Load()}
}

// enterEpoch waits for the script call in flight, so its orders are kept before any are handed back.
func (t *Tracker) enterEpoch(epoch int64) {
	t.selling.Lock()
	defer t.selling.Unlock()
	t.epoch.Store(epoch)
	t.seenPosition.Store(0)
	t.unstored.resetPositions()
}
