package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"snapup/internal/app"
	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/order"
	"snapup/internal/ops/reconcile"
)

type reconcileCommand struct {
	apiapp.ReconcileSettings
	EndHolds bool `help:"Only let the held orders expire and be refunded like any others again." env:"-"`
	reconcile.Period
	output
}

func (c *reconcileCommand) Run(ctx context.Context, log zerolog.Logger) error {
	if c.Period != (reconcile.Period{}) {
		return c.compare(ctx, log)
	}
	if c.EndHolds {
		return c.endHolds(ctx)
	}
	report, err := apiapp.Reconcile(ctx, c.ReconcileSettings, log)
	if err != nil {
		return err
	}
	return c.show(report)
}

func (c *reconcileCommand) compare(ctx context.Context, log zerolog.Logger) error {
	if c.EndHolds || c.Options != (reconcile.Options{}) {
		return errors.New("--from, --to and --repair cannot be given together with --force, --adopt or --end-holds")
	}
	report, err := apiapp.ComparePayments(ctx, c.ReconcileSettings, c.Period, log)
	if err == nil {
		err = c.show(report)
	}
	if count := report.Unrepaired(); err == nil && count > 0 {
		return fmt.Errorf("%d payments differ from the providers' records", count)
	}
	return err
}

func (c *reconcileCommand) endHolds(ctx context.Context) error {
	if c.Options != (reconcile.Options{}) {
		return errors.New("--end-holds cannot be given together with --force or --adopt")
	}
	stores, err := app.Connect(ctx, c.Stores)
	if err != nil {
		return err
	}
	defer stores.Close()
	if err := stores.Admit(ctx); err != nil {
		return err
	}
	defer stores.Guard.Leave(ctx)
	held, err := order.CountHeld(ctx, stores.DB)
	if err != nil {
		return err
	}
	if err := order.EndHolds(ctx, stores.DB); err != nil {
		return err
	}
	return c.show(reconcile.EndedHolds(held))
}
