// Package catalogue is what shops offer: it lists vouchers with their live stock, and lets staff create, edit and
// withdraw vouchers and flash sales.
package catalogue

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/account"
	"snapup/internal/commerce/draw"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/recovery"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/ident"
)

// loadLockWait is how long a request waits for another API that is loading the same sale.
const loadLockWait = 2 * time.Second

// Editor makes the changes that staff ask for.
type Editor struct {
	DB        *sqlx.DB
	Redis     inventory.RedisStore
	Listings  *Listings
	Directory *sale.Directory
	Live      *sale.LiveCache
	Loader    recovery.Loader
	Draws     *draw.Service
	// Streams are those of RegisterStreams.
	Streams []inventory.Stream
	Log     zerolog.Logger
	// CheckPrice refuses a price in fen that buyers could not pay. It is not asked about a free voucher, and may be nil.
	CheckPrice func(payValue int64) error
}

// ManagedSale returns a sale, provided that it belongs to one of this person's shops.
func (e Editor) ManagedSale(ctx context.Context, by account.Staff, id ident.Voucher) (sale.Sale, error) {
	found, err := e.Directory.Get(ctx, id)
	if err != nil {
		return found, err
	}
	return found, by.MayManage(found.ShopID)
}

// Managed is a voucher as those who may edit it see it.
type Managed struct {
	Listing
	HasOrders bool `json:"hasOrders" doc:"If so, its prices are fixed and its terms can only be widened."`
}

// Read returns a voucher of this person's shops as it is now, from no cache. It may be a draft.
func (e Editor) Read(ctx context.Context, by account.Staff, id ident.Voucher) (Managed, error) {
	listings, err := e.Listings.read(ctx, []ident.Voucher{id})
	if err != nil || len(listings) == 0 {
		return Managed{}, cmp.Or[error](err, voucher.ErrNotFound)
	}
	if err := by.MayManage(listings[0].ShopID); err != nil {
		return Managed{}, err
	}
	if listings[0].Type == voucher.FlashSale {
		if err := e.Directory.Reread(ctx, []ident.Voucher{id}); err != nil {
			return Managed{}, err
		}
		e.Live.Invalidate(id)
	}
	if listings, err = e.Listings.WithLiveStock(ctx, listings); err != nil {
		return Managed{}, err
	}
	hasOrders, err := order.AnyOfVoucher(ctx, e.DB, id)
	return Managed{Listing: listings[0], HasOrders: hasOrders}, err
}

// logUndelivered logs why Redis did not get a change that MySQL has committed, if it did not.
// The request succeeds all the same, because recovery.Upkeep delivers the change.
func (e Editor) logUndelivered(id ident.Voucher, err error) {
	if err != nil && !errors.Is(err, inventory.ErrNotLoaded) {
		e.Log.Warn().Err(err).Int64("voucher", int64(id)).Msg("saved in MySQL; Redis will follow")
	}
}
