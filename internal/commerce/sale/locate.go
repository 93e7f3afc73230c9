package sale

import (
	"context"
	"fmt"
	"maps"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

var searchLimits = batch.Limits{Size: 1000, Queued: 20, Wait: 500 * time.Millisecond, Timeout: time.Second}

// Location says which store answers for a sale.
type Location struct {
	inventory.SaleRef
	// Finished is set once only MySQL has the sale.
	Finished bool
}

// Locate finds a sale without asking MySQL, so a flood of made-up ids costs MySQL nothing. A sale that another API has
// only just created is looked for in Redis. Locate fails with inventory.ErrNoSuchSale if it is not there either.
func (d *Directory) Locate(id ident.Voucher) (Location, error) {
	if sale, found := d.Known(id); found {
		return Location{SaleRef: sale.SaleRef, Finished: sale.Phase == inventory.Finished}, nil
	}
	search, err := d.searches.Do(streamSearch{id: id})
	if err == nil && search.foundOn == "" {
		err = inventory.ErrNoSuchSale
	}
	return Location{SaleRef: inventory.SaleRef{ID: id, Stream: search.foundOn}}, err
}

// streamSearch asks which stream a sale is on.
type streamSearch struct {
	id      ident.Voucher
	foundOn inventory.Stream
}

func (d *Directory) searchStreams(ctx context.Context, searches []streamSearch) error {
	ids := slicex.Map(searches, func(search streamSearch) ident.Voucher { return search.id })
	d.mu.RLock()
	refreshedEpochs := maps.Clone(d.streams)
	d.mu.RUnlock()

	for stream, refreshedEpoch := range refreshedEpochs {
		has, epoch, err := d.redis.HasSales(ctx, stream, ids)
		if err != nil {
			return fmt.Errorf("%w: %w", fault.ErrBusy, err)
		}
		if epoch != refreshedEpoch {
			return inventory.ErrNotLoaded // See RefreshInEpoch.
		}
		for i := range searches {
			if has[i] {
				searches[i].foundOn = stream
			}
		}
	}
	return nil
}
