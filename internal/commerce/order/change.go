package order

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/mysqlx"
)

// Actor is who made a change.
type Actor struct {
	Kind string
	ID   int64
}

// The actors that are not people.
var (
	Provider = Actor{Kind: "provider"}
	System   = Actor{Kind: "system"}
)

// Buyer is an order's owner as an actor.
func Buyer(userID int64) Actor { return Actor{"buyer", userID} }

// Clerk is a merchant or admin as an actor.
func Clerk(userID int64) Actor { return Actor{"staff", userID} }

// Step is an event with its who and why.
type Step struct {
	Event  Event
	By     Actor
	Reason string
}

// row is what the state machine needs of a locked order.
type row struct {
	sale.Unit
	State State `db:"status"`
	Live  bool  `db:"live"`
	// ofSale is set if the order's voucher is a flash sale whose row this transaction has locked.
	ofSale bool
	// oversold is set if that sale's stock is negative, so that the order's unit may never have existed.
	oversold bool
}

const rowColumns = `id AS order_id, voucher_id, user_id, status, live IS NOT NULL AS live`

// apply is the one place where stored orders change state. It changes all of them or, if one forbids the event, none.
func apply(ctx context.Context, tx *sqlx.Tx, step Step, rows []row) error {
	for _, r := range rows {
		if err := r.State.Allows(step.Event); err != nil {
			return err
		}
	}
	t := machine[step.Event]
	set, args := `status = ?`, []any{uint8(t.to)}
	if t.stamp != "" {
		set += `, ` + t.stamp
	}
	if !t.to.holdsUnit() {
		set += `, live = NULL`
	}
	if t.to == Cancelled {
		set, args = set+`, reason = ?`, append(args, cancelReason(step))
	}
	ids := idList(rows)
	if _, err := tx.ExecContext(ctx, `UPDATE tb_voucher_order SET `+set+` WHERE id IN `+ids, args...); err != nil {
		return err
	}
	if t.from == Unpaid {
		if err := dropDeadlines(ctx, tx, rows); err != nil {
			return err
		}
	}
	if !t.to.holdsUnit() {
		if err := returnUnits(ctx, tx, rows); err != nil {
			return err
		}
	}
	return record(ctx, tx, step, ids)
}

// cancelReason is the word that the buyer sees. What staff typed stays in the event.
func cancelReason(step Step) string {
	if step.Event == EventExpired {
		return string(EventExpired)
	}
	return step.By.Kind
}

func record(ctx context.Context, tx *sqlx.Tx, step Step, ids string) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO tb_order_event (order_id, event_time, event, actor, actor_id, reason)
		SELECT id, NOW(6), ?, ?, ?, LEFT(?, 200) FROM tb_voucher_order FORCE INDEX (PRIMARY) WHERE id IN `+ids,
		string(step.Event), step.By.Kind, step.By.ID, step.Reason)
	return err
}

func dropDeadlines(ctx context.Context, tx *sqlx.Tx, rows []row) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM tb_order_deadline WHERE order_id IN `+idList(rows))
	return err
}

// returnUnits raises MySQL's stock and leaves Redis's to the outbox.
func returnUnits(ctx context.Context, tx *sqlx.Tx, rows []row) error {
	var units []sale.Unit
	var unknownToRedis []int64
	returned := map[int64]int{}
	for _, r := range rows {
		if !r.ofSale {
			continue
		}
		if returned[r.VoucherID]++; r.Live && !r.oversold {
			units = append(units, r.Unit)
		} else {
			unknownToRedis = append(unknownToRedis, r.VoucherID) // a second or surplus order, from the course's server
		}
	}
	byAmount := map[int][]int64{}
	for voucherID, amount := range returned {
		byAmount[amount] = append(byAmount[amount], voucherID)
	}
	for amount, ids := range byAmount {
		if _, err := mysqlx.ExecIn(ctx, tx, `UPDATE tb_seckill_voucher SET stock = stock + ? WHERE voucher_id IN (?)`, amount, ids); err != nil {
			return err
		}
	}
	if err := sale.RequestReload(ctx, tx, unknownToRedis...); err != nil {
		return err
	}
	return sale.QueueRelease(ctx, tx, units)
}

// idList writes (1,2,3), which is cheaper than thousands of placeholders.
func idList(rows []row) string {
	text := make([]byte, 0, 20*len(rows))
	for _, r := range rows {
		text = strconv.AppendInt(append(text, ','), r.OrderID, 10)
	}
	return "(" + string(text[1:]) + ")"
}

// Locked is one order inside the transaction that changes it.
type Locked struct {
	row
	Tx       *sqlx.Tx `db:"-"`
	Title    string   `db:"title"`
	PayValue int64    `db:"pay_value"`
	Overdue  bool     `db:"overdue"`

	mayEnd, ended bool
}

// Apply moves the order along the state machine.
func (o *Locked) Apply(ctx context.Context, step Step) error {
	to := machine[step.Event].to
	if !to.holdsUnit() && !o.mayEnd {
		return fmt.Errorf("%s ends an order, so it needs Book.End", step.Event)
	}
	if err := apply(ctx, o.Tx, step, []row{o.row}); err != nil {
		return err
	}
	o.State, o.ended = to, !to.holdsUnit()
	return nil
}

// Note records an event that leaves the state as it is.
func (o *Locked) Note(ctx context.Context, step Step) error {
	return record(ctx, o.Tx, step, idList([]row{o.row}))
}

// Change runs work in a transaction that has locked a stored order. An order past its deadline expires first.
// work may run more than once.
func (b Book) Change(ctx context.Context, id int64, work func(*Locked) error) error {
	return b.change(ctx, id, false, work)
}

// End is Change for work that may cancel or refund the order. It also locks the sale, which Change spares a running one.
func (b Book) End(ctx context.Context, id int64, work func(*Locked) error) error {
	return b.change(ctx, id, true, work)
}

var errOverdue = errors.New("the order is past its deadline")

func (b Book) change(ctx context.Context, id int64, mayEnd bool, work func(*Locked) error) error {
	var o *Locked
	attempt := func(tx *sqlx.Tx) (err error) {
		if o, err = lockOrder(ctx, tx, id, mayEnd); err != nil {
			return err
		}
		if o.Overdue && o.State == Unpaid {
			return errOverdue
		}
		return work(o)
	}
	err := mysqlx.InTx(ctx, b.DB, attempt)
	if errors.Is(err, errOverdue) {
		// In a transaction of its own, so that the expiry stands when work then refuses.
		if err := expire(ctx, b.DB, []row{o.row}); err != nil {
			return err
		}
		defer b.Sales.ReleaseNow()
		err = mysqlx.InTx(ctx, b.DB, attempt)
	}
	if err == nil && o.ended && o.ofSale {
		b.Sales.ReleaseNow()
	}
	return err
}

func lockOrder(ctx context.Context, tx *sqlx.Tx, id int64, withSale bool) (*Locked, error) {
	var found []*Locked
	err := tx.SelectContext(ctx, &found, `
		SELECT o.voucher_id, COALESCE(v.title, '') AS title, COALESCE(v.pay_value, 0) AS pay_value,
			EXISTS (SELECT 1 FROM tb_order_deadline WHERE order_id = o.id AND pay_by <= NOW(3)) AS overdue
		FROM tb_voucher_order o LEFT JOIN tb_voucher v ON v.id = o.voucher_id WHERE o.id = ?`, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, ErrNotFound
	}
	o := found[0]
	o.OrderID, o.Tx, o.mayEnd = id, tx, withSale
	rows, err := lockRows(ctx, tx, []row{o.row}, withSale)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, ErrNotFound
	}
	o.row = rows[0]
	return o, nil
}

// lockRows takes the sales before the orders, and in id order, as storing does. wanted needs only its two ids.
func lockRows(ctx context.Context, tx *sqlx.Tx, wanted []row, withSales bool) (rows []row, err error) {
	var shelves map[int64]*shelf
	if withSales {
		tickets := make([]Ticket, len(wanted))
		for i, r := range wanted {
			tickets[i].Unit = r.Unit
		}
		if shelves, err = lockShelves(ctx, tx, tickets); err != nil {
			return nil, err
		}
	}
	err = tx.SelectContext(ctx, &rows, `
		SELECT `+rowColumns+` FROM tb_voucher_order FORCE INDEX (PRIMARY) WHERE id IN `+idList(wanted)+` FOR UPDATE`)
	for i := range rows {
		from := shelves[rows[i].VoucherID]
		rows[i].ofSale, rows[i].oversold = from != nil, from != nil && from.Stock < 0
	}
	return rows, err
}
