package app

import (
	"context"

	"github.com/rs/zerolog"

	"snapup/internal/ops/metrics"
	"snapup/internal/platform/cache"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

// Worker is a running instance of cmd/order-worker.
type Worker struct {
	Stores
	settings WorkerSettings
	log      zerolog.Logger
	tasks    tasks
	caches   *cache.Hub
	metrics  metrics.Registry
}

// RunWorker waits for the stores and the schema, then works until ctx ends.
func RunWorker(ctx context.Context, settings WorkerSettings, log zerolog.Logger) error {
	stores, err := OpenStores(settings.Stores)
	if err != nil {
		return err
	}
	w := &Worker{Stores: stores, settings: settings, log: log, caches: cache.NewHub(stores.CacheRedis, log)}
	w.tasks.onClose(stores.Close)
	w.tasks.add(w.caches.Run)
	defer w.tasks.close()
	if err := w.startMetrics(ctx); err != nil {
		return err
	}

	_ = loop.Retry(ctx, log, "waiting for the database", func(ctx context.Context) error { return mysqlx.CheckSchema(ctx, w.DB) })
	if ctx.Err() != nil {
		return nil
	}
	// Each step adds its feature's loops.
	for _, wire := range []func(context.Context) error{
		w.wireFeed,
		w.wireOrders,
		w.wireExpiry,
	} {
		if err := wire(ctx); err != nil {
			return err
		}
	}
	log.Info().Msg("working")
	w.tasks.run(ctx)
	return nil
}
