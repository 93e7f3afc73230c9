package app

import (
	"context"
	"fmt"
	"net"

	"github.com/rs/zerolog"

	"snapup/internal/commerce/order"
	"snapup/internal/httpapi"
	"snapup/internal/ops/doctor"
	"snapup/internal/ops/metrics"
	"snapup/internal/ops/monitor"
	"snapup/internal/platform/config"
	"snapup/internal/platform/httpserver"
)

const maxMetricsConnections = 64

func (a *API) wireMonitor(ctx context.Context, s *httpapi.Services) error {
	s.Pipeline = &monitor.Pipeline{DB: a.DB, Redis: a.Redis}
	s.Replayer = a.OrderWorker(config.Defaults[order.WorkerSettings](), a.log)
	s.Doctor = doctor.Doctor{DB: a.DB, Redis: a.Redis, Durability: a.settings.Durability, MinReplicas: a.settings.Sales.MinReplicas}

	charts := monitor.NewCharts(s.Sales, a.Redis, a.CacheRedis)
	s.Charts = charts
	a.tasks.add(func(ctx context.Context) { charts.Run(ctx, a.log) })
	a.tasks.onClose(charts.Close)

	a.guard = &monitor.Guard{Redis: a.Redis, Durability: a.settings.Durability, Log: a.log}
	a.tasks.add(a.guard.Run)

	registry := metrics.New("api", s.Pipeline)
	registry.WatchSales(s.Sales, a.settings.Sales, a.guard)
	s.Sales.Observer = registry.ObservePurchases(charts)
	return a.tasks.serveMetrics(ctx, a.settings.Metrics, registry, a.log)
}

// startMetrics comes before the wait for the database, so that a waiting worker can be seen.
func (w *Worker) startMetrics(ctx context.Context) error {
	w.metrics = metrics.New("order-worker", &monitor.Pipeline{DB: w.DB, Redis: w.Redis})
	return w.tasks.serveMetrics(ctx, w.settings.Metrics, w.metrics, w.log)
}

// serveMetrics serves from now until the program closes, which covers its draining.
func (t *tasks) serveMetrics(ctx context.Context, settings metrics.Settings, registry metrics.Registry, log zerolog.Logger) error {
	if settings.MetricsListen == "" {
		return nil
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", settings.MetricsListen)
	if err != nil {
		return fmt.Errorf("--metrics-listen: %w", err)
	}
	log.Info().Stringer("address", listener.Addr()).Msg("serving metrics")
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		server := httpserver.Server{Handler: registry.Handler(), MaxConnections: maxMetricsConnections, Log: log}
		if err := server.Serve(serving, listener); err != nil {
			log.Error().Err(err).Msg("no longer serving metrics")
		}
	}()
	t.onClose(func() {
		stop()
		<-stopped
	})
	return nil
}
