package main

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/account/stafflog"
	"snapup/internal/app"
	"snapup/internal/platform/config"
	"snapup/internal/reviews/shop"
)

type tokenCommand struct {
	config.Stores
	Phone string       `help:"The account's mobile number." required:"" placeholder:"NUMBER"`
	Role  account.Role `help:"Make the account a shopper, cashier, merchant or admin. Default: its role stays, and a new one is a shopper." env:"-"`
	Shop  []int64      `help:"Every shop that a merchant or a cashier works for. Default: their shops stay." placeholder:"ID" env:"-"`

	Remember bool `help:"Make the login last 30 days and survive the loss of Redis. It then carries no staff role." env:"-"`
}

func (c *tokenCommand) Run(ctx context.Context) error {
	return changeStores(ctx, c.Stores, func(stores app.Stores) error { return c.logIn(ctx, stores) })
}

func (c *tokenCommand) logIn(ctx context.Context, stores app.Stores) error {
	user, err := c.appoint(ctx, stores.DB)
	if err != nil {
		return err
	}
	sessions, err := account.OpenSessions(ctx, stores.Redis, stores.DB)
	if err != nil {
		return err
	}
	start := sessions.Start
	if c.Remember {
		start = sessions.Remember
	}
	token, err := start(ctx, user)
	if err != nil {
		return err
	}
	_, err = fmt.Println(token)
	return err
}

// appoint finds or makes the account. A change of its role or shops goes in the staff log, before it is made.
func (c *tokenCommand) appoint(ctx context.Context, db *sqlx.DB) (account.User, error) {
	appointment := account.Appointment{Phone: c.Phone, Role: c.Role, ShopIDs: c.Shop}
	if c.Role == "" && c.Shop == nil {
		return account.Appoint(ctx, db, shop.ExistingIDs, appointment)
	}
	var user account.User
	err := stafflog.Log{DB: db}.Command(ctx, "snapup token", appointment, func() (subject string, err error) {
		user, err = account.Appoint(ctx, db, shop.ExistingIDs, appointment)
		return user.ID.String(), err
	})
	return user, err
}
