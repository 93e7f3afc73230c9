package order

import (
	"context"
	"strconv"
	"time"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/orderid"
)

const (
	// appendedWithin bounds how long after the second in its id an order reaches its stream.
	appendedWithin = orderid.BlockLife + 2*time.Second
	entriesPerRead = 2000
)

// buyerInStreams returns the buyer of a queued order, or 0. It reads only the few seconds of backlog that the id points to.
func (b Book) buyerInStreams(ctx context.Context, id int64) (int64, error) {
	streams, err := sale.Streams(ctx, b.DB)
	if err != nil || id <= 0 {
		return 0, err
	}
	millis := func(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }
	for _, name := range streams {
		for from := millis(orderid.Time(id)); ; {
			entries, err := b.Redis.XRangeN(ctx, name, from, millis(orderid.Time(id).Add(appendedWithin)), entriesPerRead).Result()
			if err != nil {
				return 0, err
			}
			for _, entry := range entries {
				if ticket, err := ParseEntry(entry); err == nil && ticket.OrderID == id {
					return ticket.UserID, nil
				}
			}
			if len(entries) < entriesPerRead {
				break
			}
			from = "(" + entries[len(entries)-1].ID
		}
	}
	return 0, nil
}
