package report

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/fault"
)

const pageSize = 20

// Filter says which orders to find. Every part that is given must match.
type Filter struct {
	Scope
	ID     string `query:"id" doc:"An order's id."`
	Phone  string `query:"phone" doc:"The buyer's whole number."`
	State  string `query:"state" doc:"queued needs id or phone."`
	Before int64  `query:"before" doc:"The last id of the page before."`
}

// Search lists orders, newest first. Queued ones are found by id or phone only.
func (r *Reports) Search(ctx context.Context, by account.Staff, f Filter) ([]order.Record, error) {
	covered, err := r.vouchersOf(ctx, by, f.Scope)
	if err != nil {
		return nil, err
	}
	s, wanted := selectAll(covered), strings.ToLower(strings.TrimSpace(f.State))
	if wanted != "" && s.state.UnmarshalText([]byte(wanted)) != nil {
		return nil, fault.Field("state", "必须是以下之一：%s", "must be one of %s", strings.Join(order.StateNames, ", "))
	}
	if f.Before != 0 {
		s.last = max(f.Before, 0) - 1
	}
	if strings.TrimSpace(f.Phone) != "" {
		if s.userID, err = r.userOf(ctx, f.Phone); err != nil || s.userID == 0 {
			return nil, err
		}
	}
	var found []order.Record
	switch {
	case strings.TrimSpace(f.ID) != "":
		found, err = r.findByID(ctx, f.ID)
	case s.userID != 0:
		found, err = r.ofBuyer(ctx, s, pageSize)
	case wanted == order.Queued.String():
		err = fault.Field("state", "排队中的订单只能按订单号或手机号查找", "queued orders are found by id or phone only")
	default:
		found, err = r.ofVouchers(ctx, s)
	}
	found = slices.DeleteFunc(found, func(o order.Record) bool {
		return !s.has(o.VoucherID) || o.ID > s.last || (wanted != "" && o.State != s.state) || (s.userID != 0 && o.UserID != s.userID)
	})
	return found[:min(len(found), pageSize)], err
}

// userOf returns 0 for a phone without an account, so that staff cannot tell it from one that bought nothing of theirs.
func (r *Reports) userOf(ctx context.Context, typed string) (userID int64, err error) {
	phone, err := account.NormalizePhone("phone", typed)
	if err == nil {
		err = r.db.GetContext(ctx, &userID, `SELECT COALESCE(MAX(id), 0) FROM tb_user WHERE phone = ?`, phone)
	}
	return userID, err
}

func (r *Reports) findByID(ctx context.Context, typed string) ([]order.Record, error) {
	id, err := strconv.ParseInt(strings.Join(strings.Fields(width.Fold.String(typed)), ""), 10, 64)
	if err != nil {
		return nil, fault.Field("id", "订单号只含数字", "must be an order's id, which is all digits")
	}
	found, err := r.orders.Find(ctx, id)
	if errors.Is(err, order.ErrNotFound) {
		return nil, nil
	}
	return []order.Record{found}, err
}

// ofBuyer returns a buyer's last stored orders within a selection, and their queued ones for its vouchers.
func (r *Reports) ofBuyer(ctx context.Context, s selection, count int) ([]order.Record, error) {
	queued, err := r.orders.QueuedRecords(ctx, s.userID)
	if err != nil {
		return nil, err
	}
	queued = slices.DeleteFunc(queued, func(o order.Record) bool { return !s.has(o.VoucherID) })
	s.key = byBuyer
	ids, err := r.newest(ctx, s, count)
	if err != nil {
		return nil, err
	}
	stored, err := r.orders.Records(ctx, ids...)
	return order.NewestFirst(append(stored, queued...), func(o order.Record) int64 { return o.ID }), err
}

func (r *Reports) ofVouchers(ctx context.Context, s selection) ([]order.Record, error) {
	s, err := r.chooseKey(ctx, s)
	if err != nil {
		return nil, err
	}
	if s.key == byID && !s.all {
		if s, err = r.narrowToPage(ctx, s); err != nil {
			return nil, err
		}
	}
	ids, err := r.newest(ctx, s, pageSize)
	if err != nil {
		return nil, err
	}
	return r.orders.Records(ctx, ids...)
}

// narrowToPage spares a walk through other sales' orders. A running sale, or any page after the first,
// is nearly always found among the table's next rows; only otherwise is the whole sale's index read.
func (r *Reports) narrowToPage(ctx context.Context, s selection) (selection, error) {
	near := s
	err := r.db.GetContext(ctx, &near.first, `
		SELECT COALESCE((SELECT id FROM tb_voucher_order WHERE id <= ? ORDER BY id DESC LIMIT 1 OFFSET ?), 0)`, s.last, r.few)
	if err != nil {
		return s, err
	}
	if ids, err := r.newest(ctx, near, pageSize); err != nil || len(ids) == pageSize {
		return near, err
	}
	return r.trim(ctx, s)
}
