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
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// User is what anyone may see of a person.
type User struct {
	ID       ident.User `json:"id" db:"id"`
	NickName string     `json:"nickName" db:"nick_name"`
	Icon     string     `json:"icon" db:"icon"`
}

const userColumns = `id, COALESCE(nick_name, '') AS nick_name, COALESCE(icon, '') AS icon`

const phoneColumn = `COALESCE(phone, '') AS phone`

// ErrNoUser refuses an id or a phone that has no account.
var ErrNoUser = fault.New(fault.NotFound, "用户不存在", "There is no such user")

// UsersByID looks up any number of users in one query. Ids may repeat; those without an account are left out.
func UsersByID(ctx context.Context, db sqlx.QueryerContext, ids []ident.User) (map[ident.User]User, error) {
	users := make(map[ident.User]User, len(ids))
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

// FindUser returns one user, or nil if there is no such account or it has been deleted.
func FindUser(ctx context.Context, db sqlx.QueryerContext, id ident.User) (*User, error) {
	row, err := findUser(ctx, db, `id = ?`, id)
	switch {
	case errors.Is(err, ErrNoUser) || row.Barred == barredByDeletion:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &row.User, nil
}

// Author is a user as they appear beside what they wrote.
type Author struct {
	User
	// StaffRole is "" for a shopper or a cashier.
	StaffRole Role `db:"staff_role"`
}

// AuthorsByID is UsersByID with each one's staff role.
func AuthorsByID(ctx context.Context, db sqlx.QueryerContext, ids []ident.User) (map[ident.User]Author, error) {
	var rows []Author
	err := mysqlx.SelectIn(ctx, db, &rows, `
		SELECT `+userColumns+`, IF(role IN ('admin', 'merchant'), role, '') AS staff_role
		FROM tb_user WHERE id IN (?)`, append(ids, 0))
	authors := make(map[ident.User]Author, len(rows))
	for _, author := range rows {
		authors[author.ID] = author
	}
	return authors, err
}

// UsersInOrder returns the users in the order of ids, leaving out ids without an account.
func UsersInOrder(ctx context.Context, db sqlx.QueryerContext, ids []ident.User) ([]User, error) {
	byID, err := UsersByID(ctx, db, ids)
	var users []User
	for _, id := range ids {
		if user, known := byID[id]; known {
			users = append(users, user)
		}
	}
	return users, err
}

// Contact is what staff may see of a buyer.
type Contact struct {
	NickName    string
	MaskedPhone string
}

// ContactsByID looks up any number of contacts in one query. Ids may repeat; those without an account are left out.
func ContactsByID(ctx context.Context, db sqlx.QueryerContext, ids []ident.User) (map[ident.User]Contact, error) {
	contacts := make(map[ident.User]Contact, len(ids))
	if len(ids) == 0 {
		return contacts, nil
	}
	var rows []userRow
	err := mysqlx.SelectIn(ctx, db, &rows, `SELECT `+userColumns+`, `+phoneColumn+` FROM tb_user WHERE id IN (?)`, ids)
	for _, row := range rows {
		contacts[row.ID] = Contact{NickName: row.NickName, MaskedPhone: MaskPhone(row.Phone)}
	}
	return contacts, err
}

// LockUser locks a user's row until tx ends, so that transactions on behalf of one user run one at a time.
// A user without a row, such as one that a load test made up, is no error, and locks nothing.
func LockUser(ctx context.Context, tx *sqlx.Tx, id ident.User) error {
	var locked []ident.User
	return tx.SelectContext(ctx, &locked, `SELECT id FROM tb_user WHERE id = ? FOR UPDATE`, id)
}

// userRow is a user's row with its private columns. It never leaves this package.
type userRow struct {
	User
	Phone    string `db:"phone"`
	Password string `db:"password"`
	Role     Role   `db:"role"`
	MadeUp   bool   `db:"made_up"`
	// Barred is "" for someone who may log in, and otherwise barredByBan or barredByDeletion.
	Barred string `db:"barred"`
}

const (
	privateColumns = userColumns + `, ` + phoneColumn + `, COALESCE(password, '') AS password, role, made_up, ` +
		barredColumn
	selectUserRows = `SELECT ` + privateColumns + ` FROM tb_user WHERE `
)

// findUser fails with ErrNoUser when no row meets the condition.
func findUser(ctx context.Context, db sqlx.QueryerContext, condition string, value any) (userRow, error) {
	var row userRow
	err := sqlx.GetContext(ctx, db, &row, selectUserRows+condition, value)
	if errors.Is(err, sql.ErrNoRows) {
		return row, ErrNoUser
	}
	return row, err
}

// findOrCreateUser returns the account of a normalised phone, making it if there is none.
func findOrCreateUser(ctx context.Context, db sqlx.ExtContext, phone string) (userRow, error) {
	if row, err := findUser(ctx, db, `phone = ?`, phone); !errors.Is(err, ErrNoUser) {
		return row, err
	}
	_, err := db.ExecContext(ctx, `INSERT INTO tb_user (phone, nick_name) VALUES (?, ?)`, phone, newNickName())
	// A duplicate means that another login of this phone has just created the account.
	if err != nil && !mysqlx.IsDuplicate(err) {
		return userRow{}, err
	}
	return findUser(ctx, db, `phone = ?`, phone)
}

func newNickName() string { return "user_" + strings.ToLower(rand.Text()[:10]) }
