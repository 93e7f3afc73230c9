// Package metrics tells Prometheus about the API and the worker.
package metrics

import (
	"context"
	"net/http"
	"net/http/pprof"
	"path"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"snapup/internal/ops/monitor"
	"snapup/internal/platform/config"
)

const (
	// readTimeout leaves a scrape time to report a store that hangs.
	readTimeout = 3 * time.Second
	maxScrapes  = 4
)

// Settings are the flags of both servers.
type Settings struct {
	MetricsListen string `help:"Address for /metrics, /healthz and /debug/pprof/, which take no login: keep it private. Default: none is opened." placeholder:"127.0.0.1:9081"`
}

// Registry holds one program's metrics.
type Registry struct {
	registry *prometheus.Registry
	make     promauto.Factory
}

// New starts with what both programs report: the process, the stores and the pipeline.
func New(program string, pipeline *monitor.Pipeline) Registry {
	registry := prometheus.NewRegistry()
	r := Registry{registry: registry, make: promauto.With(registry)}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collectors.NewDBStatsCollector(pipeline.DB.DB, "snapup"))
	r.make.NewGauge(prometheus.GaugeOpts{
		Name: "snapup_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"program": program, "version": config.Version},
	}).Set(1)
	r.watchMySQL(pipeline.DB)
	r.watchPipeline(pipeline)
	return r
}

// Handler serves the private listener. It leaves out pprof's command line, which may hold passwords.
func (r Registry) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	// GET records a profile or a trace for many seconds, and only one can be recorded at a time. HEAD must not.
	mux.HandleFunc("HEAD /debug/pprof/profile", describeRecording)
	mux.HandleFunc("HEAD /debug/pprof/trace", describeRecording)
	return mux
}

// describeRecording sends the headers that pprof sends with a profile or a trace.
func describeRecording(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="`+path.Base(r.URL.Path)+`"`)
}

// report adds one sample to a scrape.
type report func(gauge *prometheus.Desc, value float64, labels ...string)

// atScrape registers gauges that are read when Prometheus asks, so that none is ever stale.
func (r Registry) atScrape(read func(context.Context, report), gauges ...*prometheus.Desc) {
	r.registry.MustRegister(reader{gauges, read})
}

type reader struct {
	gauges []*prometheus.Desc
	read   func(context.Context, report)
}

func (r reader) Describe(out chan<- *prometheus.Desc) {
	for _, gauge := range r.gauges {
		out <- gauge
	}
}

func (r reader) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	r.read(ctx, func(gauge *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...)
	})
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (r Registry) watchMySQL(db *sqlx.DB) {
	up := gauge("snapup_mysql_up", "1 if MySQL answered this scrape.")
	r.atScrape(func(ctx context.Context, report report) { report(up, oneIf(db.PingContext(ctx) == nil)) }, up)
}

func (r Registry) watchPipeline(pipeline *monitor.Pipeline) {
	var (
		up      = gauge("snapup_redis_up", "1 if Redis answered this scrape. The streams' gauges are missing otherwise.")
		backlog = gauge("snapup_backlog_orders", "Entries in an order stream.", "stream")
		pending = gauge("snapup_pending_orders", "Entries that a worker has read and not acknowledged.", "stream")
		age     = gauge("snapup_oldest_unstored_age_seconds", "Age of the oldest order not yet stored; 0 if there is none.", "stream")
		workers = gauge("snapup_live_workers", "Workers that have read the stream in the last 15 s.", "stream")
		dead    = gauge("snapup_dead_letters", "Entries that could not be stored.")
	)
	r.atScrape(func(ctx context.Context, report report) {
		state, err := pipeline.State(ctx)
		if report(up, oneIf(err == nil)); err != nil {
			return
		}
		report(dead, float64(state.DeadCount))
		for _, s := range state.Streams {
			report(backlog, float64(s.Backlog), s.Name)
			report(pending, float64(s.Pending), s.Name)
			report(age, float64(s.OldestAgeMs)/1000, s.Name)
			report(workers, float64(s.LiveWorkers()), s.Name)
		}
	}, up, backlog, pending, age, workers, dead)
}

// histogram has buckets that grow by a factor, from the first.
func (r Registry) histogram(name, help string, first, factor float64, count int) prometheus.Histogram {
	return r.make.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(first, factor, count)})
}
