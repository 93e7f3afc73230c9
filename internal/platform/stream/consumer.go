// Package stream consumes a Redis stream through a group, without losing an entry.
package stream

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/platform/loop"
	"snapup/internal/platform/redisx"
	"snapup/lua"
)

const (
	// ClaimAfter is how long an entry may stay pending before another consumer takes it over.
	ClaimAfter = 5 * time.Second
	// GoneAfter is the silence after which a consumer counts as dead. A live one shows itself every second.
	GoneAfter = 15 * time.Second

	blockTime  = time.Second // a blocked read cannot be interrupted, so this also bounds shutdown
	drainGrace = 10 * time.Second
)

var (
	finishScript = lua.Script("stream_finish")
	tidyScript   = lua.Script("stream_tidy")
)

// Rejection is an entry that can never be handled.
type Rejection struct {
	Entry  redis.XMessage
	Reason string
}

// Handler does the work of a batch, and must bear seeing an entry twice. An error means an outage:
// the whole batch is retried for as long as it lasts. Rejections go to the dead stream.
type Handler func(ctx context.Context, entries []redis.XMessage) ([]Rejection, error)

// Consumer is one member of a group.
type Consumer struct {
	Redis         redis.UniversalClient
	Stream, Group string
	DeadStream    string
	Name          string
	BatchSize     int
	// Linger is the pause after a batch that was not full, which lets the next one grow.
	Linger time.Duration
	Handle Handler
	Log    zerolog.Logger

	claimCursor string
	tidied      time.Time
}

// UniqueName names this process among all others, on any host.
func UniqueName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.60s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:6]))
}

// LedgerKey names the hash in which a stream's writer may count entries.
// While it exists, its fields "added" and "removed" are kept up to date by trimming.
func LedgerKey(stream string) string { return "{" + stream + "}:ledger" }

// Run consumes until ctx ends, then finishes the entries it holds.
func (c *Consumer) Run(ctx context.Context) {
	draining, cancel := loop.Outlive(ctx, drainGrace)
	defer cancel()

	// Three stages, so that the handler never waits for Redis.
	read, handled := make(chan []redis.XMessage), make(chan []redis.XMessage)
	var stages sync.WaitGroup
	stages.Go(func() {
		defer close(handled)
		for entries := range read {
			if c.retry(draining, "handling", func(ctx context.Context) error { return c.handle(ctx, entries) }) {
				handled <- entries
			}
		}
	})
	stages.Go(func() {
		for entries := range handled {
			c.retry(draining, "acknowledging", func(ctx context.Context) error { return c.finish(ctx, entries) })
		}
	})
	for ctx.Err() == nil {
		var entries []redis.XMessage
		c.retry(ctx, "reading", func(context.Context) (err error) {
			entries, err = c.next(draining)
			return err
		})
		if len(entries) > 0 {
			read <- entries
		}
		if len(entries) > 0 && len(entries) < c.BatchSize {
			loop.Sleep(ctx, c.Linger)
		}
	}
	close(read)
	stages.Wait()
	c.leave(draining)
}

func (c *Consumer) retry(ctx context.Context, doing string, step func(context.Context) error) bool {
	return loop.Retry(ctx, c.Log, doing+" "+c.Stream, step) == nil
}

// next returns abandoned entries if there are any, and otherwise waits a little for new ones.
func (c *Consumer) next(ctx context.Context) ([]redis.XMessage, error) {
	if c.claimCursor == "" && time.Since(c.tidied) >= blockTime {
		if err := c.tidy(ctx, "stay"); err != nil {
			return nil, err
		}
		c.tidied, c.claimCursor = time.Now(), "0-0"
	}
	if c.claimCursor != "" {
		return c.claim(ctx, ClaimAfter)
	}
	streams, err := c.Redis.XReadGroup(ctx, &redis.XReadGroupArgs{
		Group: c.Group, Consumer: c.Name, Streams: []string{c.Stream, ">"}, Count: int64(c.BatchSize), Block: blockTime,
	}).Result()
	if err != nil {
		c.tidied = time.Time{} // the group may be gone
		return nil, redisx.IgnoreNil(err)
	}
	return streams[0].Messages, nil
}

// claim takes the next page of entries that have been pending for minIdle, and clears the cursor after the last.
func (c *Consumer) claim(ctx context.Context, minIdle time.Duration) ([]redis.XMessage, error) {
	entries, cursor, deleted, err := c.Redis.XAutoClaimWithDeleted(ctx, &redis.XAutoClaimArgs{
		Stream: c.Stream, Group: c.Group, Consumer: c.Name, MinIdle: minIdle, Start: c.claimCursor, Count: int64(c.BatchSize),
	}).Result()
	if c.claimCursor = cursor; err != nil || cursor == "0-0" {
		c.claimCursor = ""
	}
	if len(deleted) > 0 {
		c.Log.Error().Str("stream", c.Stream).Strs("entries", deleted).Msg("pending entries were deleted from the stream by hand")
	}
	return entries, err
}

func (c *Consumer) handle(ctx context.Context, entries []redis.XMessage) error {
	rejections, err := c.Handle(ctx, entries)
	if err != nil {
		return err
	}
	return c.bury(ctx, rejections)
}

// finish acknowledges entries, and trims what every group is done with.
func (c *Consumer) finish(ctx context.Context, entries []redis.XMessage) error {
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	if err := c.Redis.XAck(ctx, c.Stream, c.Group, ids...).Err(); err != nil {
		return err
	}
	return finishScript.Run(ctx, c.Redis, c.keys()).Err()
}

// tidy creates the group if need be, trims, and removes dead consumers that hold nothing.
func (c *Consumer) tidy(ctx context.Context, stayOrLeave string) error {
	return tidyScript.Run(ctx, c.Redis, c.keys(), c.Group, c.Name, GoneAfter.Milliseconds(), stayOrLeave).Err()
}

// leave may fail: the others then remove this consumer.
func (c *Consumer) leave(ctx context.Context) { _ = c.tidy(ctx, "leave") }

func (c *Consumer) keys() []string { return []string{c.Stream, LedgerKey(c.Stream)} }
