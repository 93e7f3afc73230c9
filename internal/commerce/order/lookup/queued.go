package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

// streamTimeout keeps a frozen master of a Cluster from hiding the orders that are stored, or queued on the others.
const streamTimeout = 700 * time.Millisecond

var errCannotTell = fault.New(fault.OutcomeUnknown,
	"暂时无法查询订单，请稍后再试", "Orders cannot be looked up just now; try again shortly")

// queuedQuery asks, in a batch, for a buyer's orders that may still be queued. Its VoucherID is 0 for all sales.
type queuedQuery struct {
	inventory.BuyerInSale
	reading *queuedReading
}

// queuedReading is what Redis has said to a whole batch. Unless err is set, any order that was asked for and is not
// here is in MySQL. Those that are here may be there too.
type queuedReading struct {
	// epochs are the streams that were read, with the epochs that this API knew beforehand.
	epochs  map[inventory.Stream]int64
	byBuyer map[ident.User][]entryOnStream
	err     error
}

type entryOnStream struct {
	entry  inventory.Entry
	stream inventory.Stream
}

func (r *queuedReading) find(userID ident.User, id ident.Order) (*inventory.Entry, inventory.Stream) {
	for _, found := range r.byBuyer[userID] {
		if found.entry.OrderID == id {
			return &found.entry, found.stream
		}
	}
	return nil, ""
}

func (f *Finder) readQueued(buyer inventory.BuyerInSale) *queuedReading {
	query, err := f.queuedQueries.Do(queuedQuery{BuyerInSale: buyer})
	if err != nil {
		return &queuedReading{err: err}
	}
	return query.reading
}

// answerQueuedQueries reads the streams side by side, so that a frozen one leaves the others their time.
func (f *Finder) answerQueuedQueries(ctx context.Context, queries []queuedQuery) error {
	reading := &queuedReading{epochs: f.directory.Epochs(), byBuyer: map[ident.User][]entryOnStream{}}
	buyers := slicex.Map(queries, func(q queuedQuery) inventory.BuyerInSale { return q.BuyerInSale })
	var mu sync.Mutex
	var streams errgroup.Group
	for stream, epoch := range reading.epochs {
		streams.Go(func() error {
			entries, err := f.redis.PossiblyQueued(ctx, stream, epoch, buyers)
			mu.Lock()
			defer mu.Unlock()
			for _, entry := range entries {
				reading.byBuyer[entry.UserID] = append(reading.byBuyer[entry.UserID], entryOnStream{entry, stream})
			}
			return err
		})
	}
	reading.err = streams.Wait()
	for i := range queries {
		queries[i].reading = reading
	}
	return nil
}

// FindInRedis looks for one of a buyer's orders among those that may still be queued. It returns nil if it finds none,
// which does not prove that there is none.
func (f *Finder) FindInRedis(userID ident.User, id ident.Order) *inventory.Entry {
	entry, _ := f.readQueued(inventory.BuyerInSale{UserID: userID}).find(userID, id)
	return entry
}

// possiblyQueued returns all of a buyer's orders that have no row yet, and perhaps some that have.
func (f *Finder) possiblyQueued(buyer inventory.BuyerInSale) (entries []inventory.Entry, err error) {
	reading := f.readQueued(buyer)
	if reading.err != nil {
		return nil, fmt.Errorf("%w: %w", errCannotTell, reading.err)
	}
	for _, found := range reading.byBuyer[buyer.UserID] {
		if buyer.VoucherID == 0 || buyer.VoucherID == found.entry.VoucherID {
			entries = append(entries, found.entry)
		}
	}
	return entries, nil
}

// queuedOf returns a buyer's orders that have no row yet. Call it before reading their stored ones.
func (f *Finder) queuedOf(ctx context.Context, userID ident.User) ([]order.Record, error) {
	entries, err := f.possiblyQueued(inventory.BuyerInSale{UserID: userID})
	if err != nil {
		return nil, err
	}
	return f.withoutRows(ctx, entries)
}

// withoutRows returns the entries that have no row, as queued orders.
func (f *Finder) withoutRows(ctx context.Context, entries []inventory.Entry) ([]order.Record, error) {
	ids := slicex.Map(entries, func(e inventory.Entry) ident.Order { return e.OrderID })
	stored, err := order.StoredReservations(ctx, f.db, ids)
	var queued []order.Record
	for _, entry := range entries {
		if _, hasRow := stored[entry.OrderID]; !hasRow {
			queued = append(queued, queuedRecord(entry))
		}
	}
	return queued, err
}

func queuedRecord(entry inventory.Entry) order.Record {
	return order.Record{
		ID:         entry.OrderID,
		VoucherID:  entry.VoucherID,
		State:      inventory.Queued,
		Unit:       entry.Unit,
		CreateTime: apitime.Of(entry.AcceptedAt),
		UserID:     entry.UserID,
	}
}

// buyerInStreams returns the buyer of an order whose entry is in a stream, or 0.
func (f *Finder) buyerInStreams(ctx context.Context, id ident.Order) (ident.User, error) {
	streams, err := inventory.Streams(ctx, f.db)
	if err != nil || id <= 0 {
		return 0, err
	}
	for _, stream := range streams {
		entry, found, err := f.redis.FindEntry(ctx, stream, id)
		if err != nil || found {
			return entry.UserID, err
		}
	}
	return 0, nil
}

// checkEpochs fails unless epochs has all the streams of these rows, with their present epochs. Otherwise an order may
// be queued on a stream or a master that this API has not heard of yet.
func checkEpochs(epochs map[inventory.Stream]int64, rows []inventory.StreamRow) error {
	if slices.ContainsFunc(rows, func(row inventory.StreamRow) bool { return row.Epoch != epochs[row.Name] }) {
		return inventory.ErrNotLoaded
	}
	return nil
}

// checkRecovered fails, as a rule with busy, unless these epochs are the present ones, and every order that Redis may
// have lost before them is in MySQL.
func (f *Finder) checkRecovered(ctx context.Context, epochs map[inventory.Stream]int64) error {
	for stream, epoch := range epochs {
		ledger, err := f.redis.ReadLedger(ctx, stream)
		if err != nil {
			return err
		}
		if !ledger.IsRecovered() || ledger.Epoch != epoch {
			return inventory.ErrNotLoaded
		}
	}
	rows, err := inventory.StreamRows(ctx, f.db)
	return cmp.Or(err, checkEpochs(epochs, rows))
}
