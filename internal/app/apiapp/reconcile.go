package apiapp

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"snapup/internal/app"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/actions"
	"snapup/internal/commerce/payment"
	"snapup/internal/ops/reconcile"
	"snapup/internal/platform/config"
	"snapup/internal/platform/mysqlx"
)

// reconcileLoadWait bounds the loading of the sales after a reconcile. Any API would finish it.
const reconcileLoadWait = time.Minute

// ReconcileSettings are the flags of `snapup reconcile`.
type ReconcileSettings struct {
	config.Stores
	reconcile.Options
	Payments payment.Settings `embed:"" group:"Payments, as the API has them"`
}

// Reconcile reconciles a database that has gone back, and then loads its sales into Redis as an API would.
func Reconcile(
	ctx context.Context, settings ReconcileSettings, log zerolog.Logger,
) (report reconcile.Report, err error) {
	payments, err := settings.Payments.SetUp(false)
	if err != nil {
		return report, err
	}
	stores, err := app.Reach(ctx, settings.Stores)
	if err != nil {
		return report, err
	}
	defer stores.Close()
	// A dump may be older than this version.
	if err := stores.Migrate(ctx, settings.MySQLDSN); err != nil {
		return report, err
	}
	db, err := mysqlx.OpenPatient(settings.MySQLDSN)
	if err != nil {
		return report, err
	}
	defer db.Close()

	reconciler := reconcile.Reconciler{
		DB: db, Redis: stores.Redis, CacheRedis: stores.CacheRedis, Locks: stores.Locks,
		Guard: stores.Guard, Admit: stores.Admit, Payments: payments, Log: log,
	}
	report, err = reconciler.Run(ctx, settings.Options)
	if err != nil || !report.Reconciled {
		return report, err
	}
	defer stores.Guard.Leave(ctx)
	loading, cancel := context.WithTimeout(ctx, reconcileLoadWait)
	defer cancel()
	if err := WithSaleUpkeep(loading, stores, log, func() error { return reconciler.AwaitSales(loading) }); err != nil {
		log.Warn().Err(err).Msg("the reconcile is complete, but some sales stay closed until an API has loaded them")
	}
	return report, nil
}

// ComparePayments compares a period's payments with the providers' records, while the deployment runs.
func ComparePayments(
	ctx context.Context, settings ReconcileSettings, period reconcile.Period, log zerolog.Logger,
) (report reconcile.Comparisons, err error) {
	payments, err := settings.Payments.SetUp(false)
	if err != nil {
		return report, err
	}
	if len(payments.Providers) == 0 {
		return report, errors.New("there is nothing to compare with: give the providers' flags as the API has them")
	}
	stores, err := app.Connect(ctx, settings.Stores)
	if err != nil {
		return report, err
	}
	defer stores.Close()
	if err := stores.Admit(ctx); err != nil {
		return report, err
	}
	defer stores.Guard.Leave(ctx)
	db, err := mysqlx.OpenPatient(settings.MySQLDSN)
	if err != nil {
		return report, err
	}
	defer db.Close()

	// The days are those of the deployment's zone, which is known only now.
	if report.From, report.Until, err = period.Bounds(); err != nil {
		return report, err
	}
	orders := actions.Service{DB: db, Redis: stores.Redis, Changer: order.NewChanger(stores.DB, stores.Guard, nil)}
	service := payment.New(orders, payments, log)
	if err := service.CheckProviders(ctx); err != nil {
		log.Warn().Err(err).Msg("a provider is left out")
	}
	report.Providers, err = service.Compare(ctx, report.From, report.Until, period.Repair)
	return report, err
}
