package report

import (
	"context"
	"slices"

	"snapup/internal/account"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// Scope narrows a report. Left empty, it is all of the caller's shops.
type Scope struct {
	VoucherID ident.Voucher `query:"voucherId"`
	ShopID    int64         `query:"shopId"`
}

// voucherSet is the vouchers whose orders a report covers.
type voucherSet struct {
	all bool
	ids []ident.Voucher
}

func (v voucherSet) has(id ident.Voucher) bool { return v.all || slices.Contains(v.ids, id) }

// inList is the ids for an SQL IN list, which must not be empty. It adds 0, which no voucher has.
func (v voucherSet) inList() []ident.Voucher { return append([]ident.Voucher{0}, v.ids...) }

// vouchersOf fails if the scope names a shop or a voucher that is not this person's.
func (r *Reports) vouchersOf(ctx context.Context, by account.Staff, scope Scope) (v voucherSet, err error) {
	shops := by.Shops
	if scope.ShopID != 0 {
		if err := by.MayManage(scope.ShopID); err != nil {
			return v, err
		}
		shops = []int64{scope.ShopID}
	}
	switch {
	case scope.VoucherID != 0:
		named, err := voucher.Find(ctx, r.db, scope.VoucherID)
		if err != nil {
			return v, err
		}
		if scope.ShopID == 0 || scope.ShopID == named.ShopID {
			v.ids = []ident.Voucher{named.ID}
		}
		return v, by.MayManage(named.ShopID)
	case scope.ShopID == 0 && by.Role == account.Admin:
		v.all = true
	case len(shops) > 0:
		err = mysqlx.SelectIn(ctx, r.db, &v.ids, `SELECT id FROM tb_voucher WHERE shop_id IN (?)`, shops)
	}
	return v, err
}
