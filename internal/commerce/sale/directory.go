package sale

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
)

const (
	refreshEvery = 500 * time.Millisecond
	// Each refresh reads this far back again, because a transaction may commit well after it has written its row.
	refreshOverlap = 15 * time.Second
	// newStreamsEvery is how soon OnEachStream notices a stream that the directory has learnt of.
	newStreamsEvery = 100 * time.Millisecond
)

// Directory is this API's copy of every sale and stream, so that a purchase never has to ask MySQL.
// It is at most half a second behind the changes that other APIs make.
type Directory struct {
	db       *sqlx.DB
	redis    inventory.RedisStore
	searches *batch.Batcher[search]
	// searchedAt is used only by the one search that runs at a time.
	searchedAt time.Time

	mu    sync.RWMutex
	sales map[ident.Voucher]Sale
	// streams holds every known stream, with the epoch that SetEpoch last gave it.
	streams map[inventory.Stream]int64

	// inUse holds the sales that were passed to MarkInUse.
	inUse sync.Map

	// refreshedAt is on MySQL's clock, and is used only by Run.
	refreshedAt time.Time
}

// OpenDirectory reads every sale. Run must follow.
func OpenDirectory(ctx context.Context, db *sqlx.DB, redis inventory.RedisStore) (*Directory, error) {
	d := &Directory{db: db, redis: redis, sales: map[ident.Voucher]Sale{}, streams: map[inventory.Stream]int64{}}
	d.searches = batch.New(searchLimits, d.searchAll)
	return d, d.refresh(ctx)
}

// Run keeps the directory up to date until ctx ends.
func (d *Directory) Run(ctx context.Context, log zerolog.Logger) {
	loop.Every(ctx, log, "reading sales", refreshEvery, d.refresh)
}

// Known returns a sale if the directory has it.
func (d *Directory) Known(id ident.Voucher) (Sale, bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	sale, found := d.sales[id]
	return sale, found
}

// Published is Known for shoppers, to whom a draft does not exist.
func (d *Directory) Published(id ident.Voucher) (Sale, bool) {
	if sale, found := d.Known(id); found && !sale.Draft {
		return sale, true
	}
	return Sale{}, false
}

// Get returns a sale, and asks MySQL for one that the directory lacks. Use Locate for an id that anyone may make up.
func (d *Directory) Get(ctx context.Context, id ident.Voucher) (Sale, error) {
	if sale, found := d.Known(id); found {
		return sale, nil
	}
	sale, err := Find(ctx, d.db, id)
	if err == nil {
		d.Put(sale)
	}
	return sale, err
}

// Put takes in sales that were read from MySQL. It ignores one whose version is older than the directory's.
func (d *Directory) Put(sales ...Sale) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, sale := range sales {
		if sale.Version >= d.sales[sale.ID].Version {
			d.sales[sale.ID] = sale
		}
		d.addStreamLocked(sale.Stream)
	}
}

func (d *Directory) addStreamLocked(stream inventory.Stream) {
	if _, known := d.streams[stream]; !known {
		d.streams[stream] = 0
	}
}

// Unfinished returns the sales of a stream that Redis should hold.
func (d *Directory) Unfinished(stream inventory.Stream) []Sale {
	return d.Matching(func(sale Sale) bool { return sale.Stream == stream && sale.Phase != inventory.Finished })
}

// Matching returns the sales that are wanted, in no order.
func (d *Directory) Matching(isWanted func(Sale) bool) (sales []Sale) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, sale := range d.sales {
		if isWanted(sale) {
			sales = append(sales, sale)
		}
	}
	return sales
}

// HasBeenOverFor reports whether a sale's end is at least so long ago.
func (d *Directory) HasBeenOverFor(id ident.Voucher, atLeast time.Duration) bool {
	sale, found := d.Known(id)
	return found && sale.Phase == inventory.Finished && time.Since(sale.End) >= atLeast
}

// Streams lists the known streams, in no order.
func (d *Directory) Streams() []inventory.Stream {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Collect(maps.Keys(d.streams))
}

// OnEachStream runs a goroutine for every stream, including those that appear later.
// It returns once ctx has ended and they all have returned.
func (d *Directory) OnEachStream(ctx context.Context, run func(context.Context, inventory.Stream)) {
	list := func(context.Context) ([]inventory.Stream, error) { return d.Streams(), nil }
	loop.ForEach(ctx, zerolog.Nop(), "listing streams", newStreamsEvery, list, run)
}

// SetEpoch records the epoch that MySQL has for a stream.
func (d *Directory) SetEpoch(stream inventory.Stream, epoch int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.streams[stream] = epoch
}

// Epoch returns what SetEpoch was last given for a stream.
func (d *Directory) Epoch(stream inventory.Stream) int64 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.streams[stream]
}

// Epochs returns Epoch for every known stream.
func (d *Directory) Epochs() map[inventory.Stream]int64 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return maps.Clone(d.streams)
}

// MarkInUse notes that someone is buying from a sale, or has found it closed. Such sales are compared with Redis
// most often.
func (d *Directory) MarkInUse(id ident.Voucher) { d.inUse.Store(id, struct{}{}) }

// TakeInUse reports whether a sale has been marked as in use since the last call.
func (d *Directory) TakeInUse(id ident.Voucher) bool {
	_, marked := d.inUse.LoadAndDelete(id)
	return marked
}

func (d *Directory) refresh(ctx context.Context) error {
	streams, err := inventory.StreamRows(ctx, d.db)
	if err != nil || len(streams) == 0 {
		return err
	}
	now := streams[0].ReadAt
	rows, err := d.readChangedRows(ctx, now)
	if err != nil {
		return err
	}
	sales, err := withVouchers(ctx, d.db, rows)
	if err != nil {
		return err
	}
	d.Put(sales...)
	d.refreshedAt = now

	d.mu.Lock()
	defer d.mu.Unlock()
	for _, stream := range streams {
		d.addStreamLocked(stream.Name)
	}
	return nil
}

// readChangedRows reads everything the first time, and also when MySQL's clock has stepped back.
func (d *Directory) readChangedRows(ctx context.Context, now time.Time) ([]inventory.SaleRow, error) {
	if d.refreshedAt.IsZero() || now.Before(d.refreshedAt) {
		return inventory.AllSales(ctx, d.db)
	}
	return inventory.SalesChangedSince(ctx, d.db, d.refreshedAt.Add(-refreshOverlap))
}
