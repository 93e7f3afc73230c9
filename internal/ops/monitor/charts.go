package monitor

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/sale"
)

const (
	chartSeconds = 120
	// chartDelay gives every instance time to write a second before it is shown.
	chartDelay = 1250 * time.Millisecond
	// chartFor bounds what any number of watchers cost Redis.
	chartFor       = 500 * time.Millisecond
	chartTimeout   = time.Second
	chartCacheSize = 1000

	fieldStock   = "stock"
	fieldBacklog = "backlog"
	fieldDelay   = "delay"
)

// A series is a hash for each minute, whose fields are a second and a name.
type series string

func saleSeries(id int64) series      { return series("live:sale:" + strconv.FormatInt(id, 10)) }
func streamSeries(name string) series { return series("live:" + name) }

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

func (o *Outcomes) add(outcome sale.Outcome, count int64) {
	switch outcome {
	case sale.Won:
		o.Won += count
	case sale.SoldOut:
		o.SoldOut += count
	case sale.AlreadyBought:
		o.AlreadyBought += count
	case sale.Busy:
		o.Busy += count
	default:
		o.Other += count
	}
}

// Charts adds this instance's answers to those of the others in Redis, and reads the sum back.
type Charts struct {
	sales *sale.Service
	// orders holds the streams; store holds the series, which may be lost.
	orders, store redis.UniversalClient
	// tallies maps a voucher id to its *tally.
	tallies sync.Map
	drawn   *otter.Cache[int64, Chart]
}

// NewCharts makes the charts. Run must follow.
func NewCharts(sales *sale.Service, orders, store redis.UniversalClient) *Charts {
	return &Charts{sales: sales, orders: orders, store: store, drawn: otter.Must(&otter.Options[int64, Chart]{
		MaximumSize: chartCacheSize, ExpiryCalculator: otter.ExpiryWriting[int64, Chart](chartFor), Logger: &otter.NoopLogger{},
	})}
}

// Close ends the cache's upkeep.
func (c *Charts) Close() { c.drawn.StopAllGoroutines() }

// Of returns a sale's chart, which its callers share.
func (c *Charts) Of(ctx context.Context, watched sale.Sale) (Chart, error) {
	return c.drawn.Get(ctx, watched.ID, otter.LoaderFunc[int64, Chart](func(ctx context.Context, _ int64) (Chart, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chartTimeout)
		defer cancel()
		return c.draw(ctx, watched)
	}))
}

func (c *Charts) draw(ctx context.Context, watched sale.Sale) (Chart, error) {
	c.tallyOf(watched.ID).watched.Store(true)
	last := time.Now().Add(-chartDelay).Unix()
	first := last - chartSeconds + 1
	values, err := c.read(ctx, first, saleSeries(watched.ID), streamSeries(string(watched.Stream)))
	if err != nil {
		return Chart{}, err
	}
	live, err := c.sales.LiveOne(ctx, watched.ID)
	if err != nil {
		return Chart{}, err
	}
	points := make([]Point, chartSeconds)
	for i := range points {
		second := first + int64(i)
		points[i] = Point{Time: second, Backlog: values[field(second, fieldBacklog)], DelayMs: values[field(second, fieldDelay)]}
		for outcome := range sale.Outcomes {
			points[i].Outcomes.add(outcome, values[field(second, outcome.String())])
		}
	}
	fillStock(points, values, live.Stock)
	return Chart{Points: points}, nil
}

// read returns the fields of every minute from a second until now.
func (c *Charts) read(ctx context.Context, from int64, all ...series) (map[string]int64, error) {
	minutes, err := c.store.Pipelined(ctx, func(pipe redis.Pipeliner) error {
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

// fillStock carries the stock over the seconds in which nobody bought or watched, when it is not recorded.
func fillStock(points []Point, values map[string]int64, now int64) {
	stock := now
	for second := points[0].Time; second <= time.Now().Unix(); second++ {
		if first, recorded := values[field(second, fieldStock)]; recorded {
			stock = first + values[field(second, sale.Won.String())]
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
