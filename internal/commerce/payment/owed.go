package payment

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// stuckAfterChecks is reached about half an hour after a refund began, as the pauses double.
const stuckAfterChecks = 10

// StuckRefunds lists the refunds that a provider has not completed after about half an hour, that it has refused though
// the money is still owed, or that no API has asked about for ten minutes. Only a refusal puts the next attempt off
// for more than an hour.
func StuckRefunds(ctx context.Context, db sqlx.QueryerContext) (debts []Debt, err error) {
	err = sqlx.SelectContext(ctx, db, &debts, `
		SELECT order_id, charge, amount FROM tb_payment FORCE INDEX (by_state)
		WHERE state = ? AND NOT disputed
			AND (checks > ? OR (unwanted AND refund_round > 0)
				OR due_time NOT BETWEEN NOW() - INTERVAL 10 MINUTE AND NOW() + INTERVAL 2 HOUR)
		ORDER BY order_id`, refunding, stuckAfterChecks)
	return debts, err
}

// Disputes lists the payments that a buyer has disputed, and that are not decided yet.
func Disputes(ctx context.Context, db sqlx.QueryerContext) (disputed []Debt, err error) {
	err = sqlx.SelectContext(ctx, db, &disputed,
		`SELECT order_id, charge, amount FROM tb_payment WHERE state = ? AND disputed ORDER BY order_id`, refunding)
	return disputed, err
}

// OrderOwedFor returns an order of this buyer's for which money is on its way back, or 0 if there is none.
func OrderOwedFor(ctx context.Context, db sqlx.QueryerContext, userID ident.User) (ident.Order, error) {
	ids, err := order.IDsOfBuyer(ctx, db, userID)
	if err != nil {
		return 0, err
	}
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		var owed []ident.Order
		err := sqlx.SelectContext(ctx, db, &owed,
			`SELECT order_id FROM tb_payment WHERE state = ? AND order_id IN `+mysqlx.List(chunk), refunding)
		if err != nil {
			return 0, err
		}
		if len(owed) > 0 {
			return owed[0], nil
		}
	}
	return 0, nil
}
