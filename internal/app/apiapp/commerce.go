package apiapp

import (
	"context"

	"snapup/internal/commerce/catalogue"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/actions"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/order/lookup"
	"snapup/internal/commerce/payment"
	"snapup/internal/commerce/purchase"
	"snapup/internal/commerce/report"
	"snapup/internal/httpapi"
	"snapup/internal/platform/orderid"
)

func (a *API) wireCommerce(ctx context.Context, s *httpapi.Services) error {
	streams, err := catalogue.RegisterStreams(ctx, a.settings.Catalogue, a.DB, a.Redis)
	if err != nil {
		return err
	}
	sales, err := wireSaleUpkeep(ctx, a.Stores, a.settings.Purchases.BacklogLimit, &a.tasks, a.log)
	if err != nil {
		return err
	}
	a.stopErr = sales.instance.StopErr
	observer, err := a.wireMonitoring(ctx, s, sales)
	if err != nil {
		return err
	}
	s.LiveSales = sales.live
	s.Waitlist = sales.waitlist
	if err := a.wireFairness(ctx, s, sales); err != nil {
		return err
	}

	s.Listings = catalogue.NewListings(a.DB, a.caches, sales.live, s.Shops.MayExist)
	s.Editor = catalogue.Editor{
		DB:        a.DB,
		Redis:     sales.redis,
		Listings:  s.Listings,
		Directory: sales.directory,
		Live:      sales.live,
		Loader:    sales.loader,
		Draws:     s.Draws,
		Streams:   streams,
		Log:       a.log,
	}

	s.Purchases = purchase.New(a.settings.Purchases, purchase.Dependencies{
		DB:        a.DB,
		Redis:     a.Redis,
		Sessions:  s.Sessions,
		Guard:     a.Guard,
		Directory: sales.directory,
		Live:      sales.live,
		Recovery:  sales.instance,
		Gate:      s.Gate,
		Observer:  observer,
	})

	s.OrderFinder = lookup.NewFinder(a.DB, sales.redis, sales.directory)
	a.tasks.OnClose(s.OrderFinder.Close)
	s.OrderActions = actions.Service{
		DB:       a.DB,
		Redis:    a.Redis,
		OrderIDs: orderid.New(a.Redis, orderid.Ordinary),
		Finder:   s.OrderFinder,
		Queued:   actions.NewQueuedStorer(ingest.Store{DB: a.DB, Guard: a.Guard}),
		Changer:  order.NewChanger(a.DB, a.Guard, sales.releaser),
	}
	s.Reports = report.New(a.DB, sales.redis, s.OrderFinder, s.Listings)
	a.tasks.OnClose(s.Reports.Close)
	return a.wirePayments(s)
}

func (a *API) wirePayments(s *httpapi.Services) error {
	setUp, err := a.settings.Payments.SetUp(a.settings.Dev)
	if err != nil {
		return err
	}
	s.Payments = payment.New(s.OrderActions, setUp, a.log)
	s.Payments.Observe = s.Health.Payments.Observe
	s.PayMethods, s.DemoCheckout = setUp.Providers.Offers(), setUp.IsDemo()
	s.OrderActions.Money = s.Payments
	s.Editor.CheckPrice = setUp.Providers.CheckPrice
	s.Doctor.Providers = setUp.Providers
	a.tasks.Add(s.Payments.Run)
	a.tasks.Add(order.Uptime{DB: a.DB, Redis: a.Redis, Guard: a.Guard, Log: a.log}.Run)
	return nil
}
