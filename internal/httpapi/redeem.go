package httpapi

import (
	"context"

	"snapup/internal/account/apikey"
	"snapup/internal/commerce/order"
)

type redeemRequest struct {
	Code string `json:"code" doc:"Case, spaces and dashes do not matter."`
}

func (s *Server) redeemRoutes() {
	handle(s, writeRoute("POST /admin/redeem", StaffOnly, isRefused, "Redeem an order by its code").forKeys(apikey.Orders),
		func(ctx context.Context, in *struct{ Body redeemRequest }) (order.Record, error) {
			return s.OrderActions.Redeem(ctx, callOf(ctx).staff, in.Body.Code)
		})
}
