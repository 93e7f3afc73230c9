package catalogue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/event"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

var errWithdrawn = fault.New(fault.WrongState, "该券已下架，只能修改文字和放宽使用条件",
	"The voucher is withdrawn, so only its texts and terms of use can be changed")

// voucherEdit is a voucher that a transaction has locked, before and after a Change.
type voucherEdit struct{ before, after voucher.Voucher }

func beginEdit(ctx context.Context, tx *sqlx.Tx, by account.Staff, id ident.Voucher) (voucherEdit, error) {
	found, err := voucher.FindLocked(ctx, tx, id)
	if err := cmp.Or(err, by.MayManage(found.ShopID)); err != nil {
		return voucherEdit{}, err
	}
	return voucherEdit{found, found}, nil
}

func (v voucherEdit) publishes() bool { return v.before.Draft && !v.after.Draft }

// isWithdrawn is false for a draft that can still be published.
func (v voucherEdit) isWithdrawn() bool {
	return v.before.Status != voucher.Listed && v.before.Status != voucher.Unpublished
}

func (v voucherEdit) changedPrice() string {
	switch {
	case v.after.PayValue != v.before.PayValue:
		return "payValue"
	case v.after.ActualValue != v.before.ActualValue:
		return "actualValue"
	}
	return ""
}

func (v voucherEdit) changesValidity() bool {
	return !v.after.ValidFrom.Equal(v.before.ValidFrom.Time) || !v.after.ValidUntil.Equal(v.before.ValidUntil.Time) ||
		!slices.Equal(v.after.ValidDays, v.before.ValidDays)
}

func (v voucherEdit) changesAnything() bool {
	before, after := v.before, v.after
	return after.Title != before.Title || after.SubTitle != before.SubTitle || after.Rules != before.Rules ||
		v.changedPrice() != "" || v.changesValidity() || after.RefundExpired != before.RefundExpired ||
		!slices.Equal(after.ShopIDs, before.ShopIDs)
}

// checkEdit checks only what the edit changes, so that a title can be mended whatever else has come to pass.
// saleEnd is zero for an ordinary voucher.
func (e Editor) checkEdit(
	ctx context.Context, tx *sqlx.Tx, by account.Staff, edit voucherEdit, confirmed Confirmations, saleEnd time.Time,
) error {
	changesPrice := edit.changedPrice() != ""
	switch {
	case edit.before.Status == voucher.Discarded:
		return fault.New(fault.WrongState, "该草稿已丢弃，不能修改", "The draft is discarded and cannot be changed")
	case edit.isWithdrawn() && changesPrice:
		return errWithdrawn
	}
	if edit.publishes() || edit.changesValidity() {
		if err := checkValidity(edit.after.Terms, saleEnd); err != nil {
			return err
		}
	}
	if edit.publishes() || changesPrice {
		// A draft's prices were confirmed when they were set, but the providers may have changed since.
		confirmed.ConfirmPriceAboveWorth = confirmed.ConfirmPriceAboveWorth || !changesPrice
		if err := e.checkPrices(edit.after, confirmed); err != nil {
			return err
		}
	}
	if err := checkShops(ctx, tx, by, edit.after, edit.before.Shops()); err != nil {
		return err
	}
	if edit.publishes() {
		return checkRoomInLists(ctx, tx, edit.after, nil)
	}
	return checkRoomInLists(ctx, tx, edit.after, edit.before.Shops())
}

// refusalAfterOrders returns why the edit must be refused if the voucher has an order, or nil if it need not be.
func (v voucherEdit) refusalAfterOrders() error {
	if field := v.changedPrice(); field != "" {
		return fixedByOrders(field)
	}
	if field := v.after.NarrowedField(v.before); field != "" {
		return fault.Field(field, "已有订单，使用条件只能放宽，不能收紧",
			"cannot be narrowed, because the voucher has orders; it can only be widened")
	}
	return nil
}

func fixedByOrders(field string) error {
	return fault.Field(field, "已有订单，不能再修改", "cannot be changed, because the voucher has orders")
}

func (v voucherEdit) save(ctx context.Context, tx *sqlx.Tx) error {
	if !v.publishes() && !v.changesAnything() {
		return nil
	}
	if err := voucher.Save(ctx, tx, v.after); err != nil || v.publishes() {
		return err
	}
	return announce(ctx, tx, event.VoucherUpdated, v.after)
}
