// Package apimetrics adds the metrics that only an API has. It is apart from metrics so that the worker need not link
// the purchase path.
package apimetrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/purchase"
	"snapup/internal/commerce/recovery"
	"snapup/internal/commerce/sale"
	"snapup/internal/ops/metrics"
	"snapup/internal/ops/monitor"
	"snapup/internal/platform/ident"
)

// purchaseObserver counts the answers to purchases, for Prometheus and for the console's charts.
type purchaseObserver struct {
	byOutcome                [purchase.OutcomeCount]prometheus.Counter
	batchSizes, batchSeconds prometheus.Histogram
	charts                   *monitor.Charts
}

// ObservePurchases registers the metrics of purchases, and returns the observer that feeds them and the charts.
func ObservePurchases(registry metrics.Registry, charts *monitor.Charts) purchase.Observer {
	observer := &purchaseObserver{
		charts:     charts,
		batchSizes: registry.Histogram("snapup_purchase_batch_size", "Purchases that shared one script call.", 1, 11),
		batchSeconds: registry.Histogram("snapup_purchase_batch_seconds",
			"From a batch's first purchase to its answer: the longest wait in it.", 0.00025, 14),
	}
	answered := registry.Counters("snapup_purchases_total", "Answers to purchases.", "outcome")
	for outcome := range purchase.OutcomeCount {
		observer.byOutcome[outcome] = answered.WithLabelValues(outcome.String())
	}
	return observer
}

func (o *purchaseObserver) Answered(voucherID ident.Voucher, answers purchase.Answers) {
	for outcome, count := range answers {
		if count > 0 {
			o.byOutcome[outcome].Add(float64(count))
		}
	}
	o.charts.Count(voucherID, answers)
}

func (o *purchaseObserver) Batched(size int, took time.Duration) {
	o.batchSizes.Observe(float64(size))
	o.batchSeconds.Observe(took.Seconds())
}

// Sales are the sources of the gauges that describe the sales. None of them asks MySQL.
type Sales struct {
	Redis        inventory.RedisStore
	Directory    *sale.Directory
	Recovery     *recovery.Instance
	Durability   *monitor.DurabilityWatch
	BacklogLimit int64
}

// WatchSales registers the gauges of the unfinished sales, and of what this API holds for them.
func WatchSales(registry metrics.Registry, sales Sales) {
	stock := metrics.Gauge("snapup_sale_stock", "Units left in a loaded sale that is not finished.", "voucher")
	closed := metrics.Gauge("snapup_closed_sales", "Sales whose buyers are told busy until they are loaded into Redis.")
	remembered := metrics.Gauge("snapup_remembered_orders",
		"Acknowledged orders that this instance has not yet seen in MySQL.", "stream")
	limit := metrics.Gauge("snapup_backlog_limit_orders", "The value of --backlog-limit.")
	safe := metrics.Gauge("snapup_redis_settings_safe",
		"1 while every master has the persistence and eviction that --durability needs.")

	registry.AtScrape(func(ctx context.Context, report metrics.Report) {
		report(limit, float64(sales.BacklogLimit))
		report(safe, metrics.OneIf(sales.Durability.Err() == nil))
		var unfinished []inventory.SaleRef
		for _, stream := range sales.Directory.Streams() {
			report(remembered, float64(sales.Recovery.Tracker(stream).UnstoredCount()), string(stream))
			unfinished = append(unfinished, sale.Refs(sales.Directory.Unfinished(stream))...)
		}
		statuses, err := sales.Redis.ReadStatuses(ctx, unfinished)
		if err != nil {
			return // snapup_redis_up reports the failure.
		}
		var notLoaded float64
		for id, status := range statuses {
			if status.Loaded {
				report(stock, float64(status.Stock), id.String())
			} else {
				notLoaded++
			}
		}
		report(closed, notLoaded)
	}, stock, closed, remembered, limit, safe)
}
