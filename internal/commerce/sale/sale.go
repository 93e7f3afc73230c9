// Package sale runs flash sales: MySQL is their record, and Redis decides each purchase.
//
// Start at purchase.go. epoch.go and load.go bring Redis back after it has forgotten something.
package sale

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/fault"
)

// phase is where a sale stands with Redis.
type phase string

const (
	loading  phase = "loading"
	open     phase = "open"
	finished phase = "finished"
)

// chunkSize bounds the items in one command or statement.
const chunkSize = 1000

// Sale is a flash sale as MySQL has it.
type Sale struct {
	ID     int64 `db:"voucher_id"`
	ShopID int64 `db:"shop_id"`
	// Stock is not yet lowered for queued orders; Live has the true figure.
	Stock            int64     `db:"stock"`
	Total            int64     `db:"total"`
	Begin            time.Time `db:"begin_time"`
	End              time.Time `db:"end_time"`
	Paused           bool      `db:"paused"`
	Withdrawn        bool      `db:"withdrawn"`
	PayWithinSeconds int64     `db:"pay_within_seconds"`
	OfferSeconds     int64     `db:"offer_seconds"`
	HasWaitingList   bool      `db:"has_waiting_list"`
	Stream           keyspace  `db:"stream"`
	Phase            phase     `db:"state"`
	Epoch            int64     `db:"epoch"`
	Version          int64     `db:"version"`
}

const selectSales = `
	SELECT s.voucher_id, COALESCE(v.shop_id, 0) AS shop_id, s.stock, s.total, s.begin_time, s.end_time, s.paused,
		COALESCE(v.status, 1) <> 1 AS withdrawn, s.pay_within_seconds, s.offer_seconds, s.has_waiting_list,
		s.stream, s.state, s.epoch, s.version
	FROM tb_seckill_voucher s LEFT JOIN tb_voucher v ON v.id = s.voucher_id `

// The refusals of a sale.
var (
	ErrNotFound   = fault.New(fault.NotFound, "秒杀券不存在", "There is no such flash sale")
	ErrSoldOut    = fault.New(fault.SoldOut, "库存不足", "Sold out")
	ErrNotStarted = fault.New(fault.NotStarted, "秒杀尚未开始", "The sale has not started")
	ErrEnded      = fault.New(fault.Ended, "秒杀已经结束", "The sale has ended")
	ErrPaused     = fault.New(fault.Paused, "秒杀已暂停，请稍后再试", "The sale is paused; try again later")

	errAlreadyBought  = fault.New(fault.AlreadyBought, "不能重复下单", "You already have an order in this sale")
	errOutcomeUnknown = fault.New(fault.OutcomeUnknown,
		"暂时无法确认是否抢到，请再试一次，不会重复下单", "It is not known yet whether you got one. Try again; you cannot buy twice")
	errClosed = fault.New(fault.Busy, "秒杀正在准备中，请稍后再试", "The sale is being made ready; try again shortly")
)

func readSale(ctx context.Context, db sqlx.QueryerContext, id int64, lock string) (Sale, error) {
	var sale Sale
	err := sqlx.GetContext(ctx, db, &sale, selectSales+`WHERE s.voucher_id = ? `+lock, id)
	if errors.Is(err, sql.ErrNoRows) {
		return sale, ErrNotFound
	}
	return sale, err
}

func findSale(ctx context.Context, db sqlx.QueryerContext, id int64) (Sale, error) {
	return readSale(ctx, db, id, "")
}

func lockSale(ctx context.Context, tx *sqlx.Tx, id int64) (Sale, error) {
	return readSale(ctx, tx, id, "FOR UPDATE")
}

// closesAt is when purchases stop.
func (s Sale) closesAt() time.Time {
	if s.Withdrawn {
		return time.UnixMilli(0)
	}
	return s.End
}

// settings are the six values that store_settings in lua/lib_sale.lua takes.
func (s Sale) settings() []any {
	return []any{s.Version, s.Total, s.Begin.UnixMilli(), s.closesAt().UnixMilli(), s.Paused, s.OfferSeconds * 1000}
}
