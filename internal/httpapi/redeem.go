package httpapi

import (
	"context"

	"snapup/internal/account/apikey"
	"snapup/internal/commerce/order"
)

type redeemRequest struct {
	Code   string `json:"code" doc:"Case, spaces and dashes do not matter."`
	ShopID int64  `json:"shopId,omitzero" doc:"Where it is used. Required if the voucher is good at several of the caller's shops."`
}

func (s *Server) redeemRoutes() {
	handle(s, writeRoute("POST /admin/redeem", AtCounter, isRefused, "Redeem an order by its code").forKeys(apikey.Orders),
		func(ctx context.Context, in *struct{ Body redeemRequest }) (order.Record, error) {
			return s.OrderActions.Redeem(ctx, callOf(ctx).staff, in.Body.Code, in.Body.ShopID)
		})
}
