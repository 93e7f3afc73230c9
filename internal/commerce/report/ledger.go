package report

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// This file finds what belongs in a shop's statement. Each entry goes by the time at which it happened, and by what was
// so then. Later events add entries of their own, so the statement of a past period stays as it was.

// entry is a line of a statement, without what can be looked up by its ids.
type entry struct {
	Time      time.Time
	Kind      LineKind
	OrderID   ident.Order
	VoucherID ident.Voucher
	// Price is the voucher's, and Amount is that of StatementLine.
	Price, Amount int64
	StaffID       ident.User
	// PaymentID is set only if the entry is money that a provider gave back.
	PaymentID string
}

// Another program may leave an order's times out, or write a zero date. The row's last change then stands in.
const (
	useTimeSQL    = `IF(o.use_time > '1970-01-02', o.use_time, o.update_time)`
	refundTimeSQL = `IF(o.refund_time > '1970-01-02', o.refund_time, o.update_time)`
)

// ordersOfShopSQL joins the shop's own vouchers v to their orders o in one state.
func ordersOfShopSQL(state inventory.OrderState) string {
	return fmt.Sprintf(`tb_voucher v STRAIGHT_JOIN tb_voucher_order o FORCE INDEX (%s)
		ON o.status = %d AND o.voucher_id = v.id AND v.shop_id = :shop`, byState, state)
}

// entrySource is the parts of a query for one sort of entry. Its tables include the order o and its voucher v.
type entrySource struct {
	kind, time, amount, staffID, paymentID, from, where string
}

// redemptionSource is a source whose amount is the price, less the money that had gone back by then.
func redemptionSource(kind LineKind, time, staffID, from, where string) entrySource {
	return entrySource{
		kind: `'` + string(kind) + `'`, time: time, staffID: staffID, paymentID: `''`, from: from, where: where,
		amount: `CAST(v.pay_value AS SIGNED) - COALESCE((
			SELECT SUM(x.amount) FROM tb_payment_return x FORCE INDEX (by_order)
			WHERE x.order_id = o.id AND NOT x.unwanted AND x.return_time < ` + time + `), 0)`,
	}
}

// entrySources lists the sources in the order in which one order's entries of the same second are shown.
func entrySources() []entrySource {
	const undone = `tb_undone_redemption u STRAIGHT_JOIN tb_voucher_order o ON o.id = u.order_id
		STRAIGHT_JOIN tb_voucher v ON v.id = o.voucher_id`
	isRedeemed := fmt.Sprintf(`o.status = %d`, inventory.Redeemed)
	// Over the tables of the returns, this is the shop at which the order stood redeemed when the money went back.
	redeemedAt := `CASE WHEN x.unwanted THEN NULL WHEN u.id IS NOT NULL THEN u.shop_id
		WHEN ` + isRedeemed + ` AND COALESCE(r.use_time, ` + useTimeSQL + `) <= x.return_time
		THEN COALESCE(r.shop_id, v.shop_id) END`
	return []entrySource{
		// Redemptions that were undone later, and their undoing.
		redemptionSource(LineRedeemed, `u.use_time`, `u.cashier_id`, undone, `u.shop_id = :shop AND u.undo_time >= :start`),
		redemptionSource(LineUndone, `u.undo_time`, `u.undone_by`, undone, `u.shop_id = :shop`),
		// Redemptions that stand.
		redemptionSource(LineRedeemed, `r.use_time`, `r.cashier_id`,
			`tb_redemption r STRAIGHT_JOIN tb_voucher_order o ON o.id = r.order_id
			STRAIGHT_JOIN tb_voucher v ON v.id = o.voucher_id`, `r.shop_id = :shop AND `+isRedeemed),
		// Orders that another program has marked as redeemed. They count for the voucher's own shop.
		redemptionSource(LineRedeemed, useTimeSQL, `0`, ordersOfShopSQL(inventory.Redeemed),
			`NOT EXISTS (SELECT 1 FROM tb_redemption r WHERE r.order_id = o.id)`),
		// Money that a provider gave back.
		{
			kind: fmt.Sprintf(`CASE WHEN x.unwanted THEN '%s' WHEN %s IS NULL THEN '%s' ELSE '%s' END`,
				LineUnwanted, redeemedAt, LineRefunded, LineTakenBack),
			time: `x.return_time`, amount: `x.amount`, staffID: `0`, paymentID: `x.payment_id`,
			from: `tb_payment_return x STRAIGHT_JOIN tb_voucher_order o ON o.id = x.order_id
				STRAIGHT_JOIN tb_voucher v ON v.id = o.voucher_id
				LEFT JOIN tb_redemption r ON r.order_id = o.id
				LEFT JOIN tb_undone_redemption u
					ON u.order_id = o.id AND u.use_time <= x.return_time AND x.return_time < u.undo_time`,
			where: `COALESCE(` + redeemedAt + `, v.shop_id) = :shop`,
		},
		// Refunds in which no provider had a part.
		{
			kind: `'` + string(LineRefunded) + `'`, time: refundTimeSQL, amount: `CAST(v.pay_value AS SIGNED)`,
			staffID: `0`, paymentID: `''`, from: ordersOfShopSQL(inventory.Refunded),
			where: `v.pay_value > 0
				AND NOT EXISTS (SELECT 1 FROM tb_payment_return x WHERE x.order_id = o.id AND NOT x.unwanted)`,
		},
	}
}

// entriesSQL selects up to :limit entries of :shop from :start until :end, in the order of entry's fields. It is one
// statement, so that it sees the database at one moment.
func entriesSQL() string {
	var selects []string
	for turn, s := range entrySources() {
		selects = append(selects, fmt.Sprintf(`
			SELECT %[1]s AS entry_time, %[2]s AS kind, o.id AS order_id, o.voucher_id, v.pay_value AS price,
				%[3]s AS amount, %[4]s AS staff_id, %[5]s AS payment_id, %[6]d AS turn
			FROM %[7]s WHERE %[8]s AND %[1]s >= :start AND %[1]s < :end`,
			s.time, s.kind, s.amount, s.staffID, s.paymentID, turn, s.from, s.where))
	}
	return `SELECT entry_time, kind, order_id, voucher_id, price, amount, staff_id, payment_id
		FROM (` + strings.Join(selects, ` UNION ALL `) + ` LIMIT :limit) entries
		ORDER BY entry_time, order_id, turn, staff_id, payment_id, amount`
}

// ledger holds a statement's entries in a temporary file, so that neither memory nor a connection to MySQL is held while
// they are used.
type ledger struct{ file *os.File }

// readLedger reads the entries of a period, oldest first. If it succeeds, close must follow.
func (r *Reports) readLedger(ctx context.Context, p period) (*ledger, error) {
	file, err := os.CreateTemp("", "snapup-statement-")
	if err != nil {
		return nil, err
	}
	// Without its name the file lasts until it is closed, and a crash leaves nothing behind.
	err = os.Remove(file.Name())
	if err == nil {
		err = r.copyEntries(ctx, p, gob.NewEncoder(file))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &ledger{file}, nil
}

func (r *Reports) copyEntries(ctx context.Context, p period, to *gob.Encoder) error {
	most := r.limits.statementLines
	rows, err := sqlx.NamedQueryContext(ctx, r.db, entriesSQL(),
		map[string]any{"shop": p.shopID, "start": p.start, "end": p.end, "limit": most + 1})
	if err != nil {
		return err
	}
	defer rows.Close()
	var page []entry
	for count := 1; rows.Next(); count++ {
		if count > most {
			return fault.Field("to", "这段时间的明细超过 %d 行，请缩短期间", "the period has over %d lines; choose a shorter one", most)
		}
		var e entry
		err := rows.Scan(&e.Time, &e.Kind, &e.OrderID, &e.VoucherID, &e.Price, &e.Amount, &e.StaffID, &e.PaymentID)
		if err != nil {
			return err
		}
		page = append(page, e)
		if len(page) == downloadPageSize {
			if err := to.Encode(page); err != nil {
				return err
			}
			page = page[:0]
		}
	}
	if err := rows.Err(); err != nil || len(page) == 0 {
		return err
	}
	return to.Encode(page)
}

// eachPage hands the entries to use, a page at a time.
func (l *ledger) eachPage(use func([]entry) error) error {
	if _, err := l.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	for pages := gob.NewDecoder(l.file); ; {
		var page []entry
		err := pages.Decode(&page)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(page)
		}
		if err != nil {
			return err
		}
	}
}

func (l *ledger) close() { _ = l.file.Close() }
