package report

import (
	"context"

	"snapup/internal/account"
	"snapup/internal/commerce/catalogue"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
)

// VoucherFilter narrows Vouchers. Zero values match everything.
type VoucherFilter struct {
	ShopID  int64  `query:"shopId"`
	Type    string `query:"type" enum:"0,1"`
	Current int    `query:"current" doc:"Page number, from 1."`
}

// Vouchers returns a page of the vouchers of this person's shops, newest first. It includes withdrawn ones and
// drafts.
func (r *Reports) Vouchers(ctx context.Context, by account.Staff, filter VoucherFilter) ([]catalogue.Listing, error) {
	offset, err := input.Offset(filter.Current, catalogue.PageSize)
	if err != nil {
		return nil, err
	}
	where, args := `WHERE TRUE`, []any{}
	if filter.ShopID != 0 {
		if err := by.MayManage(filter.ShopID); err != nil {
			return nil, err
		}
		where, args = `WHERE v.shop_id = ?`, []any{filter.ShopID}
	} else if by.Role != account.Admin {
		where, args = `WHERE v.shop_id IN `+mysqlx.List(append([]int64{-1}, by.Shops...)), nil
	}

	// A voucher is a flash sale if it has a sale's row, whatever its own type column says.
	ordered := `tb_voucher v ` + where + ` ORDER BY v.id`
	switch filter.Type {
	case "0":
		ordered = `tb_voucher v ` + where + `
			AND NOT EXISTS (SELECT 1 FROM tb_seckill_voucher WHERE voucher_id = v.id) ORDER BY v.id`
	case "1":
		ordered = `tb_seckill_voucher k JOIN tb_voucher v ON v.id = k.voucher_id ` + where + ` ORDER BY k.voucher_id`
	}
	var ids []ident.Voucher
	err = r.db.SelectContext(ctx, &ids, `SELECT v.id FROM `+ordered+` DESC LIMIT ? OFFSET ?`,
		append(args, catalogue.PageSize, offset)...)
	if err != nil {
		return nil, err
	}
	return r.listings.ByID(ctx, ids)
}
