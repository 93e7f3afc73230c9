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
	pollInterval = 500 * time.Millisecond
	// commitLag is how long after its changed_at a row is expected to commit, and so how far each poll looks back. A
	// row that commits later is found by verify.
	commitLag      = time.Second
	verifyInterval = 10 * time.Second
)

// poller keeps the directory equal to tb_shop by polling the table, so it also sees writes that bypass the API.
type poller struct {
	db        *sqlx.DB
	directory *directory
	log       zerolog.Logger
	onChange  func(context.Context, []change)

	// reading lets one read run at a time. That guards the fields below, and gives the directory a single writer.
	reading *concurrency.Limiter
	since   time.Time // the next read takes the rows changed since then, by MySQL's clock
	lastID  int64     // and the rows with a higher id than this
}

func newPoller(
	db *sqlx.DB, directory *directory, log zerolog.Logger, onChange func(context.Context, []change),
) *poller {
	reading := concurrency.NewLimiter(concurrency.Limits{Capacity: 1})
	return &poller{db: db, directory: directory, log: log, onChange: onChange, reading: reading}
}

func (p *poller) run(ctx context.Context) {
	verified := time.Now()
	loop.Every(ctx, p.log, "polling the shops", pollInterval, func(ctx context.Context) error {
		if time.Since(verified) < verifyInterval {
			return p.catchUp(ctx)
		}
		verified = time.Now()
		return p.verify(ctx)
	})
}

// catchUp copies the rows written since the last call to the directory. If there are none, it costs one query that
// reads the ends of two indexes.
func (p *poller) catchUp(ctx context.Context) error { return p.read(ctx, false) }

// verify compares the table's checksum with the directory's, and reads the whole table if they differ. That finds what
// catchUp cannot see, such as a deleted row.
func (p *poller) verify(ctx context.Context) error {
	before := p.directory.checksum()
	var checksum int64
	err := p.db.GetContext(ctx, &checksum,
		`SELECT COALESCE(SUM(id % ? + MICROSECOND(changed_at) + 1), 0) FROM tb_shop`, checksumModulus)
	if err != nil {
		return err
	}
	if err := p.catchUp(ctx); err != nil || checksum == before || checksum == p.directory.checksum() {
		return err
	}
	return p.read(ctx, true)
}

func (p *poller) read(ctx context.Context, whole bool) error {
	if err := p.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.reading.Release(1)
	var (
		now, lastChange apitime.Time
		lastID          int64
	)
	err := p.db.QueryRowContext(ctx, `SELECT NOW(6), MAX(changed_at), COALESCE(MAX(id), 0) FROM tb_shop`).
		Scan(&now, &lastChange, &lastID)
	if err != nil {
		return err
	}
	whole = whole || p.since.IsZero()
	const selectListings = `SELECT id, type_id, name, x, y, score, comments, changed_at FROM tb_shop`
	var rows []listing
	if whole {
		err = p.db.SelectContext(ctx, &rows, selectListings+` ORDER BY id`)
	} else if lastID > p.lastID || !lastChange.Before(p.since) {
		err = p.db.SelectContext(ctx, &rows, selectListings+` WHERE changed_at >= ? AND id <= ? UNION ALL `+
			selectListings+` WHERE id > ?`, p.since, p.lastID, p.lastID)
	}
	if err != nil {
		return err
	}
	changes := p.directory.update(rows, whole)
	if len(changes) > 0 {
		p.onChange(context.WithoutCancel(ctx), changes)
	}
	p.since = now.Add(-commitLag)
	p.lastID = lastID
	return nil
}
