package report

import (
	"context"
	"math"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// No index lists a voucher's orders by id, because every index slows storing. So up to defaultFewOrders, which MySQL
// sorts in a moment, they are found by voucher and then sorted. More are picked out of the table in order of id.
const defaultFewOrders = 50_000

// The indexes of tb_voucher_order.
const (
	byID      = "PRIMARY"
	byVoucher = "one_per_buyer"
	byBuyer   = "by_user"
)

// selection is a set of stored orders, and the index through which to read it.
type selection struct {
	voucherSet
	index           string
	firstID, lastID ident.Order
	// userID and state narrow the set unless they are zero.
	userID ident.User
	state  inventory.OrderState
}

func selectAll(v voucherSet) selection {
	return selection{voucherSet: v, index: byID, lastID: math.MaxInt64}
}

// fromAndWhere returns the selection as SQL from FROM on, with its arguments for mysqlx.SelectIn.
func (s selection) fromAndWhere() (query string, args []any) {
	query = ` FROM tb_voucher_order FORCE INDEX (` + s.index + `) WHERE id BETWEEN ? AND ?`
	args = []any{s.firstID, s.lastID}
	and := func(condition string, arg any) {
		query += ` AND ` + condition
		args = append(args, arg)
	}
	if !s.all {
		and(`voucher_id IN (?)`, s.inList())
	}
	if s.userID != 0 {
		and(`user_id = ?`, s.userID)
	}
	if s.state != inventory.Queued {
		and(`status = ?`, uint8(s.state))
	}
	return query, args
}

// newestIDs returns the ids of a selection's last orders.
func (r *Reports) newestIDs(ctx context.Context, s selection, count int) (ids []ident.Order, err error) {
	from, args := s.fromAndWhere()
	err = mysqlx.SelectIn(ctx, r.db, &ids, `SELECT id`+from+` ORDER BY id DESC LIMIT ?`, append(args, count)...)
	return ids, err
}

// chooseIndex switches a selection to the index by voucher if its vouchers have few orders.
func (r *Reports) chooseIndex(ctx context.Context, s selection) (selection, error) {
	if s.all {
		return s, nil
	}
	var pastFew []ident.Order
	err := mysqlx.SelectIn(ctx, r.db, &pastFew,
		`SELECT id FROM tb_voucher_order FORCE INDEX (`+byVoucher+`) WHERE voucher_id IN (?) LIMIT 1 OFFSET ?`,
		s.inList(), r.fewOrders)
	if len(pastFew) == 0 {
		s.index = byVoucher
	}
	return s, err
}

// narrowToVouchers sets a selection's range of ids to that of its vouchers' orders.
// It leaves the state out of the question, so that an index alone can answer it.
func (r *Reports) narrowToVouchers(ctx context.Context, s selection) (selection, error) {
	anyState := s
	anyState.state = inventory.Queued
	if !s.all {
		anyState.index = byVoucher
	}
	var ends []struct{ Lowest, Highest ident.Order }
	from, args := anyState.fromAndWhere()
	err := mysqlx.SelectIn(ctx, r.db, &ends,
		`SELECT COALESCE(MIN(id), 1) AS lowest, COALESCE(MAX(id), 0) AS highest`+from, args...)
	if err != nil {
		return s, err
	}
	s.firstID, s.lastID = ends[0].Lowest, ends[0].Highest
	return s, nil
}
