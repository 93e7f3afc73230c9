package blog

import (
	"context"
	"time"

	"snapup/internal/platform/ident"
)

const (
	// maxHotPages ends the hot list, which bounds the index entries that a deep page skips.
	maxHotPages = 500
	// hotLifetime is short because a page also shows nicknames and pictures, whose changes invalidate nothing.
	hotLifetime = time.Second
	hottest     = `FORCE INDEX (by_likes) ORDER BY liked DESC, id DESC`
)

// cachedHotPages are those that nearly all readers stop at.
var cachedHotPages = []int{1, 2, 3}

// Hot lists posts by falling likes, and among equals newest first.
func (p *Posts) Hot(ctx context.Context, viewerID ident.User, current int) ([]Post, error) {
	switch {
	case current > maxHotPages:
		return nil, nil
	case current < 0 || current > len(cachedHotPages):
		return p.page(ctx, viewerID, current, hottest)
	}
	posts, _, err := p.hot.Get(ctx, max(current, 1))
	if err != nil || viewerID == 0 {
		return posts, err
	}
	// What the viewer likes takes a query anyway, and the same one brings the counts that go with it.
	ids := make([]int64, len(posts))
	for i, post := range posts {
		ids[i] = post.ID
	}
	return p.view(ctx, viewerID, ids)
}

func (p *Posts) loadHot(ctx context.Context, current int) ([]Post, bool, error) {
	posts, err := p.page(ctx, 0, current, hottest)
	return posts, true, err
}

func (p *Posts) forgetHot(ctx context.Context) { p.hot.Invalidate(ctx, cachedHotPages...) }
