package demo

import (
	"context"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
)

// Guide is what a visitor needs to find their way around the demo.
type Guide struct {
	Centre   Point     `json:"centre" doc:"The middle of the neighbourhood."`
	Accounts []Account `json:"accounts"`
}

// Point is a longitude and a latitude.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Account is a demo account that visitors are invited to use.
type Account struct {
	Phone string       `json:"phone"`
	Role  account.Role `json:"role"`
}

// FindGuide returns the guide, or nil if the database does not hold the demo data. It recognises that data by the
// demo's admin account.
func FindGuide(ctx context.Context, db *sqlx.DB) (*Guide, error) {
	seeded, err := account.IsAdminPhone(ctx, db, neighbourhood.People[0].Phone)
	if !seeded {
		return nil, err
	}
	guide := &Guide{Centre: Point{X: 120.15, Y: 30.33}}
	for _, person := range neighbourhood.People {
		if person.Role != "" {
			guide.Accounts = append(guide.Accounts, Account{person.Phone, person.Role})
		}
	}
	return guide, nil
}
