package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"snapup/internal/commerce/order"
)

// ObserveStoring returns an order.Worker's Observe.
func (r Registry) ObserveStoring() func(order.Tally, time.Duration) {
	entries := r.make.NewCounterVec(prometheus.CounterOpts{Name: "snapup_worker_entries_total", Help: "What became of stream entries."}, []string{"result"})
	stored, duplicate := entries.WithLabelValues("stored"), entries.WithLabelValues("duplicate")
	refused, dead := entries.WithLabelValues("refused"), entries.WithLabelValues("dead")
	sizes := r.histogram("snapup_worker_batch_size", "Entries that shared one transaction.", 1, 2, 15)
	times := r.histogram("snapup_worker_batch_seconds", "Time taken to store a batch.", 0.001, 2, 15)
	return func(tally order.Tally, took time.Duration) {
		stored.Add(float64(tally.Stored))
		duplicate.Add(float64(tally.Duplicate))
		refused.Add(float64(tally.Refused))
		dead.Add(float64(tally.Unstorable))
		sizes.Observe(float64(tally.Entries()))
		times.Observe(took.Seconds())
	}
}
