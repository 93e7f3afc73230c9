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

	"snapup/internal/commerce/purchase"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
)

const (
	// seriesLife keeps a minute for as long as a chart shows any of it.
	seriesLife = 4 * time.Minute
	// A sale's tally is dropped after this many seconds without a buyer or a watcher.
	maxQuietSeconds = 60
)

// tally is what happened to a sale on this instance since the last recording.
type tally struct {
	answers [purchase.OutcomeCount]atomic.Int64
	watched atomic.Bool
	// quietSeconds is used only by the goroutine of Run.
	quietSeconds int
}

// Count adds answers to a sale's present second. Buyers wait for it, so it takes no lock, and it allocates only at the
// sale's first answer.
func (c *Charts) Count(voucherID ident.Voucher, answers purchase.Answers) {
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

func (c *Charts) tallyOf(voucherID ident.Voucher) *tally {
	found, ok := c.tallies.Load(voucherID)
	if !ok {
		found, _ = c.tallies.LoadOrStore(voucherID, new(tally))
	}
	return found.(*tally)
}

// Run writes each second's figures to Redis as the second ends. If Redis fails, that second is left out of the charts,
// because adding it to the next would show a rush that never happened.
func (c *Charts) Run(ctx context.Context, log zerolog.Logger) {
	loop.Every(ctx, log, "recording the live view", 0, func(ctx context.Context) error {
		began := time.Now().Truncate(time.Second)
		loop.Sleep(ctx, time.Until(began.Add(time.Second)))
		// The second in which the API stops is written too.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chartTimeout)
		defer cancel()
		return c.record(ctx, began.Unix())
	})
}

func (c *Charts) record(ctx context.Context, second int64) error {
	pipe := c.seriesRedis.Pipeline()
	err := errors.Join(c.recordSales(ctx, pipe, second), c.recordStreams(ctx, pipe, second))
	_, unwritten := pipe.Exec(ctx)
	return errors.Join(err, unwritten)
}

func (c *Charts) recordSales(ctx context.Context, pipe redis.Pipeliner, second int64) error {
	active := c.takeTallies()
	live, err := c.live.GetMany(ctx, slices.Collect(maps.Keys(active)))
	for id, answers := range active {
		key := saleSeries(id).key(second)
		for outcome := range purchase.OutcomeCount {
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

// takeTallies returns the answers since the last call, for each sale that had a buyer or a watcher.
func (c *Charts) takeTallies() map[ident.Voucher]purchase.Answers {
	active := map[ident.Voucher]purchase.Answers{}
	for id, value := range c.tallies.Range {
		t := value.(*tally)
		var answers purchase.Answers
		for outcome := range answers {
			answers[outcome] = t.answers[outcome].Swap(0)
		}
		if t.watched.Swap(false) || answers != (purchase.Answers{}) {
			active[id.(ident.Voucher)] = answers
			t.quietSeconds = 0
			continue
		}
		t.quietSeconds++
		if t.quietSeconds > maxQuietSeconds {
			c.tallies.Delete(id)
		}
	}
	return active
}

// recordStreams writes nothing for an empty stream, so an idle system leaves Redis's disk alone.
func (c *Charts) recordStreams(ctx context.Context, pipe redis.Pipeliner, second int64) error {
	for _, name := range c.directory.Streams() {
		s, err := c.pipeline.StreamState(ctx, name)
		if err != nil {
			return err
		}
		if s.Backlog > 0 {
			key := streamSeries(name).key(second)
			pipe.HSet(ctx, key, field(second, fieldBacklog), s.Backlog, field(second, fieldDelay), s.OldestAgeMs)
			pipe.Expire(ctx, key, seriesLife)
		}
	}
	return nil
}
