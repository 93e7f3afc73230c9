package httpapi

import (
	"context"

	"snapup/internal/account/apikey"
	"snapup/internal/commerce/catalogue"
	"snapup/internal/commerce/report"
	"snapup/internal/platform/ident"
)

// byVoucherID is the input of a route whose path names a voucher or a flash sale.
type byVoucherID struct {
	ID ident.Voucher `path:"id"`
}

type voucherChange struct {
	ID   ident.Voucher `path:"id"`
	Body catalogue.Change
}

type vouchersOfShop struct {
	ShopID int64 `path:"shopId"`
}

func (s *Server) voucherRoutes() {
	handleHotShared[vouchersOfShop, []catalogue.Listing](s,
		newRoute("GET /voucher/list/{shopId}", Anyone, "List a shop's vouchers, with live stock"),
		func(r hotRequest) ([]byte, error) { return s.Listings.OfShopJSON(context.Background(), r.id) })

	handleHotShared[byVoucherID, catalogue.Listing](s, newRoute("GET /voucher/{id}", Anyone, "Read a voucher"),
		func(r hotRequest) ([]byte, error) { return s.Listings.JSON(context.Background(), ident.Voucher(r.id)) })

	handleHotShared[paged, []catalogue.Listing](s,
		newRoute("GET /voucher/seckill", Anyone, "List the flash sales that have not ended"),
		func(r hotRequest) ([]byte, error) {
			return s.Listings.CurrentSalesJSON(context.Background(), int(r.query("current")))
		})

	handle(s, newRoute("GET /admin/vouchers", StaffOnly, "List the vouchers of my shops, drafts and withdrawn ones too").forKeys(apikey.Sales),
		func(ctx context.Context, in *report.VoucherFilter) ([]catalogue.Listing, error) {
			return s.Reports.Vouchers(ctx, callOf(ctx).staff, *in)
		})

	handle(s, newRoute("GET /admin/vouchers/{id}", StaffOnly, "Read a voucher of my shops as it is now, even a draft").forKeys(apikey.Sales),
		func(ctx context.Context, in *byVoucherID) (catalogue.Managed, error) {
			return s.Editor.Read(ctx, callOf(ctx).staff, in.ID)
		})

	create := writeRoute("POST /voucher", StaffOnly, actsAgain, "Create an ordinary voucher").forKeys(apikey.Sales)
	handle(s, create.takingBack(stamps, []string{"shopName", "shops", "hasOrders"}, fieldNamesOf[catalogue.NewSale]()),
		func(ctx context.Context, in *struct{ Body catalogue.NewVoucher }) (ident.Voucher, error) {
			if err := refuseSaleFields(callOf(ctx).readBack); err != nil {
				return 0, err
			}
			return s.Editor.CreateVoucher(ctx, callOf(ctx).staff, in.Body)
		})

	createSale := writeRoute("POST /voucher/seckill", StaffOnly, actsAgain, "Create a flash sale").forKeys(apikey.Sales)
	handle(s, createSale.takingBack(stamps, fieldNamesOf[catalogue.Managed]()),
		func(ctx context.Context, in *struct{ Body catalogue.NewSale }) (ident.Voucher, error) {
			if err := checkCopiedSale(callOf(ctx).readBack, in.Body); err != nil {
				return 0, err
			}
			return s.Editor.CreateSale(ctx, callOf(ctx).staff, in.Body)
		})

	edit := writeRoute("PUT /voucher/{id}", StaffOnly, addsStockAgain, "Edit a voucher or a flash sale, or publish a draft").forKeys(apikey.Sales)
	handle(s, edit.takingBack(stamps, fieldNamesOf[catalogue.Managed]()),
		func(ctx context.Context, in *voucherChange) (catalogue.Managed, error) {
			if err := s.checkVoucherReadBack(ctx, in.ID); err != nil {
				return catalogue.Managed{}, err
			}
			if err := s.Editor.Edit(ctx, callOf(ctx).staff, in.ID, in.Body); err != nil {
				return catalogue.Managed{}, err
			}
			edited, err := s.Editor.Read(ctx, callOf(ctx).staff, in.ID)
			return edited, afterChange(err)
		})

	handle(s, writeRoute("DELETE /voucher/{id}", StaffOnly, isHarmless, "Withdraw a voucher or discard a draft; orders stand").forKeys(apikey.Sales),
		func(ctx context.Context, in *byVoucherID) (none, error) {
			return none{}, s.Editor.Withdraw(ctx, callOf(ctx).staff, in.ID)
		})
}
