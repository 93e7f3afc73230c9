package monitor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/loop"
)

const (
	// seriesLife keeps a minute for as long as a chart shows any of it.
	seriesLife = 4 * time.Minute
	// forgetAfter is the quiet seconds after which a sale's tally is dropped.
	forgetAfter = 60
)

// tally is what happened to a sale on this instance since the last recording.
type tally struct {
	answers [sale.Outcomes]atomic.Int64
	watched atomic.Bool
	// quietSeconds belongs to the recording goroutine.
	quietSeconds int
}

// Count is a sale.Observer's Answered. It takes no lock, and allocates only at a sale's first answer.
func (c *Charts) Count(voucherID int64, answers sale.Answers) {
	if voucherID == 0 {
		return
	}
	t := c.tallyOf(voucherID)
	for outcome, count := range answers {
		if count > 0 {
			t.answers[outcome].Add(count)
		}
	}
}

func (c *Charts) tallyOf(voucherID int64) *tally {
	found, ok := c.tallies.Load(voucherID)
	if !ok {
		found, _ = c.tallies.LoadOrStore(voucherID, new(tally))
	}
	return found.(*tally)
}

// Run records each second as it ends. One that Redis does not take is dropped, not added to the next.
func (c *Charts) Run(ctx context.Context, log zerolog.Logger) {
	loop.Every(ctx, log, "recording the live view", 0, func(ctx context.Context) error {
		began := time.Now().Truncate(time.Second)
		loop.Sleep(ctx, time.Until(began.Add(time.Second)))
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chartTimeout) // the last second too
		defer cancel()
		return c.record(ctx, began.Unix())
	})
}

func (c *Charts) record(ctx context.Context, second int64) error {
	pipe := c.store.Pipeline()
	err := errors.Join(c.recordSales(ctx, pipe, second), c.recordStreams(ctx, pipe, second))
	_, unwritten := pipe.Exec(ctx)
	return errors.Join(err, unwritten)
}

func (c *Charts) recordSales(ctx context.Context, pipe redis.Pipeliner, second int64) error {
	active := c.takeTallies()
	live, err := c.sales.Live(ctx, slices.Collect(maps.Keys(active))...)
	for id, answers := range active {
		key := saleSeries(id).key(second)
		for outcome := range sale.Outcomes {
			if answers[outcome] > 0 {
				pipe.HIncrBy(ctx, key, field(second, outcome.String()), answers[outcome])
			}
		}
		if now, found := live[id]; found {
			pipe.HSet(ctx, key, field(second, fieldStock), now.Stock)
		}
		pipe.Expire(ctx, key, seriesLife)
	}
	return err
}

// takeTallies empties the tallies of the sales that were answered or watched.
func (c *Charts) takeTallies() map[int64]sale.Answers {
	active := map[int64]sale.Answers{}
	for id, value := range c.tallies.Range {
		t := value.(*tally)
		var answers sale.Answers
		for outcome := range answers {
			answers[outcome] = t.answers[outcome].Swap(0)
		}
		if t.watched.Swap(false) || answers != (sale.Answers{}) {
			active[id.(int64)], t.quietSeconds = answers, 0
		} else if t.quietSeconds++; t.quietSeconds > forgetAfter {
			c.tallies.Delete(id)
		}
	}
	return active
}

// recordStreams writes nothing for an empty stream, so an idle system leaves Redis's disk alone.
func (c *Charts) recordStreams(ctx context.Context, pipe redis.Pipeliner, second int64) error {
	for name := range c.sales.Remembered() {
		s, err := survey(ctx, c.orders, name)
		if err != nil {
			return err
		}
		if key := streamSeries(name).key(second); s.Backlog > 0 {
			pipe.HSet(ctx, key, field(second, fieldBacklog), s.Backlog, field(second, fieldDelay), s.OldestAgeMs)
			pipe.Expire(ctx, key, seriesLife)
		}
	}
	return nil
}
