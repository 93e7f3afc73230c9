package httpapi

import (
	"context"

	"snapup/internal/shop"
)

func (s *Server) shopRoutes() {
	handle(s, newRoute("GET /shop-type/list", Anyone, "List the types of shop"),
		func(ctx context.Context, _ *none) ([]shop.Type, error) { return s.Shops.Types(ctx) })
	handle(s, newRoute("GET /shop/{id}", Anyone, "Read a shop"),
		func(ctx context.Context, in *byID) (shop.Shop, error) { return s.Shops.Get(ctx, in.ID) })
	handle(s, newRoute("POST /shop", AdminOnly, "Create a shop and return its id"),
		func(ctx context.Context, in *struct{ Body shop.Fields }) (int64, error) {
			return s.Shops.Create(ctx, in.Body)
		})
}
