package blog

import "context"

// maxHotPages ends the hot list, which bounds the index entries that a deep page skips.
const maxHotPages = 500

// Hot lists posts by falling likes, and among equals newest first.
func (p *Posts) Hot(ctx context.Context, viewerID int64, current int) ([]Post, error) {
	if current > maxHotPages {
		return nil, nil
	}
	return p.page(ctx, viewerID, current, `FORCE INDEX (by_likes) ORDER BY liked DESC, id DESC`)
}

func (p *Posts) forgetHot(context.Context) {}
