package catalogue

import (
	"cmp"
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/draw"
	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

var errNotOrdinary = fault.Field("type",
	"必须是 0；秒杀券请用 POST /voucher/seckill", "must be 0; a flash sale is made with POST /voucher/seckill")

// CreateVoucher adds an ordinary voucher.
func (e Editor) CreateVoucher(ctx context.Context, by account.Staff, typed NewVoucher) (ident.Voucher, error) {
	v, err := typed.toVoucher(by)
	if err != nil {
		return 0, err
	}
	if v.Type != voucher.Ordinary {
		return 0, errNotOrdinary
	}
	if err := cmp.Or(checkValidity(v.Terms, time.Time{}), e.checkPrices(v, typed.Confirmations)); err != nil {
		return 0, err
	}
	err = mysqlx.InTx(ctx, e.DB, func(tx *sqlx.Tx) (err error) {
		v.ID, err = insertVoucher(ctx, tx, by, v)
		if err != nil {
			return err
		}
		if err := announce(ctx, tx, event.VoucherCreated, v); err != nil {
			return err
		}
		return idempotency.RecordAnswer(ctx, tx, v.ID)
	})
	e.Listings.invalidate(ctx, v.ID, v.Shops())
	return v.ID, err
}

// CreateSale adds a voucher and puts it on flash sale, unless it is a draft.
func (e Editor) CreateSale(ctx context.Context, by account.Staff, typed NewSale) (ident.Voucher, error) {
	v, err := typed.toVoucher(by)
	if err != nil {
		return 0, err
	}
	v.Type = voucher.FlashSale
	row, err := typed.toSaleRow()
	if err := cmp.Or(err, checkValidity(v.Terms, row.End), e.checkPrices(v, typed.Confirmations)); err != nil {
		return 0, err
	}
	// A draft gets its draw's seed and beacon when it is published.
	var drawTerms *draw.Terms
	if v.Draft {
		row.Phase = inventory.Finished
	} else if row.HasDraw() {
		made, err := e.Draws.NewTerms(ctx, row.Begin)
		if err != nil {
			return 0, err
		}
		drawTerms = &made
	}
	defer func() { e.Listings.invalidate(ctx, row.ID, v.Shops()) }()
	err = mysqlx.InTx(ctx, e.DB, func(tx *sqlx.Tx) (err error) {
		row.ID, err = insertVoucher(ctx, tx, by, v)
		if err != nil {
			return err
		}
		row.Stream = e.Streams[int(row.ID)%len(e.Streams)]
		if err := insertSale(ctx, tx, v, row, drawTerms); err != nil {
			return err
		}
		return idempotency.RecordAnswer(ctx, tx, row.ID)
	})
	if err != nil {
		return 0, err
	}
	if !v.Draft {
		e.logUndelivered(row.ID, e.Loader.Load(ctx, row.SaleRef, loadLockWait))
	}
	return row.ID, nil
}

func insertVoucher(ctx context.Context, tx *sqlx.Tx, by account.Staff, v voucher.Voucher) (ident.Voucher, error) {
	if err := checkShops(ctx, tx, by, v, nil); err != nil {
		return 0, err
	}
	if err := checkRoomInLists(ctx, tx, v, nil); err != nil {
		return 0, err
	}
	return voucher.Insert(ctx, tx, v)
}

func insertSale(ctx context.Context, tx *sqlx.Tx, v voucher.Voucher, row inventory.SaleRow, drawTerms *draw.Terms) error {
	if err := inventory.InsertSale(ctx, tx, row); err != nil || v.Draft {
		return err
	}
	if drawTerms != nil {
		if err := drawTerms.Insert(ctx, tx, row.ID); err != nil {
			return err
		}
	}
	row.Total = row.Stock
	return sale.Sale{SaleRow: row, PayValue: v.PayValue}.Announce(ctx, tx, event.SaleCreated)
}

// announce puts an event about a voucher in the feed, unless it is a draft. The event keeps the present price.
func announce(ctx context.Context, tx *sqlx.Tx, kind event.Type, v voucher.Voucher) error {
	if v.Draft {
		return nil
	}
	change := event.OfVoucher(kind, v.ID)
	change.Amount = &v.PayValue
	return event.Record(ctx, tx, change)
}
