package blog

import (
	"context"
	"time"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

const (
	// maxHotPages is where the hot list ends. MySQL steps through all earlier pages to find one, so this bounds its
	// work.
	maxHotPages = 500
	// hotLifetime is short because a cached page also holds nicknames and pictures, and changing those does not
	// invalidate it.
	hotLifetime = time.Second
	byMostLikes = `FORCE INDEX (by_likes) ORDER BY liked DESC, id DESC`
)

// cachedHotPages are the only pages that are cached. Few readers scroll further.
var cachedHotPages = []int{1, 2, 3}

// Hot lists posts with the most likes first. Of posts with as many likes, the newest comes first.
func (p *Posts) Hot(ctx context.Context, viewerID ident.User, current int) ([]Post, error) {
	switch {
	case current > maxHotPages:
		return nil, nil
	case current < 0 || current > len(cachedHotPages):
		return p.page(ctx, viewerID, current, byMostLikes)
	}
	posts, _, err := p.hot.Get(ctx, max(current, 1))
	if err != nil || viewerID == 0 {
		return posts, err
	}
	// A logged-in viewer needs a query to learn which posts they like. Loading the posts again does that, and keeps
	// each count of likes consistent with it.
	ids := slicex.Map(posts, func(post Post) int64 { return post.ID })
	return p.load(ctx, viewerID, ids)
}

func (p *Posts) loadHot(ctx context.Context, current int) ([]Post, bool, error) {
	posts, err := p.page(ctx, 0, current, byMostLikes)
	return posts, true, err
}

func (p *Posts) invalidateHot(ctx context.Context) { p.hot.Invalidate(ctx, cachedHotPages...) }
