package shop

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/platform/apitime"
	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/loop"
)

const (
	followEvery = 500 * time.Millisecond
	// commitLag is how long after its changed_at a row is expected to commit. The checksum finds the slower ones.
	commitLag   = time.Second
	verifyEvery = 10 * time.Second
)

// follower keeps the directory equal to tb_shop, whoever writes to the table.
type follower struct {
	db        *sqlx.DB
	directory *directory
	log       zerolog.Logger
	changed   func(context.Context, []change)

	// reading lets one read run at a time. That guards the fields below, and gives the directory a single writer.
	reading *concurrency.Limiter
	since   time.Time // on MySQL's clock
	lastID  int64
}

func newFollower(db *sqlx.DB, directory *directory, log zerolog.Logger, changed func(context.Context, []change)) *follower {
	reading := concurrency.NewLimiter(concurrency.Limits{Capacity: 1})
	return &follower{db: db, directory: directory, log: log, changed: changed, reading: reading}
}

func (f *follower) run(ctx context.Context) {
	verified := time.Now()
	loop.Every(ctx, f.log, "following the shops", followEvery, func(ctx context.Context) error {
		if time.Since(verified) < verifyEvery {
			return f.catchUp(ctx)
		}
		verified = time.Now()
		return f.verify(ctx)
	})
}

// catchUp takes in the rows written since the last call. When there are none it costs one look at two index ends.
func (f *follower) catchUp(ctx context.Context) error { return f.read(ctx, false) }

// verify reads the whole table if its checksum shows something that catchUp cannot see, such as a deleted row.
func (f *follower) verify(ctx context.Context) error {
	before := f.directory.checksum()
	var checksum int64
	err := f.db.GetContext(ctx, &checksum,
		`SELECT COALESCE(SUM(id % ? + MICROSECOND(changed_at) + 1), 0) FROM tb_shop`, checksumModulus)
	if err != nil {
		return err
	}
	if err := f.catchUp(ctx); err != nil || checksum == before || checksum == f.directory.checksum() {
		return err
	}
	return f.read(ctx, true)
}

func (f *follower) read(ctx context.Context, whole bool) error {
	if err := f.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.reading.Release(1)
	var (
		now, lastChange apitime.Time
		lastID          int64
	)
	err := f.db.QueryRowContext(ctx, `SELECT NOW(6), MAX(changed_at), COALESCE(MAX(id), 0) FROM tb_shop`).Scan(&now, &lastChange, &lastID)
	if err != nil {
		return err
	}
	whole = whole || f.since.IsZero()
	const selectListings = `SELECT id, type_id, name, x, y, score, comments, changed_at FROM tb_shop`
	var rows []listing
	if whole {
		err = f.db.SelectContext(ctx, &rows, selectListings+` ORDER BY id`)
	} else if lastID > f.lastID || !lastChange.Before(f.since) {
		err = f.db.SelectContext(ctx, &rows, selectListings+` WHERE changed_at >= ? AND id <= ? UNION ALL `+
			selectListings+` WHERE id > ?`, f.since, f.lastID, f.lastID)
	}
	if err != nil {
		return err
	}
	if changes := f.directory.update(rows, whole); len(changes) > 0 {
		f.changed(context.WithoutCancel(ctx), changes)
	}
	f.since, f.lastID = now.Add(-commitLag), lastID
	return nil
}
