package sale

import (
	"context"
	"errors"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
	"snapup/lua"
)

// versionStep leaves the odd versions to removals that Redis has made and MySQL has yet to commit.
const versionStep = 2

var (
	applyScript = lua.Script("sale_apply")

	errWithdrawn = fault.New(fault.WrongState, "该券已下架，不能修改", "The voucher is withdrawn and cannot be changed")
)

// Change is an edit of a running sale. What is left out stays.
type Change struct {
	Paused    *bool   `json:"paused"`
	AddStock  int64   `json:"addStock" doc:"Units to add. A negative number removes unsold units."`
	BeginTime *string `json:"beginTime"`
	EndTime   *string `json:"endTime"`
}

// Edit changes a sale for every instance at once.
func (s *Service) Edit(ctx context.Context, by account.Staff, id int64, change Change) error {
	return s.update(ctx, by, id, func(_ *sqlx.Tx, sale *Sale) error {
		if sale.Withdrawn {
			return errWithdrawn
		}
		before := *sale
		if err := change.applyTo(sale); err != nil || change.AddStock >= 0 {
			return err
		}
		// Redis first, so that units being removed cannot be sold meanwhile. If the commit fails, reconcile restores them.
		if sale.Phase != finished {
			before.Version, before.Total = before.Version+1, sale.Total
			if err := s.apply(ctx, before); err != nil {
				return err
			}
		}
		if sale.Stock < 0 {
			return tooFewUnsold(before.Stock)
		}
		return nil
	})
}

// Withdraw ends a sale for good. Its orders stand.
func (s *Service) Withdraw(ctx context.Context, by account.Staff, id int64, unlist func(*sqlx.Tx) error) error {
	return s.update(ctx, by, id, func(tx *sqlx.Tx, sale *Sale) error {
		sale.Withdrawn = true
		return unlist(tx)
	})
}

func (c Change) applyTo(sale *Sale) (err error) {
	if c == (Change{}) {
		return fault.Field("body", "请至少给出 paused、addStock、beginTime、endTime 之一", "needs one of paused, addStock, beginTime and endTime")
	}
	if err := input.Range("addStock", c.AddStock, -MaxUnits, max(0, MaxUnits-sale.Total)); err != nil {
		return err
	}
	sale.Stock, sale.Total = sale.Stock+c.AddStock, sale.Total+c.AddStock
	if c.Paused != nil {
		sale.Paused = *c.Paused
	}
	if c.BeginTime != nil {
		if sale.Begin, err = input.Time("beginTime", *c.BeginTime); err != nil {
			return err
		}
	}
	if c.EndTime != nil {
		if sale.End, err = input.Time("endTime", *c.EndTime); err != nil {
			return err
		}
	}
	return sale.checkWindow()
}

// update commits an edit under the sale's lock, then passes it on to Redis.
func (s *Service) update(ctx context.Context, by account.Staff, id int64, edit func(*sqlx.Tx, *Sale) error) error {
	var sale Sale
	err := mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) (err error) {
		if sale, err = lockSale(ctx, tx, id); err != nil {
			return err
		}
		if err := by.MayManage(sale.ShopID); err != nil {
			return err
		}
		// Redis knows no negative stock, so it would sell the added units that only cover the shortfall.
		end, oversold := sale.End, sale.Phase == open && sale.Stock < 0
		if err := edit(tx, &sale); err != nil {
			return err
		}
		if oversold || (sale.Phase == finished && sale.End.After(end)) {
			sale.Phase = loading
		}
		sale.Version += versionStep
		_, err = tx.NamedExecContext(ctx, `
			UPDATE tb_seckill_voucher SET stock = :stock, total = :total, begin_time = :begin_time, end_time = :end_time,
				paused = :paused, state = :state, version = :version WHERE voucher_id = :voucher_id`, sale)
		return err
	})
	if err != nil {
		return err
	}
	s.directory.put(sale)
	s.live.Invalidate(id)
	switch sale.Phase {
	case open:
		s.leaveToUpkeep(id, s.apply(ctx, sale))
	case loading:
		s.leaveToUpkeep(id, s.load(ctx, id, editLockWait))
	case finished:
	}
	return nil
}

func (s *Service) apply(ctx context.Context, sale Sale) error {
	const done, closed = -1, -2
	result, err := applyScript.Run(ctx, s.redis, sale.Stream.forScript(sale.ID), sale.settings()...).Int64()
	s.live.Invalidate(sale.ID)
	switch {
	case err != nil || result == done:
		return err
	case result == closed:
		return errClosed
	}
	return tooFewUnsold(result)
}

func tooFewUnsold(left int64) error {
	return fault.Field("addStock", "只剩 %d 件未售出，不能减去更多", "cannot remove more than the %d unsold units", left)
}

// reconcile gives Redis the settings that MySQL has, after an edit that was cut off between the two.
func (s *Service) reconcile(ctx context.Context, seen Sale, inRedis status) error {
	var sale Sale
	err := mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) (err error) {
		if sale, err = lockSale(ctx, tx, seen.ID); err != nil || sale.Version >= inRedis.version {
			return err
		}
		sale.Version = inRedis.version + 1
		_, err = tx.ExecContext(ctx, `UPDATE tb_seckill_voucher SET version = ? WHERE voucher_id = ?`, sale.Version, sale.ID)
		return err
	})
	if err != nil {
		return err
	}
	s.directory.put(sale)
	switch err := s.apply(ctx, sale); {
	case fault.CodeOf(err) == fault.Invalid:
		return RequestReload(ctx, s.db, sale.ID)
	case errors.Is(err, errClosed):
		return nil
	default:
		return err
	}
}

// RequestReload has these sales rebuilt in Redis, which is needed whenever it disagrees with MySQL.
func RequestReload(ctx context.Context, db sqlx.ExecerContext, ids ...int64) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := mysqlx.ExecIn(ctx, db, `UPDATE tb_seckill_voucher SET state = 'loading' WHERE voucher_id IN (?) AND state = 'open'`, ids)
	return err
}
