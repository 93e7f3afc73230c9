package report

import (
	"context"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// This file finds a page of a search by vouchers, by state, or by both, at a cost that does not grow with the orders.
//
// A run is the orders of one state and one voucher, which the index byState lists in order of id. A page of 20 lies
// within the 20 runs whose newest orders are the newest. So it takes one look at each run, and up to 20 rows of those.
// Where there are very many runs, it is often quicker to try the table's next rows first.

// readLimits bound the rows that are read on the chance that they settle a question.
type readLimits struct {
	// sortedPage is how many orders MySQL is asked to sort for one page of a search.
	sortedPage int
	// near and far are how many of the table's rows are tried for a page, at first and at most.
	near, far int
	// sortedExport is how many orders MySQL is asked to sort for each part of an export.
	sortedExport int
	// statementLines is how many lines a statement may have. A spreadsheet holds few more.
	statementLines int
}

var defaultReadLimits = readLimits{sortedPage: 2000, near: 1000, far: 20_000, sortedExport: 50_000, statementLines: 1_000_000}

// run names the orders of one state and one voucher.
type run struct {
	State     int           `db:"status"`
	VoucherID ident.Voucher `db:"voucher_id"`
	// Newest is the run's highest id within the selection, if that is known and the run has any.
	Newest *ident.Order `db:"newest"`
}

// pageFinder reads from one snapshot, so that an order which moves to another run meanwhile is not missed.
type pageFinder struct {
	snapshot *sqlx.Tx
	limits   readLimits
}

// findPage returns the ids of a selection's last pageSize orders. The selection must not name a buyer.
func (r *Reports) findPage(ctx context.Context, s selection) (ids []ident.Order, err error) {
	if s.all && len(s.states) == 0 {
		return s.newestIDs(ctx, r.db, pageSize)
	}
	if s.kind != anyOrders {
		return r.findPageByKind(ctx, s)
	}
	err = mysqlx.InSnapshot(ctx, r.db, func(tx *sqlx.Tx) error {
		finder := pageFinder{snapshot: tx, limits: r.limits}
		if s.all {
			ids, err = finder.ofState(ctx, s)
		} else {
			ids, err = finder.ofVouchers(ctx, s)
		}
		return err
	})
	return ids, err
}

// findPageByKind is for the few hours of ids in which the rows themselves must be read. MySQL chooses the index.
func (r *Reports) findPageByKind(ctx context.Context, s selection) (_ []ident.Order, err error) {
	if len(s.states) == 0 {
		if s.states, err = statesInUse(ctx, r.db); err != nil {
			return nil, err
		}
	}
	s.index = byID + ", " + byState
	return s.newestIDs(ctx, r.db, pageSize)
}

// ofState finds a page among all vouchers' orders of one state.
func (f pageFinder) ofState(ctx context.Context, s selection) ([]ident.Order, error) {
	// The ids are left out of the question, because the index could not skip those that do not match.
	wholeState := selectAll(s.voucherSet)
	wholeState.index, wholeState.states = byState, s.states
	isRare, err := wholeState.hasAtMost(ctx, f.snapshot, f.limits.sortedPage)
	if err != nil {
		return nil, err
	}
	s.index = byState
	if isRare {
		return s.newestIDs(ctx, f.snapshot, pageSize)
	}
	for _, rows := range []int{f.limits.near, f.limits.far} {
		if ids, isPage, err := f.tryNextRows(ctx, s, rows); err != nil || isPage {
			return ids, err
		}
	}
	var runs []run
	from, args := s.fromAndWhere()
	err = mysqlx.SelectIn(ctx, f.snapshot, &runs, `SELECT status, voucher_id, MAX(id) AS newest`+from+`
		GROUP BY status, voucher_id ORDER BY newest DESC LIMIT ?`, append(args, pageSize)...)
	if err != nil {
		return nil, err
	}
	return f.mergeRuns(ctx, s, runs)
}

// ofVouchers finds a page among the orders of some vouchers, in one state or in any.
func (f pageFinder) ofVouchers(ctx context.Context, s selection) (_ []ident.Order, err error) {
	if len(s.states) == 0 {
		if s.states, err = statesInUse(ctx, f.snapshot); err != nil {
			return nil, err
		}
	}
	var runs []run
	if len(s.states)*len(s.ids) <= pageSize {
		for _, state := range s.states {
			for _, id := range s.ids {
				runs = append(runs, run{State: state, VoucherID: id})
			}
		}
		return f.mergeRuns(ctx, s, runs)
	}
	if ids, isPage, err := f.tryNextRows(ctx, s, f.limits.near); err != nil || isPage {
		return ids, err
	}
	if runs, err = f.newestRunsOfVouchers(ctx, s); err != nil {
		return nil, err
	}
	return f.mergeRuns(ctx, s, runs)
}

// tryNextRows looks for the page among so many rows of the table, from the selection's last id down.
func (f pageFinder) tryNextRows(
	ctx context.Context, s selection, rows int,
) (ids []ident.Order, isPage bool, err error) {
	s.index = byID
	err = f.snapshot.GetContext(ctx, &s.firstID, `
		SELECT COALESCE((SELECT id FROM tb_voucher_order WHERE id <= ? ORDER BY id DESC LIMIT 1 OFFSET ?), 0)`,
		s.lastID, rows)
	if err != nil {
		return nil, false, err
	}
	ids, err = s.newestIDs(ctx, f.snapshot, pageSize)
	return ids, len(ids) == pageSize || s.firstID <= 0, err
}

// newestRunsOfVouchers returns the runs that hold the page. It has a subquery look at the end of each run. GROUP BY
// could do the same, but MySQL may instead read every order if it takes the runs for short.
func (f pageFinder) newestRunsOfVouchers(ctx context.Context, s selection) (runs []run, err error) {
	const ofRun = `SELECT id FROM tb_voucher_order FORCE INDEX (` + byState + `)
		WHERE status = s.status AND voucher_id = v.id`
	// Unless the order names every column of the index, MySQL 8 sorts the run.
	newest := ofRun + ` AND id <= ? ORDER BY status DESC, voucher_id DESC, id DESC LIMIT 1`
	args := []any{s.lastID}
	if s.lastID < highestID {
		// MySQL steps over the newer orders one by one, so it is spared the runs that have no others.
		newest = `IF((` + ofRun + ` ORDER BY status, voucher_id, id LIMIT 1) <= ?, (` + newest + `), NULL)`
		args = append(args, s.lastID)
	}
	states := make([]string, len(s.states))
	for i, state := range s.states {
		states[i] = `SELECT ? AS status`
		args = append(args, state)
	}
	err = mysqlx.SelectIn(ctx, f.snapshot, &runs, `
		SELECT s.status, v.id AS voucher_id, (`+newest+`) AS newest
		FROM tb_voucher v STRAIGHT_JOIN (`+strings.Join(states, ` UNION ALL `)+`) s
		WHERE v.id IN (?) ORDER BY newest DESC LIMIT ?`, append(args, s.ids, pageSize)...)
	return slices.DeleteFunc(runs, func(r run) bool { return r.Newest == nil }), err
}

// mergeRuns returns the ids of the last pageSize orders that these runs have within the selection.
func (f pageFinder) mergeRuns(ctx context.Context, s selection, runs []run) (ids []ident.Order, err error) {
	if len(runs) == 0 {
		return nil, nil
	}
	const endOfRun = `(SELECT id FROM tb_voucher_order FORCE INDEX (` + byState + `)
		WHERE status = ? AND voucher_id = ? AND id BETWEEN ? AND ? ORDER BY id DESC LIMIT ?)`
	var args []any
	for _, r := range runs {
		args = append(args, r.State, r.VoucherID, s.firstID, s.lastID, pageSize)
	}
	ends := strings.Join(slices.Repeat([]string{endOfRun}, len(runs)), ` UNION ALL `)
	err = f.snapshot.SelectContext(ctx, &ids,
		`SELECT id FROM (`+ends+`) ends ORDER BY id DESC LIMIT ?`, append(args, pageSize)...)
	return ids, err
}
