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
	deliverer := feed.Deliverer{DB: w.DB, Redis: w.CacheRedis, Posts: blog.Finder{DB: w.DB}}
	w.tasks.add(func(ctx context.Context) { deliverer.Run(ctx, w.log) })
	return nil
}
