package notice

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/apitime"
)

var kindOfEvent = map[event.Type]Kind{
	event.SaleDrawn:         DrawResult,
	event.OfferMade:         YourTurn,
	event.OfferLapsed:       MissedTurn,
	event.OrderRefunded:     Refunded,
	event.OrderRefundFailed: RefundFailed,
	// These two count only for money that pays for no order, since the order has no event of its own then.
	event.PaymentRefunded:     Refunded,
	event.PaymentRefundFailed: RefundFailed,
}

// FollowEvents turns new events into notices, and learns the number of the newest notice. It also numbers the
// events, so that no other reader of the feed has much of that left to do.
func (s *Service) FollowEvents(ctx context.Context) error {
	if err := s.Feed.NumberNew(ctx); err != nil {
		return err
	}
	lastEvent, err := event.LastNumber(ctx, s.DB)
	for err == nil {
		var c counter
		readAt := time.Now()
		if err := s.DB.GetContext(ctx, &c, selectCounter); err != nil {
			return err
		}
		s.lastNumber.Store(c.LastNumber)
		s.lastNumberAt.Store(readAt.UnixNano())
		if c.LastEvent >= lastEvent {
			return nil
		}
		err = s.post(ctx, func(tx *sqlx.Tx, c *counter) ([]addressed, error) { return s.gatherFromEvents(ctx, tx, c) })
	}
	return err
}

func (s *Service) gatherFromEvents(ctx context.Context, tx *sqlx.Tx, c *counter) (notices []addressed, err error) {
	var changes []event.Recorded
	changes, c.LastEvent, err = event.ChangesAfter(ctx, tx, c.LastEvent, slices.Collect(maps.Keys(kindOfEvent)))
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if change.PaymentID != "" && !change.Unwanted {
			continue
		}
		content := Content{Kind: kindOfEvent[change.Type], VoucherID: change.VoucherID}
		var offered sale.Sale
		switch content.Kind {
		case DrawResult:
			_, err = tx.ExecContext(ctx, `INSERT IGNORE INTO tb_notice_draw (voucher_id) VALUES (?)`, change.VoucherID)
			change.Subjects = nil
		case YourTurn, MissedTurn:
			offered, err = s.Directory.Get(ctx, change.VoucherID)
		}
		if errors.Is(err, inventory.ErrNoSuchSale) || offered.Withdrawn { // Nobody has missed a turn in such a sale.
			err = nil
			continue
		} else if err != nil {
			return nil, err
		}
		if content.Kind == YourTurn {
			content.DueTime = apitime.Of(offerEnd(offered, change.Time))
		}
		for _, subject := range change.Subjects {
			content.OrderID = subject.OrderID
			notices = append(notices, addressed{Content: content, UserID: subject.UserID, Occasion: int64(change.Last)})
		}
	}
	return notices, nil
}

// offerEnd is when an offer that was announced at some time lapses, unless the sale is held up.
func offerEnd(offered sale.Sale, announced time.Time) time.Time {
	begins := slices.MaxFunc([]time.Time{announced, offered.Begin}, time.Time.Compare)
	ends := begins.Add(time.Duration(offered.OfferSeconds) * time.Second)
	return slices.MinFunc([]time.Time{ends, offered.End}, time.Time.Compare)
}
