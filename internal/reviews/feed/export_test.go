package feed

import (
	"context"

	"snapup/internal/platform/ident"
)

// RebuildAround rebuilds an inbox, and calls meanwhile between reading MySQL and writing Redis.
func (f *Feeds) RebuildAround(ctx context.Context, userID ident.User, marker string, meanwhile func()) error {
	token, err := f.beginRebuild(ctx, userID)
	if err != nil {
		return err
	}
	posts, err := f.loadBelow(ctx, userID, topOfMillisecond(maxMillis), InboxCap)
	meanwhile()
	f.finishRebuild(ctx, userID, token, marker, posts)
	return err
}
