// Package monitor watches a running system: each sale's last minutes, and whether Redis's settings are still safe.
package monitor

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/purchase"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/localcache"
)

const (
	chartSeconds = 120
	// A chart ends chartDelay ago, so that every API has had time to record its last second.
	chartDelay = 1250 * time.Millisecond
	// A chart is cached for chartLifetime, which bounds what any number of watchers cost Redis.
	chartLifetime  = 500 * time.Millisecond
	chartTimeout   = time.Second
	chartCacheSize = 1000

	fieldStock   = "stock"
	fieldBacklog = "backlog"
	fieldDelay   = "delay"
)

// series names the figures of one sale or stream in Redis. It has a hash for each minute, with a field for each second
// and figure.
type series string

func saleSeries(id ident.Voucher) series        { return series("live:sale:" + id.String()) }
func streamSeries(name inventory.Stream) series { return series("live:" + name) }

func (s series) key(second int64) string { return fmt.Sprintf("%s:%d", s, second/60) }

func field(second int64, name string) string { return fmt.Sprintf("%d:%s", second, name) }

// Chart is a sale's last two minutes.
type Chart struct {
	Points []Point `json:"points" doc:"One a second, oldest first."`
}

// Point is one second of a sale, over all instances.
type Point struct {
	Time     int64    `json:"time" doc:"Unix seconds."`
	Outcomes Outcomes `json:"outcomes"`
	Stock    int64    `json:"stock"`
	Backlog  int64    `json:"backlog" doc:"Of the sale's stream, which other sales may share."`
	DelayMs  int64    `json:"delayMs" doc:"Age of that stream's oldest unstored order."`
}

// Outcomes count the answers to purchases.
type Outcomes struct {
	Won           int64 `json:"won"`
	SoldOut       int64 `json:"sold_out"`
	AlreadyBought int64 `json:"already_bought"`
	Busy          int64 `json:"busy"`
	Other         int64 `json:"other"`
}

func (o *Outcomes) add(outcome purchase.Outcome, count int64) {
	switch outcome {
	case purchase.Won:
		o.Won += count
	case purchase.SoldOut:
		o.SoldOut += count
	case purchase.AlreadyBought:
		o.AlreadyBought += count
	case purchase.Busy:
		o.Busy += count
	default:
		o.Other += count
	}
}

// Charts adds this API's answers to those of the others in Redis, second by second, and reads the sums back.
type Charts struct {
	directory *sale.Directory
	live      *sale.LiveCache
	pipeline  *ingest.Pipeline
	// seriesRedis may be the caches' Redis, because losing the series does no harm.
	seriesRedis redis.UniversalClient
	// tallies maps a voucher id to its *tally.
	tallies sync.Map
	cache   localcache.Cache[ident.Voucher, Chart]
}

// NewCharts makes the charts. Run and Close must follow.
func NewCharts(
	directory *sale.Directory, live *sale.LiveCache, pipeline *ingest.Pipeline, seriesRedis redis.UniversalClient,
) *Charts {
	cache := localcache.Expiring[ident.Voucher, Chart](chartCacheSize, chartLifetime)
	return &Charts{directory: directory, live: live, pipeline: pipeline, seriesRedis: seriesRedis, cache: cache}
}

// Close stops the cache's clean-up.
func (c *Charts) Close() { c.cache.StopAllGoroutines() }

// Of returns a sale's chart. Callers share it, and must not change it.
func (c *Charts) Of(ctx context.Context, watched sale.Sale) (Chart, error) {
	draw := func(ctx context.Context, _ ident.Voucher) (Chart, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chartTimeout)
		defer cancel()
		return c.draw(ctx, watched)
	}
	return c.cache.Get(ctx, watched.ID, otter.LoaderFunc[ident.Voucher, Chart](draw))
}

func (c *Charts) draw(ctx context.Context, watched sale.Sale) (Chart, error) {
	c.tallyOf(watched.ID).watched.Store(true)
	last := time.Now().Add(-chartDelay).Unix()
	first := last - chartSeconds + 1
	values, err := c.read(ctx, first, saleSeries(watched.ID), streamSeries(watched.Stream))
	if err != nil {
		return Chart{}, err
	}
	live, err := c.live.Get(ctx, watched.ID)
	if err != nil {
		return Chart{}, err
	}
	points := make([]Point, chartSeconds)
	for i := range points {
		second := first + int64(i)
		points[i] = Point{
			Time: second, Backlog: values[field(second, fieldBacklog)], DelayMs: values[field(second, fieldDelay)],
		}
		for outcome := range purchase.OutcomeCount {
			points[i].Outcomes.add(outcome, values[field(second, outcome.String())])
		}
	}
	fillStock(points, values, live.Stock)
	return Chart{Points: points}, nil
}

// read returns the fields of every minute from a second until now.
func (c *Charts) read(ctx context.Context, from int64, all ...series) (map[string]int64, error) {
	minutes, err := c.seriesRedis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, s := range all {
			for minute := from / 60; minute <= time.Now().Unix()/60; minute++ {
				pipe.HGetAll(ctx, s.key(minute*60))
			}
		}
		return nil
	})
	values := map[string]int64{}
	for _, minute := range minutes {
		for name, text := range minute.(*redis.MapStringStringCmd).Val() {
			values[name], _ = strconv.ParseInt(text, 10, 64)
		}
	}
	return values, err
}

// fillStock sets each point's stock. It is recorded only for the seconds in which someone bought or watched. The other
// seconds repeat the last recorded stock, and those before the first record get the stock that it started from.
func fillStock(points []Point, values map[string]int64, stockNow int64) {
	stock := stockNow
	for second := points[0].Time; second <= time.Now().Unix(); second++ {
		if first, recorded := values[field(second, fieldStock)]; recorded {
			stock = first + values[field(second, purchase.Won.String())]
			break
		}
	}
	for i := range points {
		if at, recorded := values[field(points[i].Time, fieldStock)]; recorded {
			stock = at
		}
		points[i].Stock = stock
	}
}
