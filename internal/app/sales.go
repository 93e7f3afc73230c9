package app

import (
	"context"
	"sync"

	"github.com/rs/zerolog"

	"snapup/internal/commerce/order"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/voucher"
	"snapup/internal/httpapi"
	"snapup/internal/platform/config"
)

func (a *API) wireSales(ctx context.Context, s *httpapi.Services) (err error) {
	if s.Sales, err = sale.Open(ctx, a.settings.Sales, a.DB, a.Redis, a.Locks, a.log); err != nil {
		return err
	}
	a.tasks.add(s.Sales.Run)
	s.Vouchers = voucher.New(a.DB, a.caches, s.Sales, s.Shops.MayExist)
	s.Orders = order.Book{DB: a.DB, Redis: a.Redis, Sales: s.Sales}
	return nil
}

func (w *Worker) wireOrders(context.Context) error {
	worker := w.OrderWorker(w.settings.Orders, w.log)
	worker.Observe = w.metrics.ObserveStoring()
	w.tasks.add(worker.Run)
	return nil
}

// OrderWorker stores and replays orders on these stores.
func (s Stores) OrderWorker(settings order.WorkerSettings, log zerolog.Logger) order.Worker {
	return order.Worker{Settings: settings, DB: s.DB, Redis: s.Redis, Log: log}
}

// WithSales joins the API instances in looking after sales for as long as work takes.
func (s Stores) WithSales(ctx context.Context, log zerolog.Logger, work func(*sale.Service) error) error {
	sales, err := sale.Open(ctx, config.Defaults[sale.Settings](), s.DB, s.Redis, s.Locks, log)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { sales.Run(ctx) })
	defer running.Wait()
	defer stop()
	return work(sales)
}
