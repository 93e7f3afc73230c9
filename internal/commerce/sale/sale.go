// Package sale is what an API knows of the flash sales: each one's terms, kept in memory by a Directory, and its live
// stock. It changes nothing in either store.
package sale

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

// Sale is a flash sale's row, with what its voucher adds to it.
type Sale struct {
	inventory.SaleRow
	ShopID   int64
	PayValue int64
	// Withdrawn is set unless the voucher is listed, so for a draft too.
	Withdrawn bool
	// Draft is set if the sale has never been published. Its phase is then Finished, so that Redis does not hold it.
	Draft bool
}

// Find reads a sale from MySQL. It fails with inventory.ErrNoSuchSale if there is none.
func Find(ctx context.Context, db sqlx.QueryerContext, id ident.Voucher) (Sale, error) {
	row, err := inventory.FindSale(ctx, db, id)
	if err != nil {
		return Sale{}, err
	}
	return withVoucher(ctx, db, row)
}

// Lock is Find that also locks the sale's row until the transaction ends.
func Lock(ctx context.Context, tx *sqlx.Tx, id ident.Voucher) (Sale, error) {
	row, err := inventory.LockSale(ctx, tx, id)
	if err != nil {
		return Sale{}, err
	}
	return withVoucher(ctx, tx, row)
}

func withVoucher(ctx context.Context, db sqlx.QueryerContext, row inventory.SaleRow) (Sale, error) {
	sales, err := withVouchers(ctx, db, []inventory.SaleRow{row})
	if err != nil {
		return Sale{}, err
	}
	return sales[0], nil
}

// withVouchers completes rows that were read before this call. A withdrawal changes the voucher and raises the sale's
// version in one transaction, so reading in that order never pairs the new version with a voucher that is still listed.
func withVouchers(ctx context.Context, db sqlx.QueryerContext, rows []inventory.SaleRow) ([]Sale, error) {
	ids := slicex.Map(rows, func(row inventory.SaleRow) ident.Voucher { return row.ID })
	vouchers, err := voucher.Summaries(ctx, db, ids)
	if err != nil {
		return nil, err
	}
	return slicex.Map(rows, func(row inventory.SaleRow) Sale {
		v := vouchers[row.ID]
		return Sale{SaleRow: row, ShopID: v.ShopID, PayValue: v.PayValue, Withdrawn: v.Unlisted, Draft: v.Draft}
	}), nil
}

// ClosesAt is when purchases stop. For a withdrawn sale that is long ago.
func (s Sale) ClosesAt() time.Time {
	if s.Withdrawn {
		return time.UnixMilli(0)
	}
	return s.End
}

// Settings are the sale's terms as Redis takes them.
func (s Sale) Settings() inventory.Settings {
	return inventory.Settings{
		Version:      s.Version,
		Total:        s.Total,
		Begin:        s.Begin,
		End:          s.ClosesAt(),
		Paused:       s.Paused,
		OfferSeconds: s.OfferSeconds,
		IsPlain:      !s.HasDraw() && s.Eligibility.IsZero(),
	}
}

// Refs returns what it takes to find each of the sales in Redis.
func Refs(sales []Sale) []inventory.SaleRef {
	return slicex.Map(sales, func(s Sale) inventory.SaleRef { return s.SaleRef })
}
