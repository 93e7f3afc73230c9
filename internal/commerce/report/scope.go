// Package report lets staff look through orders: search, a buyer's timeline, daily figures and export.
package report

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"

	"github.com/jmoiron/sqlx"
	"github.com/maypok86/otter/v2"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/mysqlx"
)

// fewOrders is how many orders MySQL sorts in a moment. No index lists a voucher's orders by id, because every index
// slows storing. So up to this many are found by voucher and sorted, and more are picked out of the table in id order.
const fewOrders = 50_000

// Reports answers staff within their own shops.
type Reports struct {
	db      *sqlx.DB
	orders  order.Book
	days    *otter.Cache[int64, dayTally]
	exports *concurrency.Limiter
	few     int
}

// New makes the Reports. Close must follow.
func New(orders order.Book) *Reports {
	exports := concurrency.NewLimiter(concurrency.Limits{Capacity: maxExports})
	return &Reports{db: orders.DB, orders: orders, days: newDayCache(), exports: exports, few: fewOrders}
}

// Close stops the cache's clean-up.
func (r *Reports) Close() { r.days.StopAllGoroutines() }

// Scope narrows a report. Left empty, it is all of the caller's shops.
type Scope struct {
	VoucherID int64 `query:"voucherId"`
	ShopID    int64 `query:"shopId"`
}

// vouchers are those whose orders a report covers.
type vouchers struct {
	all bool
	ids []int64
}

func (v vouchers) has(id int64) bool { return v.all || slices.Contains(v.ids, id) }

func (r *Reports) vouchersOf(ctx context.Context, by account.Staff, scope Scope) (v vouchers, err error) {
	shops := by.Shops
	if scope.ShopID != 0 {
		if err := by.MayManage(scope.ShopID); err != nil {
			return v, err
		}
		shops = []int64{scope.ShopID}
	}
	switch {
	case scope.VoucherID != 0:
		var shopID int64
		err := r.db.GetContext(ctx, &shopID, `SELECT COALESCE(shop_id, 0) FROM tb_voucher WHERE id = ?`, scope.VoucherID)
		if errors.Is(err, sql.ErrNoRows) {
			return v, voucher.ErrNotFound
		}
		if err != nil {
			return v, err
		}
		if scope.ShopID == 0 || scope.ShopID == shopID {
			v.ids = []int64{scope.VoucherID}
		}
		return v, by.MayManage(shopID)
	case scope.ShopID == 0 && by.Role == account.Admin:
		v.all = true
	case len(shops) > 0:
		err = mysqlx.SelectIn(ctx, r.db, &v.ids, `SELECT id FROM tb_voucher WHERE shop_id IN (?)`, shops)
	}
	return v, err
}

// The keys of tb_voucher_order.
const (
	byID      = "PRIMARY"
	byVoucher = "one_per_buyer"
	byBuyer   = "by_user"
)

// selection is a set of stored orders, and the key through which to read it.
type selection struct {
	vouchers
	key         string
	first, last int64
	// userID and state narrow it unless they are zero.
	userID int64
	state  order.State
}

func selectAll(v vouchers) selection { return selection{vouchers: v, key: byID, last: math.MaxInt64} }

// from returns the selection as SQL, from FROM on, for mysqlx.SelectIn.
func (s selection) from() (string, []any) {
	query, args := ` FROM tb_voucher_order FORCE INDEX (`+s.key+`) WHERE id BETWEEN ? AND ?`, []any{s.first, s.last}
	if !s.all {
		// No voucher has the id 0, which keeps the list from being empty.
		query, args = query+` AND voucher_id IN (?)`, append(args, append([]int64{0}, s.ids...))
	}
	if s.userID != 0 {
		query, args = query+` AND user_id = ?`, append(args, s.userID)
	}
	if s.state != order.Queued {
		query, args = query+` AND status = ?`, append(args, uint8(s.state))
	}
	return query, args
}

// newest returns the ids of a selection's last orders.
func (r *Reports) newest(ctx context.Context, s selection, count int) (ids []int64, err error) {
	from, args := s.from()
	err = mysqlx.SelectIn(ctx, r.db, &ids, `SELECT id`+from+` ORDER BY id DESC LIMIT ?`, append(args, count)...)
	return ids, err
}

// chooseKey reads the vouchers' orders by voucher if they are few.
func (r *Reports) chooseKey(ctx context.Context, s selection) (selection, error) {
	if s.all {
		return s, nil
	}
	var beyond []int64
	err := mysqlx.SelectIn(ctx, r.db, &beyond, `
		SELECT id FROM tb_voucher_order FORCE INDEX (`+byVoucher+`) WHERE voucher_id IN (?) LIMIT 1 OFFSET ?`, append([]int64{0}, s.ids...), r.few)
	if len(beyond) == 0 {
		s.key = byVoucher
	}
	return s, err
}

// trim narrows a selection to the ids between its vouchers' first and last order, which it reads from an index alone.
func (r *Reports) trim(ctx context.Context, s selection) (selection, error) {
	index := s
	if index.state = order.Queued; !s.all {
		index.key = byVoucher
	}
	var ends []struct{ Lowest, Highest int64 }
	from, args := index.from()
	if err := mysqlx.SelectIn(ctx, r.db, &ends, `SELECT COALESCE(MIN(id), 1) AS lowest, COALESCE(MAX(id), 0) AS highest`+from, args...); err != nil {
		return s, err
	}
	s.first, s.last = ends[0].Lowest, ends[0].Highest
	return s, nil
}
