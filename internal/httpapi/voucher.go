package httpapi

import (
	"context"

	"snapup/internal/commerce/voucher"
)

func (s *Server) voucherRoutes() {
	handle(s, newRoute("GET /voucher/list/{shopId}", Anyone, "List a shop's vouchers, with live stock"),
		func(ctx context.Context, in *struct {
			ShopID int64 `path:"shopId"`
		},
		) ([]voucher.Voucher, error) {
			return s.Vouchers.OfShop(ctx, in.ShopID)
		})

	handle(s, newRoute("GET /voucher/{id}", Anyone, "Read a voucher"),
		func(ctx context.Context, in *byID) (voucher.Voucher, error) { return s.Vouchers.Get(ctx, in.ID) })

	handle(s, newRoute("GET /voucher/seckill", Anyone, "List the flash sales that have not ended"),
		func(ctx context.Context, in *paged) ([]voucher.Voucher, error) {
			return s.Vouchers.Current(ctx, in.Current)
		})

	handle(s, newRoute("GET /admin/vouchers", StaffOnly, "List the vouchers of my shops, withdrawn ones too"),
		func(ctx context.Context, in *voucher.Filter) ([]voucher.Voucher, error) {
			return s.Vouchers.Managed(ctx, callOf(ctx).staff, *in)
		})

	handle(s, newRoute("POST /voucher", StaffOnly, "Create an ordinary voucher"),
		func(ctx context.Context, in *struct{ Body voucher.Draft }) (int64, error) {
			return s.Vouchers.Create(ctx, callOf(ctx).staff, in.Body)
		})

	handle(s, newRoute("POST /voucher/seckill", StaffOnly, "Create a flash sale"),
		func(ctx context.Context, in *struct{ Body voucher.SaleDraft }) (int64, error) {
			return s.Vouchers.CreateSale(ctx, callOf(ctx).staff, in.Body)
		})

	handle(s, newRoute("DELETE /voucher/{id}", StaffOnly, "Withdraw a voucher; its orders stand"),
		func(ctx context.Context, in *byID) (none, error) {
			return none{}, s.Vouchers.Withdraw(ctx, callOf(ctx).staff, in.ID)
		})
}
