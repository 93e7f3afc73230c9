package app

import (
	"context"

	"snapup/internal/httpapi"
	"snapup/internal/reviews/blog"
	"snapup/internal/reviews/feed"
	"snapup/internal/reviews/follow"
)

func (a *API) wirePosts(_ context.Context, s *httpapi.Services) error {
	s.Posts = blog.New(a.DB, a.caches)
	s.Follows = &follow.Graph{DB: a.DB, Cache: a.caches}
	return nil
}

func (w *Worker) wireFeed(context.Context) error {
	courier := feed.Courier{DB: w.DB, Redis: w.CacheRedis}
	w.tasks.add(func(ctx context.Context) { courier.Deliver(ctx, w.log) })
	return nil
}
