package httpapi

import (
	"context"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"

	"snapup/internal/order"
	"snapup/internal/sale"
)

func (s *Server) purchaseRoutes() {
	handleHot[byID, string](s, newRoute("POST /voucher-order/seckill/{id}", LoggedIn, "Buy one unit of a flash sale, and get the order's id"), s.purchase)

	handle(s, newRoute("GET /voucher-order/{id}", LoggedIn, "Read one of my orders"),
		func(ctx context.Context, in *byID) (order.Order, error) {
			return s.Orders.Get(ctx, callOf(ctx).userID, in.ID)
		})

	handle(s, newRoute("GET /voucher-order/of/me", LoggedIn, "List my orders, newest first"),
		func(ctx context.Context, in *struct {
			Current   int   `query:"current" doc:"Page number, from 1."`
			VoucherID int64 `query:"voucherId" doc:"Only the orders for this voucher."`
		},
		) ([]order.Order, error) {
			return s.Orders.OfBuyer(ctx, callOf(ctx).userID, in.VoucherID, in.Current)
		})
}

// soldOut is the answer that most of a crowd gets, so it is encoded once.
var soldOut = encodeRefusal(sale.ErrSoldOut)

func (s *Server) purchase(w http.ResponseWriter, r *http.Request) {
	voucherID, err := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
	if err != nil {
		refuseMalformedID(w, r)
		return
	}
	switch orderID, err := s.Sales.Buy(r.Context(), voucherID, sale.Buyer{Token: tokenOf(r)}); err { //nolint:errorlint // Buy does not wrap it
	case nil:
		body := append(make([]byte, 0, 48), `{"success":true,"data":"`...)
		writeJSON(w, append(strconv.AppendInt(body, orderID, 10), `"}`...))
	case sale.ErrSoldOut:
		writeJSON(w, soldOut[wantsEnglish(r.Header.Get("Accept-Language"))])
	default:
		s.refuse(w, r, err)
	}
}
