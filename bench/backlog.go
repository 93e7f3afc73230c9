package main

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	rowsPerInsert = 1000
	// sellOutTimeout bounds a load that is meant to run until all its buyers have been served.
	sellOutTimeout = 20 * time.Minute
)

var backlog = &scenario{
	name: "backlog", title: "Backlog into MySQL", limit: plainInserts,
	peer: func(opts *options) *peer {
		if opts.BacklogPeer.given() {
			return &opts.BacklogPeer
		}
		return &opts.Peer
	},
	measure: func(ctx context.Context, d *deployment) (sample, error) {
		opened, err := d.openSales(ctx, d.opts.Sales, d.opts.Backlog)
		if err != nil {
			return sample{}, err
		}
		if d.peer != nil {
			return measurePeerBacklog(ctx, d, opened)
		}
		return measureBacklog(ctx, d, opened, d.opts.Backlog)
	},
}

// timed runs work, which returns the number of orders it handled, and reports their rate and CPU cost.
func (d *deployment) timed(work func() (int, error)) (sample, error) {
	meter := d.startMeter()
	began := time.Now()
	count, err := work()
	if err != nil {
		return sample{}, err
	}
	rate := float64(count) / time.Since(began).Seconds()
	cpu, err := meter.per(max(count, 1))
	return sample{rate: rate, cpu: cpu}, err
}

// sellOutLoad returns a load with a buyer for every unit, and some more in case requests fail.
func (d *deployment) sellOutLoad(ctx context.Context, opened sales, units int) (load, error) {
	l := d.purchasesOf(opened)
	l.duration = sellOutTimeout
	return d.withCrowd(ctx, l, units+len(opened)+int(maxFailedShare*float64(units)))
}

// measureBacklog sells everything with no worker running, then times the workers from their start.
func measureBacklog(ctx context.Context, d *deployment, opened sales, units int) (sample, error) {
	l, err := d.sellOutLoad(ctx, opened, units)
	if err != nil {
		return sample{}, err
	}
	if _, err := d.runLoad(ctx, l); err != nil {
		return sample{}, err
	}
	result, err := d.timed(func() (int, error) {
		if err := d.startWorkers(ctx); err != nil {
			return 0, err
		}
		return units, d.drain(ctx)
	})
	if err != nil {
		return sample{}, err
	}
	stored, err := d.checkOrders(ctx, opened, units, units)
	result.figures = []figure{stored}
	return result, err
}

// measurePeerBacklog times how fast a peer stores a backlog, for at most --duration. A peer's consumer cannot be
// stopped while purchases pile up, so the entries are written straight to its stream.
func measurePeerBacklog(ctx context.Context, d *deployment, opened sales) (sample, error) {
	waiting := d.buyers.take(d.opts.Backlog)
	err := d.writeForEach(ctx, waiting, func(pipe redis.Pipeliner, buyer int) {
		voucher := opened[(buyer-waiting.first)%len(opened)]
		pipe.XAdd(ctx, &redis.XAddArgs{Stream: orderStream, Values: []any{
			d.peer.IDField, orderID(buyer), "userId", buyer, "voucherId", voucher,
		}})
	})
	if err != nil {
		return sample{}, err
	}
	before, err := d.orderTotals(ctx, opened)
	if err != nil {
		return sample{}, err
	}
	if before.Orders > d.opts.Backlog/2 {
		return sample{}, fmt.Errorf("the peer stored %d orders while the backlog was being written: raise --backlog",
			before.Orders)
	}
	result, err := d.timed(func() (int, error) {
		window, cancel := context.WithTimeout(ctx, d.opts.Duration)
		defer cancel()
		if err := d.drain(window); err != nil && window.Err() == nil {
			return 0, err
		}
		after, err := d.orderTotals(ctx, opened)
		return after.Orders - before.Orders, err
	})
	if err != nil {
		return sample{}, err
	}
	if result.rate == 0 {
		return sample{}, fmt.Errorf("the peer stored nothing: does it read the order id from the field %q?",
			d.peer.IDField)
	}
	stored, err := d.checkOrders(ctx, opened, d.opts.Backlog, d.opts.Backlog)
	result.figures = []figure{stored}
	return result, err
}

// orderID makes an id like a real one, with the seconds in the high half and a counter in the low half.
func orderID(counter int) int64 {
	const courseEpoch = 1640995200
	return (time.Now().Unix()-courseEpoch)<<32 | int64(counter)
}
