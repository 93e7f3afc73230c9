package feed

import (
	"context"

	"snapup/internal/platform/ident"
)

// RebuildAround rebuilds an inbox, and calls meanwhile between reading MySQL and writing Redis.
func (f *Feeds) RebuildAround(ctx context.Context, userID ident.User, mark string, meanwhile func()) error {
	claim, err := f.claimInbox(ctx, userID)
	if err != nil {
		return err
	}
	posts, err := loadBelow(ctx, f.DB, userID, topAt(lastMillis), InboxCap)
	meanwhile()
	f.fillInbox(ctx, userID, claim, mark, posts)
	return err
}
