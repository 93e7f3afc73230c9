package metrics

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"snapup/internal/commerce/sale"
	"snapup/internal/ops/monitor"
)

// ObservePurchases returns the observer that counts answers and batches, and passes the answers on to charts.
func (r Registry) ObservePurchases(charts *monitor.Charts) sale.Observer {
	answered := r.make.NewCounterVec(prometheus.CounterOpts{Name: "snapup_purchases_total", Help: "Answers to purchases."}, []string{"outcome"})
	var byOutcome [sale.Outcomes]prometheus.Counter
	for outcome := range sale.Outcomes {
		byOutcome[outcome] = answered.WithLabelValues(outcome.String())
	}
	sizes := r.histogram("snapup_purchase_batch_size", "Purchases that shared one script call.", 1, 2, 11)
	waits := r.histogram("snapup_purchase_batch_seconds", "From a batch's first purchase to its answer: the longest wait in it.", 0.00025, 2, 14)
	return sale.Observer{
		Answered: func(voucherID int64, answers sale.Answers) {
			for outcome, count := range answers {
				if count > 0 {
					byOutcome[outcome].Add(float64(count))
				}
			}
			charts.Count(voucherID, answers)
		},
		Batched: func(size int, took time.Duration) {
			sizes.Observe(float64(size))
			waits.Observe(took.Seconds())
		},
	}
}

// WatchSales reports the sales that are not finished, and what this instance holds for them.
func (r Registry) WatchSales(sales *sale.Service, settings sale.Settings, guard *monitor.Guard) {
	var (
		stock      = gauge("snapup_sale_stock", "Units left in a loaded sale that is not finished.", "voucher")
		closed     = gauge("snapup_closed_sales", "Sales whose buyers are told busy until they are loaded into Redis.")
		remembered = gauge("snapup_remembered_orders", "Acknowledged orders that this instance has not yet seen in MySQL.", "stream")
		limit      = gauge("snapup_backlog_limit_orders", "The value of --backlog-limit.")
		safe       = gauge("snapup_redis_settings_safe", "1 while every master has the persistence and eviction that --durability needs.")
	)
	r.atScrape(func(ctx context.Context, report report) {
		report(limit, float64(settings.BacklogLimit))
		report(safe, oneIf(guard.Err() == nil))
		for stream, orders := range sales.Remembered() {
			report(remembered, float64(orders), stream)
		}
		standings, err := sales.Standings(ctx)
		if err != nil {
			return // snapup_redis_up tells
		}
		var unloaded float64
		for _, standing := range standings {
			if standing.Loaded {
				report(stock, float64(standing.Stock), strconv.FormatInt(standing.VoucherID, 10))
			} else {
				unloaded++
			}
		}
		report(closed, unloaded)
	}, stock, closed, remembered, limit, safe)
}
