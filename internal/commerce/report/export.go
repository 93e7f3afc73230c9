package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/ident"
)

// export is the rows of a file of orders.
type export struct {
	reports  *Reports
	language Language
	// stored is the orders that are read a page at a time, with the oldest stretch first.
	stored []selection
	// found is the orders that have been read already, and come last: the one with the given id, or a buyer's queued ones.
	found []order.Record
}

// Export prepares a file of the orders that a search with these criteria finds by now, oldest first.
func (r *Reports) Export(ctx context.Context, by account.Staff, c Criteria, language Language) (*Download, error) {
	q, err := r.questionOf(ctx, by, c)
	if err != nil {
		return nil, err
	}
	return r.startDownload(func() (string, rowSource, error) {
		e := &export{reports: r, language: language}
		return "orders-" + calendar.Now().Format("20060102-150405") + ".csv", e, e.prepare(ctx, q)
	})
}

func (e *export) prepare(ctx context.Context, q question) (err error) {
	switch {
	case q.hasNoBuyer:
		return nil
	case q.orderID != nil:
		e.found, err = e.reports.findByID(ctx, *q.orderID)
	case q.stored.userID != 0:
		e.found, err = e.reports.orders.QueuedRecords(ctx, q.stored.userID)
	}
	e.found = slices.DeleteFunc(e.found, q.excludes)
	slices.SortFunc(e.found, func(a, b order.Record) int { return cmp.Compare(a.ID, b.ID) })
	if err != nil || q.orderID != nil {
		return err
	}
	all, err := e.reports.planExport(ctx, q.stored)
	if err != nil {
		return err
	}
	past, err := readHistory(ctx, e.reports.db)
	for _, part := range slices.Backward(past) {
		e.stored = append(e.stored, part.narrow(all))
	}
	return err
}

// planExport fixes the range of ids, and chooses the index. A few orders are found by state and voucher and then
// sorted. More are picked out of the table in order of id.
func (r *Reports) planExport(ctx context.Context, wanted selection) (s selection, err error) {
	s = wanted
	switch {
	case s.userID != 0:
		s.index = byBuyer
	case len(s.states) > 0:
		s.index = byState
	case !s.all:
		inUse, err := statesInUse(ctx, r.db)
		if err != nil {
			return s, err
		}
		// While the file is written, an order may move to a state that none has now.
		s.index, s.states = byState, append(inUse, inventory.StoredStates()...)
	}
	s.firstID, s.lastID, err = s.idRange(ctx, r.db)
	if err != nil || s.index != byState {
		return s, err
	}
	areFew, err := s.hasAtMost(ctx, r.db, r.limits.sortedExport)
	if !areFew {
		s.index, s.states = byID, wanted.states
	}
	return s, err
}

func (e *export) close() {}

func (e *export) eachPage(ctx context.Context, write func([][]string) error) error {
	if err := write([][]string{headingRow(e.language, exportHeadings)}); err != nil {
		return err
	}
	wasQueued := map[ident.Order]bool{}
	for _, o := range e.found {
		wasQueued[o.ID] = true
	}
	writeOrders := func(orders []order.Record) error {
		rows, err := e.rowsOf(ctx, orders)
		if err != nil {
			return err
		}
		return write(rows)
	}
	for _, part := range e.stored {
		for {
			orders, err := e.firstPage(ctx, part)
			if err != nil {
				return err
			}
			if len(orders) == 0 {
				break
			}
			part.firstID = orders[len(orders)-1].ID + 1
			orders = slices.DeleteFunc(orders, func(o order.Record) bool { return wasQueued[o.ID] })
			if err := writeOrders(orders); err != nil {
				return err
			}
		}
	}
	return writeOrders(e.found)
}

// firstPage reads the selection's oldest orders.
func (e *export) firstPage(ctx context.Context, part selection) ([]order.Record, error) {
	from, args := part.fromAndWhere()
	query, args, err := sqlx.In(`
		SELECT o.*, COALESCE(u.nick_name, ''), COALESCE(u.phone, '') FROM (
			SELECT id, status, COALESCE(reason, '') AS reason, voucher_id, user_id,
				create_time, pay_time, use_time, refund_time`+from+`
			ORDER BY id LIMIT ?
		) o LEFT JOIN tb_user u ON u.id = o.user_id ORDER BY o.id`, append(args, downloadPageSize)...)
	if err != nil {
		return nil, err
	}
	rows, err := e.reports.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	orders := make([]order.Record, 0, downloadPageSize)
	for rows.Next() {
		var o order.Record
		err := rows.Scan((*int64)(&o.ID), &o.State, &o.Reason, (*int64)(&o.VoucherID), (*int64)(&o.UserID),
			&o.CreateTime, &o.PayTime, &o.UseTime, &o.RefundTime, &o.NickName, &o.Phone)
		if err != nil {
			return nil, err
		}
		o.Phone = account.MaskPhone(o.Phone)
		orders = append(orders, o)
	}
	if err := cmp.Or(rows.Err(), rows.Close()); err != nil || len(orders) == 0 {
		return nil, err
	}
	return orders, e.reports.orders.AddGoods(ctx, orders)
}
