package order

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/stream"
)

const (
	maxBatchSize = 10_000
	// linger trades a moment's delay for fewer, larger transactions during a sale.
	linger       = 100 * time.Millisecond
	streamsEvery = time.Second
)

// WorkerSettings are the flags of order storing.
type WorkerSettings struct {
	BatchSize int `help:"Most orders in one transaction." default:"2000"`
}

// Validate implements kong's check of flags.
func (s WorkerSettings) Validate() error {
	if s.BatchSize < 1 || s.BatchSize > maxBatchSize {
		return fmt.Errorf("--batch-size must be from 1 to %d, not %d", maxBatchSize, s.BatchSize)
	}
	return nil
}

// Worker moves orders from every stream into MySQL.
type Worker struct {
	Settings WorkerSettings
	DB       *sqlx.DB
	Redis    redis.UniversalClient
	Log      zerolog.Logger
	// Observe, if set, hears of each committed batch.
	Observe func(tally Tally, took time.Duration)
}

// Tally counts what became of stream entries.
type Tally struct {
	Stored    int64 `json:"stored"`
	Duplicate int64 `json:"duplicate" doc:"In MySQL already."`
	Refused   int64 `json:"refused" doc:"Stored as refused."`
	// Unstorable entries belong with the dead letters.
	Unstorable int64 `json:"unstorable"`
}

// Entries is the sum.
func (t Tally) Entries() int64 { return t.Stored + t.Duplicate + t.Refused + t.Unstorable }

// Run works until ctx ends, then stores the entries it has read.
func (w Worker) Run(ctx context.Context) {
	var consumers sync.WaitGroup
	name, started := stream.UniqueName(), map[string]bool{}
	loop.Every(ctx, w.Log, "listing the order streams", streamsEvery, func(ctx context.Context) error {
		streams, err := sale.Streams(ctx, w.DB)
		for _, streamName := range streams {
			if !started[streamName] {
				started[streamName] = true
				consumers.Go(func() { w.consumer(streamName, name, w.handler(storing{}, w.Observe)).Run(ctx) })
			}
		}
		return err
	})
	consumers.Wait()
}

func (w Worker) consumer(streamName, name string, handle stream.Handler) *stream.Consumer {
	return &stream.Consumer{
		Redis: w.Redis, Stream: streamName, Group: sale.Group, DeadStream: sale.DeadStream, Name: name,
		BatchSize: w.Settings.BatchSize, Linger: linger, Handle: handle, Log: w.Log,
	}
}

// handler stores a batch of entries in one transaction, and rejects those that can never be stored.
func (w Worker) handler(how storing, observe func(Tally, time.Duration)) stream.Handler {
	return func(ctx context.Context, entries []redis.XMessage) ([]stream.Rejection, error) {
		began := time.Now()
		var rejections []stream.Rejection
		tickets, sources := make([]Ticket, 0, len(entries)), make([]int, 0, len(entries))
		for i, entry := range entries {
			if ticket, err := ParseEntry(entry); err != nil {
				rejections = append(rejections, stream.Rejection{Entry: entry, Reason: err.Error()})
			} else {
				tickets, sources = append(tickets, ticket), append(sources, i)
			}
		}
		verdicts, err := storeOrSetAside(ctx, w.DB, tickets, how)
		if err != nil {
			return nil, err
		}
		var tally Tally
		for i, v := range verdicts {
			switch v.fate {
			case accepted:
				tally.Stored++
			case duplicate:
				tally.Duplicate++
			case refused:
				tally.Refused++
			case unstorable:
				rejections = append(rejections, stream.Rejection{Entry: entries[sources[i]], Reason: v.reason})
			}
		}
		if tally.Unstorable = int64(len(rejections)); tally.Refused > 0 && !how.dryRun {
			w.Log.Warn().Int64("orders", tally.Refused).Msg("MySQL refused orders that Redis had accepted; their sales will be reloaded")
		}
		if observe != nil {
			observe(tally, time.Since(began))
		}
		return rejections, nil
	}
}
