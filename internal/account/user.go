// Package account holds users, their roles and their logins.
package account

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/mysqlx"
)

// User is what anyone may see of a person.
type User struct {
	ID       int64  `json:"id" db:"id"`
	NickName string `json:"nickName" db:"nick_name"`
	Icon     string `json:"icon" db:"icon"`
}

const userColumns = `id, COALESCE(nick_name, '') AS nick_name, COALESCE(icon, '') AS icon`

// ErrNoUser refuses an id or a phone that has no account.
var ErrNoUser = fault.New(fault.NotFound, "用户不存在", "There is no such user")

// UsersByID looks up any number of users in one query. Ids may repeat; those without an account are left out.
func UsersByID(ctx context.Context, db sqlx.QueryerContext, ids []int64) (map[int64]User, error) {
	users := make(map[int64]User, len(ids))
	if len(ids) == 0 {
		return users, nil
	}
	var rows []User
	err := mysqlx.SelectIn(ctx, db, &rows, `SELECT `+userColumns+` FROM tb_user WHERE id IN (?)`, ids)
	for _, user := range rows {
		users[user.ID] = user
	}
	return users, err
}

// record is a user's row. It never leaves this package.
type record struct {
	User
	Phone    string `db:"phone"`
	Password string `db:"password"`
	Role     Role   `db:"role"`
}

// findRecord fails with ErrNoUser when no row meets the condition.
func findRecord(ctx context.Context, db sqlx.QueryerContext, condition string, value any) (record, error) {
	var row record
	err := sqlx.GetContext(ctx, db, &row,
		`SELECT `+userColumns+`, phone, COALESCE(password, '') AS password, role FROM tb_user WHERE `+condition, value)
	if errors.Is(err, sql.ErrNoRows) {
		return row, ErrNoUser
	}
	return row, err
}

// register returns the account of a normalised phone, making it if there is none.
func register(ctx context.Context, db sqlx.ExtContext, phone string) (record, error) {
	if row, err := findRecord(ctx, db, `phone = ?`, phone); !errors.Is(err, ErrNoUser) {
		return row, err
	}
	nickName := "user_" + strings.ToLower(rand.Text()[:10])
	_, err := db.ExecContext(ctx, `INSERT INTO tb_user (phone, nick_name) VALUES (?, ?)`, phone, nickName)
	if err != nil && !mysqlx.IsDuplicate(err) { // a duplicate is another first login, made at the same moment
		return record{}, err
	}
	return findRecord(ctx, db, `phone = ?`, phone)
}
