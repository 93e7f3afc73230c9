package sale

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/orderid"
	"snapup/internal/platform/redisx"
)

// Held is an order that Redis has accepted, and that MySQL may not have yet.
type Held struct {
	Unit
	Epoch int64
	// Unstored is set if the order is no older than the oldest entry that still waits in the stream.
	Unstored bool
}

// HeldBy returns a buyer's orders in the sales that have a backlog. Each of their other orders is in MySQL already,
// unless it fails: the list is then incomplete.
func (s *Service) HeldBy(ctx context.Context, userID int64) (held []Held, err error) {
	for _, l := range s.directory.allLanes() {
		onLane, failure := l.heldBy(ctx, userID)
		if held = append(held, onLane...); failure != nil {
			err = failure
		}
	}
	return held, err
}

func (l *lane) heldBy(ctx context.Context, userID int64) ([]Held, error) {
	book, err := readLedger(ctx, l.redis, l.keys)
	if err != nil || (book.isSettled() && book.added == book.removed) {
		return nil, err
	}
	var behind []int64
	err = l.redis.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: l.keys.sales(), ByScore: true, Start: book.removed + 1, Stop: "+inf",
	}).ScanSlice(&behind)
	if err != nil {
		return nil, err
	}
	pipe := l.redis.Pipeline()
	oldest := pipe.XRangeN(ctx, string(l.keys), "-", "+", 1)
	orders := map[int64]*redis.StringCmd{}
	for _, id := range behind {
		orders[id] = pipe.HGet(ctx, l.keys.buyers(id), strconv.FormatInt(userID, 10))
	}
	_, _ = pipe.Exec(ctx) // each command has its own error
	var held []Held
	for voucherID, reply := range orders {
		if orderID, err := reply.Int64(); err == nil {
			unstored := len(oldest.Val()) > 0 && orderid.Time(orderID).Add(orderid.BlockLife+time.Second).After(EntryTime(oldest.Val()[0].ID))
			held = append(held, Held{Unit{orderID, voucherID, userID}, book.epoch, unstored})
		} else if redisx.IgnoreNil(err) != nil {
			return held, err
		}
	}
	// Redis may have forgotten something between the steps above.
	after, err := readLedger(ctx, l.redis, l.keys)
	if err == nil && (!book.isSettled() || !after.intact || after.epoch != book.epoch) {
		err = errClosed
	}
	return held, err
}

// CheckRecovered fails, as a rule with busy, until every order that Redis may have forgotten is in MySQL.
func (s *Service) CheckRecovered(ctx context.Context) error {
	for _, l := range s.directory.allLanes() {
		book, err := readLedger(ctx, l.redis, l.keys)
		if err != nil {
			return err
		}
		if !book.isSettled() || book.removed < book.settled {
			return errClosed
		}
	}
	return nil
}

// EntryTime is when a stream entry was appended, on Redis's clock.
func EntryTime(entryID string) time.Time {
	text, _, _ := strings.Cut(entryID, "-")
	return time.UnixMilli(number(text))
}
