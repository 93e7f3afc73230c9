package sale

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/lock"
	"snapup/internal/platform/mysqlx"
	"snapup/lua"
)

// stagingLife lets the keys of an abandoned load expire.
const stagingLife = time.Minute

var (
	closeScript   = lua.Script("sale_close")
	publishScript = lua.Script("sale_publish")
)

// load builds a sale in Redis from MySQL, if it needs that. While orders are still on their way to MySQL
// it only closes the sale, and a later call finishes. The lock saves work; compare-and-set keeps it right.
func (s *Service) load(ctx context.Context, id int64, lockWait time.Duration) error {
	err := s.locks.Do(ctx, fmt.Sprint("sale:", id), lockWait, func(ctx context.Context) error { return s.loadLocked(ctx, id) })
	if errors.Is(err, lock.ErrHeld) {
		return nil
	}
	return err
}

func (s *Service) loadLocked(ctx context.Context, id int64) error {
	sale, err := findSale(ctx, s.db, id)
	if err != nil {
		return err
	}
	defer func() { s.directory.put(sale) }()
	if before, err := s.status(ctx, sale); err != nil || !needsLoad(sale, before) {
		return err
	}
	token := rand.Text()
	leftovers, err := closeScript.Run(ctx, s.redis, sale.Stream.forScript(id), token, id).Int64Slice()
	if err != nil {
		return err
	}
	closed, err := s.status(ctx, sale)
	if err != nil || !closed.drained(sale) {
		return err
	}
	if leftoverEpoch, salvaged := leftovers[0], leftovers[1] == 1; !salvaged {
		if found, err := s.salvage(ctx, sale, closed.epoch, cmp.Or(leftoverEpoch, sale.Epoch)); err != nil || found {
			return err
		}
	}
	record, err := s.stampAndRead(ctx, id, closed.epoch)
	if err != nil || record.Phase != open || record.Epoch != closed.epoch {
		return err
	}
	sale = record.Sale
	return s.publish(ctx, record, token)
}

func needsLoad(sale Sale, inRedis status) bool {
	return sale.Phase == loading || (sale.Phase == open && !inRedis.open)
}

// salvage queues the orders that only the sale's old list of buyers still knows, before that list is replaced.
func (s *Service) salvage(ctx context.Context, sale Sale, epoch, leftoverEpoch int64) (found bool, err error) {
	held, err := buyersInRedis(ctx, s.redis, sale)
	if err != nil {
		return false, err
	}
	missing, err := notInMySQL(ctx, s.db, held)
	if err != nil || len(missing) == 0 {
		return false, err
	}
	if _, err := s.lane(sale.Stream).handBack(ctx, epoch, leftoverEpoch, missing); err != nil {
		return false, err
	}
	return true, s.redis.HSet(ctx, sale.Stream.sale(sale.ID), "salvaged", 1).Err()
}

func buyersInRedis(ctx context.Context, client redis.Cmdable, sale Sale) ([]ticket, error) {
	var held []ticket
	for cursor := uint64(0); ; {
		pairs, next, err := client.HScan(ctx, sale.Stream.buyers(sale.ID), cursor, "", 5*chunkSize).Result()
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(pairs, 2) {
			held = append(held, ticket{id: number(pair[1]), userID: number(pair[0]), voucherID: sale.ID})
		}
		if cursor = next; cursor == 0 {
			return held, nil
		}
	}
}

// record is a sale in MySQL at one moment.
type record struct {
	Sale
	// holders are in order of user id.
	holders []ticket
	waiting []redis.Z
}

// stampAndRead puts the epoch on the sale's row first. That waits for a worker's transaction that holds the row,
// and makes any later one refuse orders of an earlier epoch, so nothing slips in behind the reading.
func (s *Service) stampAndRead(ctx context.Context, id, epoch int64) (r record, err error) {
	_, err = s.db.ExecContext(ctx, `
		UPDATE tb_seckill_voucher SET epoch = ?, state = 'open' WHERE voucher_id = ? AND state <> 'finished' AND epoch <= ?`, epoch, id, epoch)
	if err != nil {
		return r, err
	}
	err = mysqlx.InSnapshot(ctx, s.db, func(tx *sqlx.Tx) (err error) {
		if r, err = readRecord(ctx, tx, id); err != nil {
			return err
		}
		return tx.SelectContext(ctx, &r.waiting, `
			SELECT id AS score, user_id AS member FROM tb_waiting w WHERE voucher_id = ? AND NOT EXISTS (
				SELECT 1 FROM tb_voucher_order o WHERE o.voucher_id = w.voucher_id AND o.user_id = w.user_id AND o.live = 1)`, id)
	})
	return r, err
}

func readRecord(ctx context.Context, tx *sqlx.Tx, id int64) (r record, err error) {
	if r.Sale, err = findSale(ctx, tx, id); err != nil {
		return r, err
	}
	rows, err := tx.QueryContext(ctx, `SELECT id, user_id FROM tb_voucher_order WHERE voucher_id = ? AND live = 1 ORDER BY user_id`, id)
	if err != nil {
		return r, err
	}
	defer func() { _ = rows.Close() }()
	holder := ticket{voucherID: id}
	for rows.Next() {
		if err := rows.Scan(&holder.id, &holder.userID); err != nil {
			return r, err
		}
		r.holders = append(r.holders, holder)
	}
	return r, rows.Err()
}

func (r record) holderAt(userID int64) (at int, found bool) {
	return slices.BinarySearchFunc(r.holders, userID, func(t ticket, userID int64) int { return cmp.Compare(t.userID, userID) })
}

// publish writes the record under keys of its own, then swaps them in.
func (s *Service) publish(ctx context.Context, r record, token string) error {
	buyers, waiting := staged(r.Stream.buyers(r.ID), token), staged(r.Stream.waiting(r.ID), token)
	stage := func(key string, write func(redis.Pipeliner)) error {
		_, err := s.redis.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
			write(pipe)
			return pipe.Expire(ctx, key, stagingLife).Err()
		})
		return err
	}
	for chunk := range slices.Chunk(r.holders, 5*chunkSize) {
		pairs := make([]any, 0, 2*len(chunk))
		for i := range chunk {
			pairs = append(pairs, &chunk[i].userID, &chunk[i].id)
		}
		if err := stage(buyers, func(pipe redis.Pipeliner) { pipe.HSet(ctx, buyers, pairs...) }); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(r.waiting, 5*chunkSize) {
		if err := stage(waiting, func(pipe redis.Pipeliner) { pipe.ZAdd(ctx, waiting, chunk...) }); err != nil {
			return err
		}
	}
	// If MySQL's own figures disagree, the lower one is sold and the audit reports the rest.
	stock := max(0, min(r.Stock, r.Total-int64(len(r.holders))))
	args := append([]any{r.Epoch, token, stock, len(r.holders), len(r.waiting)}, r.settings()...)
	published, err := publishScript.Run(ctx, s.redis, append(r.Stream.forScript(r.ID), buyers, waiting), args...).Bool()
	if published {
		s.live.Invalidate(r.ID)
		s.log.Info().Int64("voucher", r.ID).Int64("stock", stock).Int("buyers", len(r.holders)).Msg("sale loaded")
	}
	return err
}
