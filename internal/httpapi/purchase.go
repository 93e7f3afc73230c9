package httpapi

import (
	"context"
	"strconv"

	"snapup/internal/platform/ident"
)

func (s *Server) purchaseRoutes() {
	buy := newRoute("POST /voucher-order/seckill/{id}", LoggedIn,
		"Buy one unit of a flash sale, and get the order's id")
	handleHot[byVoucherID, string](s, buy.handlerLooksUpToken(), s.purchase)
}

// purchase gives the order's id as a string, because browsers round numbers that large.
func (s *Server) purchase(r hotRequest, out []byte) ([]byte, error) {
	orderID, err := s.Purchases.Buy(context.Background(), ident.Voucher(r.id), r.token)
	out = append(out, '"')
	out = strconv.AppendInt(out, int64(orderID), 10)
	return append(out, '"'), err
}
