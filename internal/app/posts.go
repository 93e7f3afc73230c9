package app

import (
	"context"

	"snapup/internal/blog"
	"snapup/internal/feed"
	"snapup/internal/follow"
	"snapup/internal/httpapi"
)

func (a *API) wirePosts(_ context.Context, s *httpapi.Services) error {
	s.Posts = blog.New(a.DB, a.Redis)
	s.Follows = &follow.Graph{DB: a.DB, Redis: a.Redis}
	return nil
}

func (w *Worker) wireFeed(context.Context) error {
	feeds := &feed.Feeds{DB: w.DB, Redis: w.Redis}
	w.tasks.add(func(ctx context.Context) { feeds.Deliver(ctx, w.log) })
	return nil
}
