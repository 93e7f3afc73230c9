package app

import (
	"context"
	"fmt"

	"snapup/internal/httpapi"
	"snapup/internal/reviews/shop"
)

func (a *API) wireShops(ctx context.Context, s *httpapi.Services) (err error) {
	if s.Shops, err = shop.Open(ctx, a.DB, a.caches, a.log); err != nil {
		return fmt.Errorf("reading the shops: %w", err)
	}
	s.Visitors = shop.NewVisitors(a.caches, s.Shops, s.Sessions)
	a.tasks.add(s.Shops.Run)
	a.tasks.add(s.Visitors.Run)
	return nil
}
