package report

import (
	"context"
	"slices"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
)

const pageSize = 20

// Filter asks for one page of a search.
type Filter struct {
	Criteria
	Before ident.Order `query:"before" doc:"The last id of the page before."`
}

// Search lists orders, newest first. Queued ones are found by id or phone only.
func (r *Reports) Search(ctx context.Context, by account.Staff, f Filter) ([]order.Record, error) {
	q, err := r.questionOf(ctx, by, f.Criteria)
	if err != nil || q.hasNoBuyer {
		return nil, err
	}
	past, before, err := r.startOfPage(ctx, f.Before)
	if err != nil {
		return nil, err
	}
	var found []order.Record
	switch {
	case q.orderID != nil:
		found, err = r.findByID(ctx, *q.orderID)
	case q.stored.userID != 0:
		found, err = r.ofBuyer(ctx, q.stored, past, before, pageSize)
	default:
		found, err = r.ofVouchers(ctx, q.stored, past, before)
	}
	found = slices.DeleteFunc(found, func(o order.Record) bool {
		return q.excludes(o) || past.placeOf(o).compare(before) <= 0
	})
	slices.SortFunc(found, func(a, b order.Record) int { return past.placeOf(a).compare(past.placeOf(b)) })
	return found[:min(len(found), pageSize)], err
}

// startOfPage returns history, and the place in it of the last order of the page before. lastID is 0 for the first page.
func (r *Reports) startOfPage(ctx context.Context, lastID ident.Order) (history, place, error) {
	past, err := readHistory(ctx, r.db)
	if err != nil || lastID == 0 {
		return past, newerThanAll, err
	}
	last := order.Record{ID: lastID}
	if len(past) > 1 {
		stored, err := order.ByID(ctx, r.db, lastID)
		if err != nil {
			return nil, place{}, err
		}
		if len(stored) > 0 {
			last = stored[0]
		}
	}
	return past, past.placeOf(last), nil
}

// ofBuyer returns a buyer's last stored orders within a selection, and their queued ones for its vouchers.
func (r *Reports) ofBuyer(
	ctx context.Context, s selection, past history, before place, count int,
) ([]order.Record, error) {
	queued, err := r.orders.QueuedRecords(ctx, s.userID)
	if err != nil {
		return nil, err
	}
	queued = slices.DeleteFunc(queued, func(o order.Record) bool { return !s.has(o.VoucherID) })
	s.index = byBuyer
	ids, err := past.newestIDs(s, before, count, func(part selection) ([]ident.Order, error) {
		return part.newestIDs(ctx, r.db, count)
	})
	if err != nil {
		return nil, err
	}
	stored, err := r.orders.StoredRecords(ctx, ids...)
	return order.MergeNewestFirst(stored, queued), err
}

func (r *Reports) ofVouchers(ctx context.Context, s selection, past history, before place) ([]order.Record, error) {
	ids, err := past.newestIDs(s, before, pageSize, func(part selection) ([]ident.Order, error) {
		return r.findPage(ctx, part)
	})
	if err != nil {
		return nil, err
	}
	return r.orders.StoredRecords(ctx, ids...)
}
