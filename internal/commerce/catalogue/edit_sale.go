package catalogue

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/draw"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/recovery"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

var (
	errNotInForce = fault.New(fault.OutcomeUnknown,
		"修改已保存，但尚未确认生效，秒杀可能还会按原设置进行片刻",
		"The change is saved, but Redis has not confirmed it, so the sale may go on as before for a moment")
	errOfferIsFixed = fault.Field("offerSeconds", "发布后不能修改", "cannot be changed once the sale is published")
)

// EditSale is Edit for a flash sale. It fails with inventory.ErrNoSuchSale for any other id.
func (e Editor) EditSale(ctx context.Context, by account.Staff, id ident.Voucher, change Change) error {
	return e.updateSale(ctx, by, id, change.mayStopPurchases(), func(tx *sqlx.Tx, edit *voucherEdit, edited *sale.Sale) error {
		before := *edited
		if err := cmp.Or(change.applyToVoucher(&edit.after), change.applyToRow(&edited.SaleRow)); err != nil {
			return err
		}
		edited.PayValue = edit.after.PayValue
		if edit.publishes() {
			edited.Draft, edited.Withdrawn = false, false
		}
		if err := checkSaleEdit(*edit, before, *edited); err != nil {
			return err
		}
		if err := e.checkEdit(ctx, tx, by, *edit, change.Confirmations, edited.End); err != nil {
			return err
		}
		if err := e.updateDraw(ctx, tx, before, *edited); err != nil {
			return err
		}
		// These two come last, because they change Redis before the edit commits.
		if err := e.removeUnits(ctx, before, *edited); err != nil {
			return err
		}
		if err := e.closeIfTermsChange(ctx, tx, *edit, before, edited); err != nil {
			return err
		}
		return edit.save(ctx, tx)
	})
}

func checkSaleEdit(edit voucherEdit, before, after sale.Sale) error {
	switch {
	case !edit.publishes() && !after.IsEditedFrom(before):
		return nil
	case edit.isWithdrawn():
		return errWithdrawn
	case after.OfferSeconds != before.OfferSeconds && !before.Draft:
		return errOfferIsFixed
	}
	err := checkSaleRow(after.SaleRow)
	switch {
	case edit.publishes():
		return cmp.Or(err, checkEndIsAhead(after.SaleRow, 0))
	case after.End.After(before.End):
		return cmp.Or(err, checkEndIsAhead(after.SaleRow, justNow), checkValidity(edit.after.Terms, after.End))
	case after.End.Before(before.End):
		return cmp.Or(err, checkEndIsAhead(after.SaleRow, justNow))
	}
	return err
}

// updateDraw creates the draw of a sale that is being published, and moves the close of one that exists.
func (e Editor) updateDraw(ctx context.Context, tx *sqlx.Tx, before, after sale.Sale) error {
	switch {
	case !after.HasDraw() || after.Draft:
		return nil
	case before.Draft:
		terms, err := e.Draws.NewTerms(ctx, after.Begin)
		if err != nil {
			return err
		}
		return terms.Insert(ctx, tx, after.ID)
	case !after.Begin.Equal(before.Begin):
		return draw.MoveClose(ctx, tx, after.ID, after.Begin)
	}
	return nil
}

// closeIfTermsChange makes sure that nobody has bought, or can buy, on terms that the edit takes away.
func (e Editor) closeIfTermsChange(
	ctx context.Context, tx *sqlx.Tx, edit voucherEdit, before sale.Sale, after *sale.Sale,
) error {
	refusal := edit.refusalAfterOrders()
	switch {
	case refusal != nil:
	case after.PayWithinSeconds != before.PayWithinSeconds:
		refusal = fixedByOrders("payWithinSeconds")
	case after.LimitPerUser != before.LimitPerUser:
		refusal = fixedByOrders("limitPerUser")
	default:
		return nil
	}
	err := e.Loader.CloseUnsold(ctx, tx, &after.SaleRow)
	if errors.Is(err, recovery.ErrHasOrders) {
		return refusal
	}
	return err
}

func (e Editor) removeUnits(ctx context.Context, before, after sale.Sale) error {
	if after.Total >= before.Total {
		return nil
	}
	if after.Phase != inventory.Finished {
		if err := e.removeUnitsFromRedis(ctx, before, after.Total); err != nil {
			return err
		}
	}
	if after.Stock < 0 {
		return tooFewUnsold(before.Stock)
	}
	return nil
}

// removeUnitsFromRedis lowers a sale's total in Redis before MySQL commits it, so that the units cannot be sold in
// between. If the commit then fails, recovery.Upkeep puts them back.
func (e Editor) removeUnitsFromRedis(ctx context.Context, before sale.Sale, newTotal int64) error {
	settings := before.Settings()
	settings.Version++
	settings.Total = newTotal
	err := e.Redis.ApplySettings(ctx, before.SaleRef, settings)
	e.Live.Invalidate(before.ID)
	if tooFew, refused := errors.AsType[*inventory.TooFewUnsoldError](err); refused {
		return tooFewUnsold(tooFew.Unsold)
	}
	return err
}

func tooFewUnsold(unsold int64) error {
	return fault.Field("addStock", "只剩 %d 件未售出，不能减去更多", "cannot remove more than the %d unsold units", unsold)
}

// updateSale commits an edit under the sale's lock, and then passes it on to Redis. An order cannot be taken back, so
// an edit that may stop purchases succeeds only once Redis has it. Any other can follow a moment later.
func (e Editor) updateSale(
	ctx context.Context, by account.Staff, id ident.Voucher, mayStopPurchases bool,
	update func(*sqlx.Tx, *voucherEdit, *sale.Sale) error,
) error {
	var edited sale.Sale
	var edit voucherEdit
	err := mysqlx.InTx(ctx, e.DB, func(tx *sqlx.Tx) error {
		before, err := sale.Lock(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := e.Loader.Guard.Check(ctx, tx); err != nil {
			return err
		}
		if edit, err = beginEdit(ctx, tx, by, id); err != nil {
			return err
		}
		edited = before
		if idempotency.Changed(ctx) {
			return nil // An earlier sending has committed the edit, which may not have reached Redis yet.
		}
		if err := update(tx, &edit, &edited); err != nil {
			return err
		}
		if needsReload(before, edited) {
			edited.Phase = inventory.Loading
		}
		edited.Version += inventory.VersionStep
		if err := sale.Save(ctx, tx, before, edited); err != nil {
			return err
		}
		return idempotency.RecordChange(ctx, tx)
	})
	e.invalidateAfter(ctx, edit)
	if err != nil {
		return err
	}

	e.Directory.Put(edited)
	e.Live.Invalidate(id)
	if edited.Phase == inventory.Finished {
		return nil
	}
	err = e.Loader.Deliver(ctx, edited)
	if err != nil && mayStopPurchases {
		return fmt.Errorf("%w: %w", errNotInForce, err)
	}
	if err == nil && edited.Phase == inventory.Loading {
		err = e.Loader.Load(ctx, edited.SaleRef, loadLockWait)
	}
	e.logUndelivered(id, err)
	return nil
}

// needsReload reports whether new settings alone cannot bring an edit to Redis.
func needsReload(before, after sale.Sale) bool {
	if before.Draft {
		return !after.Draft
	}
	// Redis knows no negative stock, so it would sell added units that should only cover the shortfall.
	wasOversold := before.Phase == inventory.Open && before.Stock < 0
	reopens := before.Phase == inventory.Finished && after.End.After(before.End)
	return wasOversold || reopens
}
