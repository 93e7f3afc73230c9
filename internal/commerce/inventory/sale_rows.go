package inventory

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// Phase says whether Redis should hold a sale.
type Phase string

// The phases of a sale.
const (
	// Loading means that the sale must be built in Redis from MySQL before it sells again.
	Loading Phase = "loading"
	// Open means that Redis has been given the sale, and decides its purchases.
	Open Phase = "open"
	// Finished means that the sale is over and its orders are stored, so its keys in Redis can go.
	// A draft is in this phase too, because Redis must not hold it yet.
	Finished Phase = "finished"
)

// DrawPhase says whether a sale is decided by a draw, and whether that has been made.
type DrawPhase string

// The values of DrawPhase.
const (
	NoDraw      DrawPhase = "none"
	DrawPending DrawPhase = "pending"
	Drawn       DrawPhase = "drawn"
)

// VersionStep is how much an edit raises a sale's version. The number in between marks a removal of stock that Redis has
// made and that MySQL has not committed yet, so recovery.Upkeep can tell when such a removal was cut off.
const VersionStep = 2

// SaleRef names a sale and the stream that its orders travel on, which is all it takes to find its keys in Redis.
type SaleRef struct {
	ID     ident.Voucher `db:"voucher_id"`
	Stream Stream        `db:"stream"`
	// Epoch is an epoch that the stream is known to have reached. In a sale's row it is that of the last loading.
	// A Redis that is in an earlier one has been replaced, and does not answer for the sale.
	Epoch int64 `db:"epoch"`
}

// SaleRow is a flash sale's row in MySQL.
type SaleRow struct {
	SaleRef
	// Stock is lowered when an order is stored, so it still includes the units of queued orders.
	Stock int64 `db:"stock"`
	// Total is the units put on sale: Stock plus the stored orders that hold a unit.
	Total            int64     `db:"total"`
	Begin            time.Time `db:"begin_time"`
	End              time.Time `db:"end_time"`
	Paused           bool      `db:"paused"`
	PayWithinSeconds int64     `db:"pay_within_seconds"`
	OfferSeconds     int64     `db:"offer_seconds"`
	// LimitPerUser is how many live orders one buyer may hold.
	LimitPerUser int64 `db:"limit_per_user"`
	// HasWaitingList is set once anyone has joined the list. Until then, storing need not look for buyers on it.
	HasWaitingList bool  `db:"has_waiting_list"`
	Phase          Phase `db:"state"`
	// Version rises with each edit.
	Version int64 `db:"version"`

	Draw DrawPhase `db:"draw"`
	// EntrantsBehind counts those at the end of the drawn order who have not been put on the waiting list yet.
	EntrantsBehind int64       `db:"entrants_behind"`
	Eligibility    Eligibility `db:"eligibility"`
}

// HasDraw reports whether the sale is decided by a draw.
func (r SaleRow) HasDraw() bool { return r.Draw == DrawPending || r.Draw == Drawn }

const selectSales = `
	SELECT voucher_id, stream, stock, total, begin_time, end_time, paused, pay_within_seconds, offer_seconds,
		limit_per_user, has_waiting_list, state, epoch, version, draw, entrants_behind, eligibility
	FROM tb_seckill_voucher `

// FindSale reads a sale's row. It fails with ErrNoSuchSale if there is none.
func FindSale(ctx context.Context, db sqlx.QueryerContext, id ident.Voucher) (SaleRow, error) {
	return getSale(ctx, db, selectSales+`WHERE voucher_id = ?`, id)
}

// LockSale is FindSale that also locks the row until the transaction ends.
func LockSale(ctx context.Context, tx *sqlx.Tx, id ident.Voucher) (SaleRow, error) {
	return getSale(ctx, tx, selectSales+`WHERE voucher_id = ? FOR UPDATE`, id)
}

func getSale(ctx context.Context, db sqlx.QueryerContext, query string, id ident.Voucher) (SaleRow, error) {
	var row SaleRow
	err := sqlx.GetContext(ctx, db, &row, query, id)
	if errors.Is(err, sql.ErrNoRows) {
		return row, ErrNoSuchSale
	}
	return row, err
}

// LockSales locks the rows of those of the vouchers that are flash sales, and returns them. ids must not be empty.
// To keep clear of deadlocks, every transaction locks sales in order of id, and before it locks any order.
func LockSales(ctx context.Context, tx *sqlx.Tx, ids []ident.Voucher) (map[ident.Voucher]SaleRow, error) {
	var rows []SaleRow
	err := mysqlx.SelectIn(ctx, tx, &rows, selectSales+`WHERE voucher_id IN (?) ORDER BY voucher_id FOR UPDATE`, ids)
	sales := make(map[ident.Voucher]SaleRow, len(rows))
	for _, row := range rows {
		sales[row.ID] = row
	}
	return sales, err
}

// AllSales reads every sale's row.
func AllSales(ctx context.Context, db sqlx.QueryerContext) (rows []SaleRow, err error) {
	err = sqlx.SelectContext(ctx, db, &rows, selectSales)
	return rows, err
}

// SalesByID reads the rows of those of the vouchers that are flash sales. ids must not be empty.
func SalesByID(ctx context.Context, db sqlx.QueryerContext, ids []ident.Voucher) (rows []SaleRow, err error) {
	err = mysqlx.SelectIn(ctx, db, &rows, selectSales+`WHERE voucher_id IN (?)`, ids)
	return rows, err
}

// SalesChangedSince reads the rows that were written at or after a time on MySQL's clock.
func SalesChangedSince(ctx context.Context, db sqlx.QueryerContext, since time.Time) (rows []SaleRow, err error) {
	err = sqlx.SelectContext(ctx, db, &rows, selectSales+`WHERE update_time >= ?`, since)
	return rows, err
}

// SaleIDs lists every sale, in order of id.
func SaleIDs(ctx context.Context, db sqlx.QueryerContext) (ids []ident.Voucher, err error) {
	err = sqlx.SelectContext(ctx, db, &ids, `SELECT voucher_id FROM tb_seckill_voucher ORDER BY voucher_id`)
	return ids, err
}

// UnfinishedSales lists the sales that Redis should hold.
func UnfinishedSales(ctx context.Context, db sqlx.QueryerContext) (sales []SaleRef, err error) {
	err = sqlx.SelectContext(ctx, db, &sales,
		`SELECT voucher_id, stream, epoch FROM tb_seckill_voucher WHERE state <> ?`, Finished)
	return sales, err
}

// CurrentSaleIDs lists the unfinished sales whose end has not come, with the earliest start first.
func CurrentSaleIDs(ctx context.Context, db sqlx.QueryerContext) (ids []ident.Voucher, err error) {
	err = sqlx.SelectContext(ctx, db, &ids, `
		SELECT voucher_id FROM tb_seckill_voucher WHERE end_time > NOW(3) AND state <> ?
		ORDER BY begin_time, voucher_id`, Finished)
	return ids, err
}

// FlashSalesAmong reports which of the vouchers are flash sales.
func FlashSalesAmong(ctx context.Context, db sqlx.QueryerContext, ids []ident.Voucher) (map[ident.Voucher]bool, error) {
	isSale := map[ident.Voucher]bool{}
	for chunk := range slices.Chunk(ids, 5*chunkSize) {
		var found []ident.Voucher
		err := mysqlx.SelectIn(ctx, db, &found,
			`SELECT voucher_id FROM tb_seckill_voucher WHERE voucher_id IN (?)`, chunk)
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			isSale[id] = true
		}
	}
	return isSale, nil
}
