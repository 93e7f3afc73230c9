package httpapi

import (
	"context"
	"strconv"

	"snapup/internal/commerce/order"
	"snapup/internal/commerce/sale"
)

func (s *Server) purchaseRoutes() {
	buy := newRoute("POST /voucher-order/seckill/{id}", LoggedIn, "Buy one unit of a flash sale, and get the order's id")
	handleHot[byID, string](s, buy.handlerLooksUpToken(), s.purchase)

	handle(s, newRoute("GET /voucher-order/{id}", LoggedIn, "Read one of my orders"),
		func(ctx context.Context, in *byID) (order.Order, error) {
			return s.Orders.Get(ctx, int64(callOf(ctx).userID), in.ID)
		})

	handle(s, newRoute("GET /voucher-order/of/me", LoggedIn, "List my orders, newest first"),
		func(ctx context.Context, in *struct {
			Current   int   `query:"current" doc:"Page number, from 1."`
			VoucherID int64 `query:"voucherId" doc:"Only the orders for this voucher."`
		},
		) ([]order.Order, error) {
			return s.Orders.OfBuyer(ctx, int64(callOf(ctx).userID), in.VoucherID, in.Current)
		})
}

// purchase gives the order's id as a string, because browsers round numbers that large.
func (s *Server) purchase(r hotRequest, out []byte) ([]byte, error) {
	orderID, err := s.Sales.Buy(context.Background(), r.id, sale.Buyer{Token: r.token})
	return append(strconv.AppendInt(append(out, '"'), orderID, 10), '"'), err
}
