package recovery

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/waitlist"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/lock"
	"snapup/internal/platform/mysqlx"
)

// Loader builds sales in Redis from MySQL. That serves a new sale as well as one that Redis has lost or got wrong.
type Loader struct {
	DB        *sqlx.DB
	Redis     inventory.RedisStore
	Locks     *lock.Locker
	Directory *sale.Directory
	Live      *sale.LiveCache
	Log       zerolog.Logger
}

// Load builds a sale if it needs that. While some of its orders are still on their way to MySQL, Load only stops it
// from selling, and a later call does the rest.
//
// If another API is loading the sale, Load waits up to lockWait and then leaves it to that one. The lock only saves
// work. Two loaders cannot do harm, because only the one that closed the sale last can publish it.
func (l Loader) Load(ctx context.Context, id ident.Voucher, lockWait time.Duration) error {
	err := l.Locks.Do(ctx, "sale:"+id.String(), lockWait, func(ctx context.Context) error { return l.load(ctx, id) })
	if errors.Is(err, lock.ErrHeld) {
		return nil
	}
	return err
}

func needsLoad(row inventory.SaleRow, status inventory.SaleStatus) bool {
	return row.Phase == inventory.Loading || (row.Phase == inventory.Open && !status.Loaded)
}

func (l Loader) load(ctx context.Context, id ident.Voucher) error {
	current, err := sale.Find(ctx, l.DB, id)
	if err != nil {
		return err
	}
	defer func() { l.Directory.Put(current) }()
	status, err := l.Redis.ReadStatus(ctx, current.SaleRef)
	if err != nil || !needsLoad(current.SaleRow, status) {
		return err
	}

	closed, err := l.Redis.CloseSale(ctx, current.SaleRef)
	if err != nil {
		return err
	}
	// Now that the sale is closed it gets no more orders, so this reading tells for good whether they are all stored.
	status, err = l.Redis.ReadStatus(ctx, current.SaleRef)
	if err != nil || !status.IsDrained(current.Epoch) {
		return err
	}
	epoch := status.Ledger.Epoch
	if !closed.Salvaged {
		queuedAny, err := l.salvage(ctx, closed, epoch, cmp.Or(closed.OldEpoch, current.Epoch))
		if err != nil || queuedAny {
			return err
		}
	}

	snapshot, waiters, err := l.openInMySQL(ctx, id, epoch)
	if err != nil || snapshot.Phase != inventory.Open || snapshot.Epoch != epoch {
		return err
	}
	current = snapshot.Sale
	return l.publish(ctx, closed, snapshot.contents(waiters))
}

// salvage queues the orders that only the sale's old list of buyers in Redis still knows, before that list is replaced.
func (l Loader) salvage(
	ctx context.Context, closed inventory.ClosedSale, streamEpoch, entryEpoch int64,
) (queuedAny bool, err error) {
	holders, err := l.Redis.Holders(ctx, closed.SaleRef)
	if err != nil {
		return false, err
	}
	missing, err := order.NotStored(ctx, l.DB, holders)
	if err != nil || len(missing) == 0 {
		return false, err
	}
	_, err = handBack(ctx, l.Redis, l.Log.With().Str("stream", string(closed.Stream)).Logger(), inventory.HandBack{
		Stream: closed.Stream, StreamEpoch: streamEpoch, EntryEpoch: entryEpoch, Orders: missing,
	})
	if err != nil {
		return false, err
	}
	return true, l.Redis.MarkSalvaged(ctx, closed)
}

// openInMySQL puts the epoch on the sale's row, which keeps out late orders of earlier epochs, and then reads the sale.
func (l Loader) openInMySQL(
	ctx context.Context, id ident.Voucher, epoch int64,
) (snapshot Snapshot, waiters []inventory.Waiter, err error) {
	if err := inventory.MarkOpenInEpoch(ctx, l.DB, id, epoch); err != nil {
		return snapshot, nil, err
	}
	err = mysqlx.InSnapshot(ctx, l.DB, func(tx *sqlx.Tx) (err error) {
		snapshot, err = ReadSnapshot(ctx, tx, id)
		if err != nil {
			return err
		}
		waiters, err = waitlist.Waiters(ctx, tx, id)
		return err
	})
	return snapshot, waiters, err
}

func (l Loader) publish(ctx context.Context, closed inventory.ClosedSale, contents inventory.SaleContents) error {
	published, err := l.Redis.PublishSale(ctx, closed, contents)
	if published {
		l.Live.Invalidate(closed.ID)
		l.Log.Info().Int64("voucher", int64(closed.ID)).Int64("stock", contents.Stock).
			Int("buyers", len(contents.Holders)).Msg("sale loaded")
	}
	return err
}
