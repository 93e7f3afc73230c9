package apiapp

import (
	"context"
	"fmt"

	"snapup/internal/httpapi"
	"snapup/internal/reviews/blog"
	"snapup/internal/reviews/follow"
	"snapup/internal/reviews/shop"
	"snapup/internal/reviews/upload"
)

func (a *API) wireReviews(ctx context.Context, s *httpapi.Services) (err error) {
	s.Uploads, err = upload.New(a.settings.Uploads, a.DB, a.Redis)
	if err != nil {
		return err
	}
	s.Shops, err = shop.Open(ctx, a.DB, a.caches, a.log)
	if err != nil {
		return fmt.Errorf("reading the shops: %w", err)
	}
	a.tasks.Add(s.Shops.Run)
	s.Visitors = shop.NewVisitors(a.caches, s.Shops, s.Sessions)
	a.tasks.Add(s.Visitors.Run)
	s.Posts = blog.New(a.DB, a.caches)
	s.Follows = &follow.Graph{DB: a.DB, Cache: a.caches}
	return nil
}
