package catalogue

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// NotForOrdinary refuses a field that an ordinary voucher does not have.
func NotForOrdinary(field string) error {
	return fault.Field(field, "只用于秒杀券，请用 POST /voucher/seckill",
		"is only for a flash sale, which is made with POST /voucher/seckill")
}

// Edit changes a voucher, and its flash sale if it has one, for every API at once.
func (e Editor) Edit(ctx context.Context, by account.Staff, id ident.Voucher, change Change) error {
	err := e.EditSale(ctx, by, id, change)
	if errors.Is(err, inventory.ErrNoSuchSale) {
		return e.editOrdinary(ctx, by, id, change)
	}
	return err
}

func (e Editor) editOrdinary(ctx context.Context, by account.Staff, id ident.Voucher, change Change) error {
	return e.updateVoucher(ctx, by, id, func(tx *sqlx.Tx, edit *voucherEdit) error {
		if field := change.firstGiven(); field != "" {
			return NotForOrdinary(field)
		}
		if err := change.applyToVoucher(&edit.after); err != nil {
			return err
		}
		if err := e.checkEdit(ctx, tx, by, *edit, change.Confirmations, time.Time{}); err != nil {
			return err
		}
		if refusal := edit.refusalAfterOrders(); refusal != nil {
			hasOrders, err := order.AnyOfVoucher(ctx, tx, id)
			if err != nil || hasOrders {
				return cmp.Or(err, refusal)
			}
		}
		if edit.publishes() {
			if err := announce(ctx, tx, event.VoucherCreated, edit.after); err != nil {
				return err
			}
		}
		return edit.save(ctx, tx)
	})
}

// updateVoucher commits a change to an ordinary voucher under its lock, which a purchase waits for.
func (e Editor) updateVoucher(
	ctx context.Context, by account.Staff, id ident.Voucher, update func(*sqlx.Tx, *voucherEdit) error,
) error {
	var edit voucherEdit
	defer func() { e.invalidateAfter(ctx, edit) }()
	return mysqlx.InTx(ctx, e.DB, func(tx *sqlx.Tx) (err error) {
		edit, err = beginEdit(ctx, tx, by, id)
		if err != nil || idempotency.Changed(ctx) {
			return err
		}
		if err := update(tx, &edit); err != nil {
			return err
		}
		return idempotency.RecordChange(ctx, tx)
	})
}

// invalidateAfter drops what is cached of a voucher, at the shops that it had and those that it has now.
func (e Editor) invalidateAfter(ctx context.Context, edit voucherEdit) {
	if edit.before.ID != 0 {
		gained := without(edit.after.Shops(), edit.before.Shops())
		e.Listings.invalidate(ctx, edit.before.ID, append(gained, edit.before.Shops()...))
	}
}

// Withdraw takes a voucher off its shops' lists for good, and ends its flash sale if it has one. Its orders stand.
func (e Editor) Withdraw(ctx context.Context, by account.Staff, id ident.Voucher) error {
	err := e.updateSale(ctx, by, id, true, func(tx *sqlx.Tx, _ *voucherEdit, edited *sale.Sale) error {
		edited.Withdrawn = true
		_, err := voucher.MarkWithdrawn(ctx, tx, id)
		return err
	})
	if !errors.Is(err, inventory.ErrNoSuchSale) {
		return err
	}
	return e.updateVoucher(ctx, by, id, func(tx *sqlx.Tx, edit *voucherEdit) error {
		if isNew, err := voucher.MarkWithdrawn(ctx, tx, id); err != nil || !isNew {
			return err
		}
		return announce(ctx, tx, event.VoucherWithdrawn, edit.before)
	})
}
