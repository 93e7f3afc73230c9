package sale

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
)

// The limits of a sale.
const (
	MaxUnits            = 10_000_000
	maxPaySeconds       = 30 * 24 * 3600
	maxOfferSeconds     = 24 * 3600
	defaultOfferSeconds = 120
	// editLockWait is how long a request waits for another instance that is loading the same sale.
	editLockWait = 2 * time.Second
)

// Terms are what makes a voucher a flash sale.
type Terms struct {
	Stock            *int64 `json:"stock" doc:"Units on sale. Required."`
	BeginTime        string `json:"beginTime" doc:"Required. Without an offset, times are in the server's zone." example:"2030-01-31 18:00"`
	EndTime          string `json:"endTime" doc:"Required."`
	PayWithinSeconds int64  `json:"payWithinSeconds" doc:"An unpaid order is cancelled after this long. Left out, nothing expires."`
	OfferSeconds     int64  `json:"offerSeconds" doc:"How long a returned unit is held for someone on the waiting list. Default 120."`
}

func (t Terms) check() (sale Sale, err error) {
	if t.Stock == nil {
		return sale, input.Missing("stock")
	}
	sale = Sale{Stock: *t.Stock, PayWithinSeconds: t.PayWithinSeconds, OfferSeconds: cmp.Or(t.OfferSeconds, defaultOfferSeconds)}
	var badBegin, badEnd error
	sale.Begin, badBegin = input.Time("beginTime", t.BeginTime)
	sale.End, badEnd = input.Time("endTime", t.EndTime)
	return sale, cmp.Or(
		input.Range("stock", sale.Stock, 0, MaxUnits), badBegin, badEnd, sale.checkWindow(),
		input.Range("payWithinSeconds", sale.PayWithinSeconds, 0, maxPaySeconds),
		input.Range("offerSeconds", sale.OfferSeconds, 1, maxOfferSeconds),
	)
}

func (s Sale) checkWindow() error {
	if s.End.After(s.Begin) {
		return nil
	}
	return fault.Field("endTime", "必须晚于 beginTime", "must be after beginTime")
}

// Create puts on sale the voucher that insertVoucher adds in the same transaction.
func (s *Service) Create(ctx context.Context, terms Terms, insertVoucher func(*sqlx.Tx) (int64, error)) (int64, error) {
	sale, err := terms.check()
	if err != nil {
		return 0, err
	}
	err = mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) (err error) {
		if sale.ID, err = insertVoucher(tx); err != nil {
			return err
		}
		// Born in the present epoch, the sale need not wait for orders of an earlier one.
		_, err = tx.ExecContext(ctx, `
			INSERT INTO tb_seckill_voucher (voucher_id, stock, total, begin_time, end_time, pay_within_seconds, offer_seconds, stream, epoch)
			SELECT ?, ?, ?, ?, ?, ?, ?, name, epoch FROM tb_order_stream WHERE name = ?`,
			sale.ID, sale.Stock, sale.Stock, sale.Begin, sale.End, sale.PayWithinSeconds, sale.OfferSeconds,
			s.placement[sale.ID%int64(len(s.placement))])
		return err
	})
	if err != nil {
		return 0, err
	}
	s.leaveToUpkeep(sale.ID, s.load(ctx, sale.ID, editLockWait))
	return sale.ID, nil
}

// leaveToUpkeep notes that Redis missed a change which MySQL has committed. The change stands, and upkeep delivers it.
func (s *Service) leaveToUpkeep(id int64, err error) {
	if err != nil && !errors.Is(err, errClosed) {
		s.log.Warn().Err(err).Int64("voucher", id).Msg("saved in MySQL; Redis will follow")
	}
}
