package waitlist

import (
	"context"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// Waiters reads everyone whom MySQL has on a sale's list. That includes those who have an offer.
func Waiters(ctx context.Context, db sqlx.QueryerContext, id ident.Voucher) (waiters []inventory.Waiter, err error) {
	const query = `SELECT user_id, id AS join_number FROM tb_waiting WHERE voucher_id = ?`
	err = sqlx.SelectContext(ctx, db, &waiters, query, id)
	return waiters, err
}

// insertWaiter adds a person to MySQL's copy of the list. Someone who is there already keeps their join number.
func insertWaiter(ctx context.Context, db *sqlx.DB, id ident.Voucher, userID ident.User) (inventory.Waiter, error) {
	result, err := db.ExecContext(ctx, `
		INSERT INTO tb_waiting (voucher_id, user_id) VALUES (?, ?) ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)`,
		id, userID)
	if err != nil {
		return inventory.Waiter{}, err
	}
	joinNumber, err := result.LastInsertId()
	return inventory.Waiter{UserID: userID, JoinNumber: joinNumber}, err
}

// DeleteWaiters removes one or more people from MySQL's copy of a sale's list.
func DeleteWaiters(ctx context.Context, db sqlx.ExecerContext, id ident.Voucher, people ...ident.User) error {
	_, err := mysqlx.ExecIn(ctx, db, `DELETE FROM tb_waiting WHERE voucher_id = ? AND user_id IN (?)`, id, people)
	return err
}

// DeleteList removes MySQL's copy of a sale's list.
func DeleteList(ctx context.Context, db sqlx.ExecerContext, id ident.Voucher) error {
	_, err := db.ExecContext(ctx, `DELETE FROM tb_waiting WHERE voucher_id = ?`, id)
	return err
}
