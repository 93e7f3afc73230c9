package recovery

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/waitlist"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const (
	upkeepEvery = 250 * time.Millisecond
	// finishAfter is how long after its end a sale stays in Redis, to answer the crowd's last requests.
	finishAfter   = 10 * time.Second
	parallelSales = 8
)

// Upkeep compares each unfinished sale in Redis with MySQL, several times a second, and does whatever is due.
// Every API runs it. Each of its tasks is safe to repeat, and to run on two APIs at once.
type Upkeep struct {
	DB        *sqlx.DB
	Redis     inventory.RedisStore
	Directory *sale.Directory
	Live      *sale.LiveCache
	Loader    Loader
	Waitlist  waitlist.Service
	Log       zerolog.Logger
}

// Run works until ctx ends. Each stream has a loop of its own, so one server that is down holds up no other.
func (u Upkeep) Run(ctx context.Context) {
	u.Directory.OnEachStream(ctx, func(ctx context.Context, stream inventory.Stream) {
		loop.Every(ctx, u.Log, "looking after sales on "+string(stream), upkeepEvery, func(ctx context.Context) error {
			return u.checkStream(ctx, stream)
		})
	})
}

// task is the one thing that a sale needs next.
type task uint8

const (
	noTask task = iota
	loadTask
	syncSettingsTask
	finishTask
	lapseOffersTask
)

func taskFor(s sale.Sale, status inventory.SaleStatus) task {
	switch {
	case needsLoad(s.SaleRow, status):
		if !status.Loaded && !status.IsDrained(s.Epoch) {
			return noTask // It has stopped selling already, and waits for the workers.
		}
		return loadTask
	case status.Version != s.Version:
		return syncSettingsTask
	case status.Ledger.Now.Sub(s.ClosesAt()) > finishAfter && status.IsDrained(s.Epoch):
		return finishTask
	case status.OverdueOffers > 0:
		return lapseOffersTask
	}
	return noTask
}

func (u Upkeep) checkStream(ctx context.Context, stream inventory.Stream) error {
	sales := u.Directory.Unfinished(stream)
	statuses, err := u.Redis.ReadStatuses(ctx, sale.Refs(sales))
	if err != nil {
		return err
	}
	var tasks errgroup.Group
	tasks.SetLimit(parallelSales)
	for _, s := range sales {
		status := statuses[s.ID]
		switch taskFor(s, status) {
		case loadTask:
			tasks.Go(func() error { return u.Loader.Load(ctx, s.ID, 0) })
		case syncSettingsTask:
			tasks.Go(func() error { return u.syncSettings(ctx, s.ID, status.Version) })
		case finishTask:
			tasks.Go(func() error { return u.finish(ctx, s.ID, s.Version) })
		case lapseOffersTask:
			tasks.Go(func() error { return u.Waitlist.LapseOffers(ctx, s.SaleRef, status.Ledger.Now) })
		}
	}
	return errors.Join(tasks.Wait(), u.deleteFinishedSales(ctx, stream))
}

// syncSettings gives Redis the settings that MySQL has, after an edit that reached only one of them.
func (u Upkeep) syncSettings(ctx context.Context, id ident.Voucher, redisVersion int64) error {
	var current sale.Sale
	err := mysqlx.InTx(ctx, u.DB, func(tx *sqlx.Tx) (err error) {
		current, err = sale.Lock(ctx, tx, id)
		if err != nil || current.Version >= redisVersion {
			return err
		}
		// Redis has a removal of stock that MySQL never committed. Only a higher version can undo it there.
		current.Version = redisVersion + 1
		return inventory.SaveSale(ctx, tx, current.SaleRow)
	})
	if err != nil {
		return err
	}
	u.Directory.Put(current)
	err = u.Redis.ApplySettings(ctx, current.SaleRef, current.Settings())
	u.Live.Invalidate(id)
	if _, disagrees := errors.AsType[*inventory.TooFewUnsoldError](err); disagrees {
		return inventory.RequestReload(ctx, u.DB, id)
	}
	if errors.Is(err, inventory.ErrNotLoaded) {
		return nil // Loading will bring the settings.
	}
	return err
}

// finish leaves a sale that is over to MySQL alone, unless it has been edited since that version.
func (u Upkeep) finish(ctx context.Context, id ident.Voucher, version int64) error {
	return mysqlx.InTx(ctx, u.DB, func(tx *sqlx.Tx) error {
		row, err := inventory.LockSale(ctx, tx, id)
		if err != nil || row.Version != version || row.Phase != inventory.Open {
			return err
		}
		if err := waitlist.DeleteList(ctx, tx, id); err != nil {
			return err
		}
		row.Phase = inventory.Finished
		return inventory.SaveSale(ctx, tx, row)
	})
}

// deleteFinishedSales deletes what Redis holds of the sales that are finished, or that MySQL does not know.
func (u Upkeep) deleteFinishedSales(ctx context.Context, stream inventory.Stream) error {
	ids, err := u.Redis.ListSales(ctx, stream)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if known, found := u.Directory.Known(id); found && known.Phase != inventory.Finished {
			continue
		}
		// The row stays locked meanwhile, so that an edit cannot reopen the sale while its keys are being deleted.
		err := mysqlx.InTx(ctx, u.DB, func(tx *sqlx.Tx) error {
			current, err := sale.Lock(ctx, tx, id)
			if err == nil && current.Phase != inventory.Finished {
				u.Directory.Put(current)
				return nil
			}
			if err != nil && !errors.Is(err, inventory.ErrNoSuchSale) {
				return err
			}
			return u.Redis.DeleteSale(ctx, inventory.SaleRef{ID: id, Stream: stream})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
