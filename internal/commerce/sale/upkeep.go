package sale

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/errgroup"

	"snapup/internal/platform/mysqlx"
)

const (
	upkeepEvery = 250 * time.Millisecond
	// finishAfter is how long after its end a sale stays in Redis, to answer the crowd's last requests.
	finishAfter   = 10 * time.Second
	parallelSales = 8
)

// upkeep brings each sale of a stream into line with MySQL.
func (l *lane) upkeep(ctx context.Context) error {
	sales := l.directory.unfinished(l.keys)
	statuses, err := readStatuses(ctx, l.redis, l.keys, idsOf(sales))
	if err != nil {
		return err
	}
	var work errgroup.Group
	work.SetLimit(parallelSales)
	for i, sale := range sales {
		if chore := l.choreFor(sale, statuses[i]); chore != nil {
			work.Go(func() error { return chore(ctx, sale, statuses[i]) })
		}
	}
	return errors.Join(work.Wait(), l.releaseKeys(ctx))
}

type chore func(context.Context, Sale, status) error

func (s *Service) choreFor(sale Sale, inRedis status) chore {
	switch {
	case needsLoad(sale, inRedis):
		if !inRedis.open && !inRedis.drained(sale) {
			return nil
		}
		return func(ctx context.Context, sale Sale, _ status) error { return s.load(ctx, sale.ID, 0) }
	case inRedis.version != sale.Version:
		return s.reconcile
	case inRedis.now.Sub(sale.closesAt()) > finishAfter && inRedis.drained(sale):
		return s.finish
	case inRedis.overdue > 0:
		return s.lapseOffers
	}
	return nil
}

// finish hands a sale that has ended over to MySQL alone, unless it was edited meanwhile.
func (s *Service) finish(ctx context.Context, seen Sale, _ status) error {
	return mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) error {
		sale, err := lockSale(ctx, tx, seen.ID)
		if err != nil || sale.Version != seen.Version || sale.Phase != open {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM tb_waiting WHERE voucher_id = ?`, sale.ID); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE tb_seckill_voucher SET state = 'finished' WHERE voucher_id = ?`, sale.ID)
		return err
	})
}

// releaseKeys deletes what Redis holds of sales that are finished, or that MySQL does not know.
func (l *lane) releaseKeys(ctx context.Context) error {
	var loaded []int64
	if err := l.redis.ZRange(ctx, l.keys.sales(), 0, -1).ScanSlice(&loaded); err != nil {
		return err
	}
	for _, id := range loaded {
		if sale, known := l.directory.find(id); known && sale.Phase != finished {
			continue
		}
		// The row's lock keeps the sale from being reopened halfway.
		err := mysqlx.InTx(ctx, l.db, func(tx *sqlx.Tx) error {
			sale, err := lockSale(ctx, tx, id)
			if err == nil && sale.Phase != finished {
				l.directory.put(sale)
				return nil
			}
			if err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
			if err := l.redis.Unlink(ctx, l.keys.ofSale(id)...).Err(); err != nil {
				return err
			}
			return l.redis.ZRem(ctx, l.keys.sales(), id).Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}
