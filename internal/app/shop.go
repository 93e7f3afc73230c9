package app

import (
	"context"

	"snapup/internal/httpapi"
	"snapup/internal/shop"
)

func (a *API) wireShops(_ context.Context, s *httpapi.Services) error {
	s.Shops = shop.New(a.DB)
	return nil
}
