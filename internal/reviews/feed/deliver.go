package feed

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/stream"
	"snapup/internal/reviews/follow"
	"snapup/lua"
)

const (
	// Stream tells the workers which rows of the outbox to work on.
	Stream = "stream.feed"
	// MaxStreamEntries bounds the stream while no worker runs.
	MaxStreamEntries = 10_000

	group          = "feed"
	streamLifetime = time.Hour
	// followersPerTurn is how many followers a post reaches before the other posts have their turn.
	followersPerTurn = 1000
	turnsPerBatch    = 16
	// overdueSeconds is how long a row of the outbox may rest before it is announced again.
	overdueSeconds = 3
	sweepInterval  = time.Second
	sweepSize      = 1000
)

var announceScript = lua.Script("feed_announce")

// Enqueue records, in the transaction that stores a post, that it must be delivered.
func Enqueue(ctx context.Context, tx *sqlx.Tx, postID int64) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO tb_feed_outbox (blog_id, due_time) VALUES (?, NOW(3) + INTERVAL ? SECOND)`, postID, overdueSeconds)
	return err
}

// Announce starts the delivery of a committed post. Should it fail, the post is delivered once it is overdue.
func (f *Feeds) Announce(ctx context.Context, postID int64) {
	_ = f.Cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error { return announce(ctx, client, postID) })
}

func announce(ctx context.Context, client redis.Scripter, postIDs ...int64) error {
	args := []any{MaxStreamEntries, int(streamLifetime.Seconds())}
	for _, id := range postIDs {
		args = append(args, id)
	}
	return announceScript.Run(ctx, client, []string{Stream}, args...).Err()
}

// Courier is the worker's part.
type Courier struct {
	DB    *sqlx.DB
	Redis redis.UniversalClient
}

// Deliver pushes posts to their readers' inboxes until ctx ends.
func (c Courier) Deliver(ctx context.Context, log zerolog.Logger) {
	consumer := stream.Consumer{
		Redis: c.Redis, Stream: Stream, Group: group, Name: stream.UniqueName(),
		BatchSize: turnsPerBatch, Handle: c.takeTurns, Log: log,
	}
	var sweeping sync.WaitGroup
	sweeping.Go(func() { loop.Every(ctx, log, "announcing overdue posts", sweepInterval, c.sweep) })
	consumer.Run(ctx)
	sweeping.Wait()
	_ = announce(context.WithoutCancel(ctx), c.Redis) // a stream that the consumer has just made gets its lifetime
}

// sweep announces the posts that an API failed to, or that Redis has lost. It also renews the stream.
func (c Courier) sweep(ctx context.Context) error {
	// While workers are behind, every row is overdue and none is known to be lost.
	waiting, err := c.Redis.XLen(ctx, Stream).Result()
	if err != nil {
		return err
	}
	var ids []int64
	if waiting < sweepSize {
		err = c.DB.SelectContext(ctx, &ids, `SELECT blog_id FROM tb_feed_outbox WHERE due_time <= NOW(3) ORDER BY due_time LIMIT ?`, sweepSize)
	}
	if len(ids) > 0 {
		_, err = mysqlx.ExecIn(ctx, c.DB, `UPDATE tb_feed_outbox SET due_time = NOW(3) + INTERVAL ? SECOND WHERE blog_id IN (?)`, overdueSeconds, ids)
	}
	return errors.Join(err, announce(ctx, c.Redis, ids...))
}

// delivery is a row of the outbox with its post. A deleted post has author 0, whom nobody follows.
type delivery struct {
	postRow
	AfterUserID ident.User `db:"after_user_id"`
}

// takeTurns gives each post one turn. Entries are only hints: one without a row in the outbox is dropped.
// It uses one connection at a time and rests as long as it has worked, which leaves the worker to its orders.
func (c Courier) takeTurns(ctx context.Context, entries []redis.XMessage) ([]stream.Rejection, error) {
	began := time.Now()
	ids := make([]any, len(entries))
	for i, entry := range entries {
		ids[i] = entry.Values["blogId"]
	}
	var deliveries []delivery
	err := mysqlx.SelectIn(ctx, c.DB, &deliveries, `
		SELECT o.blog_id AS id, o.after_user_id, COALESCE(b.user_id, 0) AS user_id, COALESCE(b.create_time, o.due_time) AS create_time
		FROM tb_feed_outbox o LEFT JOIN tb_blog b ON b.id = o.blog_id WHERE o.blog_id IN (?)`, ids)
	if err != nil {
		return nil, err
	}
	var done []int64
	for _, d := range deliveries {
		finished, err := c.takeTurn(ctx, d)
		if err != nil {
			return nil, err
		}
		if finished {
			done = append(done, d.ID)
		}
	}
	if len(done) > 0 {
		_, err = mysqlx.ExecIn(ctx, c.DB, `DELETE FROM tb_feed_outbox WHERE blog_id IN (?)`, done)
	}
	loop.Sleep(ctx, min(time.Since(began), time.Second))
	return nil, err
}

func (c Courier) takeTurn(ctx context.Context, d delivery) (finished bool, err error) {
	followers, err := follow.Followers(ctx, c.DB, d.AuthorID, d.AfterUserID, followersPerTurn)
	if err != nil {
		return false, err
	}
	if err := c.push(ctx, followers, d.position()); err != nil {
		return false, err
	}
	if len(followers) < followersPerTurn {
		return true, nil
	}
	result, err := c.DB.ExecContext(ctx, `
		UPDATE tb_feed_outbox SET after_user_id = ?, due_time = NOW(3) + INTERVAL ? SECOND WHERE blog_id = ? AND after_user_id = ?`,
		followers[len(followers)-1], overdueSeconds, d.ID, d.AfterUserID)
	if err != nil {
		return false, err
	}
	// Of two workers that took the same turn, only one queues the next.
	if advanced, err := result.RowsAffected(); err != nil || advanced == 0 {
		return false, err
	}
	return false, announce(ctx, c.Redis, d.ID)
}
