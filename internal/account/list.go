package account

import (
	"context"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/ident"
)

// UsersInOrder is UsersByID as a list in the order of ids.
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
