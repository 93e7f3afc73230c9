package sale

import (
	"context"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
)

// Save writes a sale that tx has locked, and puts in the feed how it differs from before, if it does.
// A draft stays out of the feed until it is published.
func Save(ctx context.Context, tx *sqlx.Tx, before, after Sale) error {
	if err := inventory.SaveSale(ctx, tx, after.SaleRow); err != nil {
		return err
	}
	switch {
	case after.Draft:
		return nil
	case before.Draft:
		return after.Announce(ctx, tx, event.SaleCreated)
	case after.Withdrawn && !before.Withdrawn:
		return after.Announce(ctx, tx, event.SaleWithdrawn)
	case after.Draw != before.Draw:
		return after.Announce(ctx, tx, event.SaleDrawn)
	case after.IsEditedFrom(before):
		return after.Announce(ctx, tx, event.SaleUpdated)
	}
	return nil
}

// IsEditedFrom reports whether anything differs that staff can set of the sale's row.
func (s Sale) IsEditedFrom(before Sale) bool {
	return s.Total != before.Total || s.Paused != before.Paused || s.Eligibility != before.Eligibility ||
		!s.Begin.Equal(before.Begin) || !s.End.Equal(before.End) || s.OfferSeconds != before.OfferSeconds ||
		s.PayWithinSeconds != before.PayWithinSeconds || s.LimitPerUser != before.LimitPerUser
}

// Announce puts an event about the sale in the feed. The event keeps the present price, which an edit may change.
func (s Sale) Announce(ctx context.Context, tx *sqlx.Tx, kind event.Type) error {
	change := event.OfSale(kind, s.SaleRow)
	change.Amount = &s.PayValue
	return event.Record(ctx, tx, change)
}
