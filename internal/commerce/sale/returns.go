package sale

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/batch"
	"snapup/internal/platform/mysqlx"
	"snapup/lua"
)

var (
	releaseScript = lua.Script("sale_release")
	releaseLimits = batch.Limits{Size: 10_000, Queued: 1, Wait: time.Second, Timeout: time.Second}
)

// Unit is the unit that one order holds.
type Unit struct {
	OrderID   int64 `db:"order_id"`
	VoucherID int64 `db:"voucher_id"`
	UserID    int64 `db:"user_id"`
}

// QueueRelease notes, in the transaction that ends these orders, that Redis is to take their units back.
// Noting one twice is harmless.
func QueueRelease(ctx context.Context, tx *sqlx.Tx, units []Unit) error {
	for chunk := range slices.Chunk(units, chunkSize) {
		_, err := tx.NamedExecContext(ctx, `
			INSERT INTO tb_unit_return (order_id, voucher_id, user_id) VALUES (:order_id, :voucher_id, :user_id)
			ON DUPLICATE KEY UPDATE user_id = user_id`, chunk)
		if err != nil {
			return err
		}
	}
	return nil
}

// ReleaseNow tries to put a unit on sale right after its commit. The outbox has it either way.
// Callers who arrive together share one pass, since each pass reads the whole outbox.
func (s *Service) ReleaseNow() { _, _ = s.releases.Do(struct{}{}) }

// releaseReturned is ReleaseQueued for an API, whose live stock then shows the units at once.
func (s *Service) releaseReturned(ctx context.Context) error {
	released, err := ReleaseQueued(ctx, s.db, s.redis)
	for _, id := range released {
		s.live.Invalidate(id)
	}
	return err
}

// ReleaseQueued puts the units noted by QueueRelease back on sale, and returns the sales it did that for.
// Those of a closed sale stay noted until it opens.
func ReleaseQueued(ctx context.Context, db *sqlx.DB, client redis.Scripter) (released []int64, err error) {
	var ids []int64
	if err := db.SelectContext(ctx, &ids, `SELECT DISTINCT voucher_id FROM tb_unit_return`); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if failure := releaseUnits(ctx, db, client, id); failure == nil {
			released = append(released, id)
		} else if !errors.Is(failure, errClosed) {
			err = failure
		}
	}
	return released, err
}

func releaseUnits(ctx context.Context, db *sqlx.DB, client redis.Scripter, id int64) error {
	for {
		var units []Unit
		err := db.SelectContext(ctx, &units, `SELECT order_id, user_id FROM tb_unit_return WHERE voucher_id = ? LIMIT ?`, id, chunkSize)
		if err != nil || len(units) == 0 {
			return err
		}
		pairs, orderIDs := make([]any, 0, 2*len(units)), make([]int64, len(units))
		for i, unit := range units {
			pairs, orderIDs[i] = append(pairs, unit.UserID, unit.OrderID), unit.OrderID
		}
		// Read after the units: a sale that is finished now can reopen only from a record that has them back.
		sale, err := findSale(ctx, db, id)
		if err == nil && sale.Phase != finished {
			err = runOnOpenSale(ctx, client, releaseScript, sale, pairs...)
		}
		if err != nil {
			return err
		}
		if _, err := mysqlx.ExecIn(ctx, db, `DELETE FROM tb_unit_return WHERE voucher_id = ? AND order_id IN (?)`, id, orderIDs); err != nil {
			return err
		}
	}
}

// runOnOpenSale runs a script whose result is 0 if the sale is closed.
func runOnOpenSale(ctx context.Context, client redis.Scripter, script *redis.Script, sale Sale, args ...any) error {
	done, err := script.Run(ctx, client, sale.Stream.forScript(sale.ID), args...).Bool()
	if err == nil && !done {
		return errClosed
	}
	return err
}
