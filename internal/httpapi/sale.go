package httpapi

import (
	"context"
	"strconv"
	"time"

	"snapup/internal/account/apikey"
	"snapup/internal/commerce/catalogue"
	"snapup/internal/commerce/sale"
	"snapup/internal/ops/audit"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/ident"
)

// watchedSale carries the server's clock, so that a page can count down on it.
type watchedSale struct {
	VoucherID ident.Voucher `json:"voucherId"`
	sale.Live
	Now apitime.Time `json:"now"`
}

func (s *Server) saleRoutes() {
	watch := newRoute("GET /voucher/seckill/{id}", Anyone,
		"Watch a flash sale; without a token, it is answered from memory")
	handleHot[byVoucherID, watchedSale](s, watch, s.watchSale)

	edit := writeRoute("PUT /voucher/seckill/{id}", StaffOnly, addsStockAgain, "Edit a flash sale, and answer as watching it does").forKeys(apikey.Sales)
	handle(s, edit.takingBack(fieldNamesOf[catalogue.Managed](), fieldNamesOf[watchedSale]()),
		func(ctx context.Context, in *voucherChange) (watchedSale, error) {
			if err := s.checkVoucherReadBack(ctx, in.ID); err != nil {
				return watchedSale{}, err
			}
			if err := s.Editor.EditSale(ctx, callOf(ctx).staff, in.ID, in.Body); err != nil {
				return watchedSale{}, err
			}
			lives, err := s.LiveSales.GetMany(ctx, []ident.Voucher{in.ID}) // Unlike Get, this finds a draft.
			return watchedSale{VoucherID: in.ID, Live: lives[in.ID], Now: serverTime()}, afterChange(err)
		})

	handle(s, newRoute("GET /voucher/seckill/{id}/stock", StaffOnly, "Count where a sale's units are").forKeys(apikey.Sales),
		onManagedSale(s, s.Reports.Breakdown))
	handle(s, newRoute("GET /voucher/seckill/{id}/audit", StaffOnly, "Check a sale across Redis, the stream and MySQL").forKeys(apikey.Sales),
		onManagedSale(s, func(ctx context.Context, managed sale.Sale) (audit.SaleReport, error) {
			return s.Auditor.AuditSale(ctx, managed.ID)
		}))
}

// watchSale encodes a watchedSale. Only its id and its time are encoded afresh.
func (s *Server) watchSale(r hotRequest, out []byte) ([]byte, error) {
	live, err := s.LiveSales.JSON(context.Background(), ident.Voucher(r.id))
	if err != nil {
		return out, err
	}
	out = strconv.AppendInt(append(out, `{"voucherId":`...), r.id, 10)
	liveFields := live[1 : len(live)-1]
	out = append(append(out, ','), liveFields...)
	out = serverTime().AppendFormat(append(out, `,"now":"`...), time.RFC3339Nano)
	return append(out, `"}`...), nil
}

// onManagedSale makes a handler that reports on the sale in the path, provided that it belongs to the caller's shops.
func onManagedSale[Out any](
	s *Server, report func(context.Context, sale.Sale) (Out, error),
) func(context.Context, *byVoucherID) (Out, error) {
	return func(ctx context.Context, in *byVoucherID) (out Out, err error) {
		managed, err := s.Editor.ManagedSale(ctx, callOf(ctx).staff, in.ID)
		if err != nil {
			return out, err
		}
		return report(ctx, managed)
	}
}
