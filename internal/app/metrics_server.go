package app

import (
	"context"
	"fmt"
	"net"

	"github.com/rs/zerolog"

	"snapup/internal/ops/metrics"
	"snapup/internal/platform/httpserver"
)

const maxMetricsConnections = 64

// ServeMetrics serves the metrics, if the settings ask for it, from now until Close.
// They can therefore be read while the program is still starting, and while it finishes its work.
func (t *Tasks) ServeMetrics(
	ctx context.Context, settings metrics.Settings, registry metrics.Registry, log zerolog.Logger,
) error {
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
	t.OnClose(func() {
		stop()
		<-stopped
	})
	return nil
}
