package sale

import (
	"context"
	"fmt"
	"slices"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/slicex"
)

// searchEvery bounds what any flood of made-up ids costs MySQL.
const searchEvery = 10 * time.Millisecond

var searchLimits = batch.Limits{Size: 1000, Queued: 20, Wait: 500 * time.Millisecond, Timeout: time.Second}

// Location says which store answers for a sale.
type Location struct {
	inventory.SaleRef
	// Finished is set once only MySQL has the sale.
	Finished bool
	HasRules bool
}

// Locate finds a sale by an id that anyone may have made up. Another API may have created the sale only just now, so
// an id that the directory lacks is looked for in Redis, which lets a sale without rules or a draw sell while MySQL is
// down, and then in MySQL. Only after that does Locate fail with inventory.ErrNoSuchSale. Such ids share their queries.
// A draft is treated as one of them, since it may have been published just now.
func (d *Directory) Locate(id ident.Voucher) (Location, error) {
	sale, found := d.Published(id)
	if !found {
		result, err := d.searches.Do(search{id: id})
		sale, found = d.Published(id)
		switch {
		case found:
		case result.foundOn != "":
			sale.SaleRef = inventory.SaleRef{ID: id, Stream: result.foundOn}
		case err != nil:
			return Location{}, fmt.Errorf("%w: %w", fault.ErrBusy, err)
		default:
			return Location{}, inventory.ErrNoSuchSale
		}
	}
	return Location{
		SaleRef: d.currentRef(sale), Finished: sale.Phase == inventory.Finished, HasRules: !sale.Eligibility.IsZero(),
	}, nil
}

// search asks for a sale that the directory lacks. foundOn is set if Redis has all that it takes to sell it.
type search struct {
	id      ident.Voucher
	foundOn inventory.Stream
}

func (d *Directory) searchAll(ctx context.Context, searches []search) error {
	ids := slicex.Map(searches, func(s search) ident.Voucher { return s.id })
	askingRedis, cancel := context.WithTimeout(ctx, liveReadTimeout)
	defer cancel()
	for _, stream := range d.Streams() {
		has, _ := d.redis.HasSales(askingRedis, stream, ids) // MySQL answers for a Redis that does not.
		isPlain := map[ident.Voucher]bool{}
		for i := range has {
			if _, isAsked := isPlain[ids[i]]; has[i] && !isAsked {
				isPlain[ids[i]] = d.redis.IsPlain(askingRedis, inventory.SaleRef{ID: ids[i], Stream: stream})
			}
			if isPlain[ids[i]] {
				searches[i].foundOn = stream
			}
		}
	}
	if !slices.ContainsFunc(searches, func(s search) bool { return s.foundOn == "" }) {
		return nil
	}
	loop.Sleep(ctx, searchEvery-time.Since(d.searchedAt))
	d.searchedAt = time.Now()
	return d.Reread(ctx, ids)
}

// Reread takes in what MySQL has of these sales now. ids must not be empty.
func (d *Directory) Reread(ctx context.Context, ids []ident.Voucher) error {
	rows, err := inventory.SalesByID(ctx, d.db, ids)
	if err != nil {
		return err
	}
	sales, err := withVouchers(ctx, d.db, rows)
	d.Put(sales...)
	return err
}

// currentRef is a sale's reference with the latest epoch that this API knows, so that a master which has been replaced
// does not answer for the sale.
func (d *Directory) currentRef(sale Sale) inventory.SaleRef {
	ref := sale.SaleRef
	ref.Epoch = max(ref.Epoch, d.Epoch(ref.Stream))
	return ref
}
