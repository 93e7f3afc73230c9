package payment

import (
	"context"
	"database/sql"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

var errNoLongerUnpaid = fault.New(fault.WrongState, "订单刚刚已支付或取消", "The order has just been paid or cancelled")

// checkoutQuery asks, in a batch, for an order's open checkout. Target stays empty if it has none for that method.
type checkoutQuery struct {
	OrderID ident.Order `db:"order_id"`
	Method  Method      `db:"method"`
	Target  string      `db:"url"`
}

// newCheckout is a checkout that a provider has opened, in a batch that gives it its row.
type newCheckout struct {
	Checkout
	provider string
	opened   Opened
	err      error
}

func (s *Service) findOpenCheckouts(ctx context.Context, queries []checkoutQuery) error {
	var rows []checkoutQuery
	orderIDs := slicex.Map(queries, func(q checkoutQuery) ident.Order { return q.OrderID })
	err := s.db.SelectContext(ctx, &rows, `
		SELECT order_id, method, url FROM tb_payment
		WHERE order_id IN `+mysqlx.List(orderIDs)+` AND keeps_order AND reuse_until > ?`, time.Now())
	targets := make(map[checkoutQuery]string, len(rows))
	for _, row := range rows {
		targets[checkoutQuery{OrderID: row.OrderID, Method: row.Method}] = row.Target
	}
	for i, query := range queries {
		queries[i].Target = targets[query]
	}
	return err
}

// storeCheckouts gives each checkout its result. One whose row MySQL rejects fails alone.
func (s *Service) storeCheckouts(ctx context.Context, checkouts []newCheckout) error {
	insert := func(checkouts []newCheckout) error {
		return mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) error { return insertCheckouts(ctx, tx, checkouts) })
	}
	batch.Isolate(checkouts, insert, mysqlx.RejectsRow, func(c *newCheckout, err error) { c.err = err })
	return nil
}

// insertCheckouts plans to close each checkout at its order's deadline, or else just after it has expired by itself.
func insertCheckouts(ctx context.Context, tx *sqlx.Tx, checkouts []newCheckout) error {
	deadlines, err := order.EnterCheckout(ctx, tx,
		slicex.Map(checkouts, func(c newCheckout) ident.Order { return c.OrderID }))
	if err != nil {
		return err
	}
	// The wait starts at the later of the two clocks, so that neither can cut it short.
	const row = `(?, ?, ?, ?, ?, ?, ?, ?, ?, TRUE,
		COALESCE(?, GREATEST(NOW(3), CAST(? AS DATETIME(3))) + INTERVAL ? SECOND))`
	var args []any
	var changes []event.Change
	now, count := time.Now(), 0
	for i, c := range checkouts {
		deadline, isUnpaid := deadlines[c.OrderID]
		checkouts[i].err = nil
		if !isUnpaid {
			checkouts[i].err = errNoLongerUnpaid
			continue
		}
		closeAt := c.opened.ExpiresAt.Add(time.Minute)
		args = append(args, c.PaymentID, c.OrderID, c.provider, c.Method, c.Amount,
			c.opened.Session, c.opened.Target, c.opened.ExpiresAt, nullIfZero(c.opened.ReuseUntil),
			sql.NullTime{Time: deadline, Valid: !deadline.IsZero() && deadline.Before(closeAt)},
			now, int(closeAt.Sub(now).Seconds()))
		created := Payment{ID: c.PaymentID, Provider: c.provider, Amount: c.Amount}
		changes = append(changes, created.creationForFeed(c.Reservation)...)
		count++
	}
	if count == 0 {
		return nil
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO tb_payment
			(id, order_id, provider, method, amount, session, url, expire_time, reuse_until, keeps_order, due_time)
		VALUES `+mysqlx.Rows(row, count), args...)
	if err != nil {
		return err
	}
	return event.Record(ctx, tx, changes...)
}

func nullIfZero(t time.Time) sql.NullTime { return sql.NullTime{Time: t, Valid: !t.IsZero()} }

// closeCheckoutsSoon has the open checkouts of these orders closed, because the orders can take no more money.
func closeCheckoutsSoon(ctx context.Context, tx *sqlx.Tx, ids []ident.Order) error {
	_, err := tx.ExecContext(ctx, `
		UPDATE tb_payment FORCE INDEX (by_order)
		SET keeps_order = FALSE, checks = 0, due_time = LEAST(NOW(3), CAST(? AS DATETIME(3)))
		WHERE order_id IN `+mysqlx.List(ids)+` AND state = ?`, time.Now(), open)
	return err
}
