package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	rowsPerInsert = 1000
	// sellOutTimeout bounds a load that ends when its crowd is used up.
	sellOutTimeout = 20 * time.Minute
)

var plainInserts = &scenario{
	name: "inserts", title: "Plain 1,000-row inserts",
	measure: measureInserts,
}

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

// timed gives the rate and cost of work, which says how many orders it handled.
func (d *deployment) timed(work func() (int, error)) (sample, error) {
	meter, began := d.startMeter(), time.Now()
	count, err := work()
	if err != nil {
		return sample{}, err
	}
	rate := float64(count) / time.Since(began).Seconds()
	cpu, err := meter.per(max(count, 1))
	return sample{rate: rate, cpu: cpu}, err
}

// sellOutLoad has buyers for every unit, and some to spare in case requests fail.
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
	if _, err := d.fire(ctx, l); err != nil {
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

// measurePeerBacklog writes the entries itself, because a peer's consumer
// cannot be held back, and times the peer on them for one duration at most.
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
	before, err := d.ledger(ctx, opened)
	if err != nil {
		return sample{}, err
	}
	if before.Orders > d.opts.Backlog/2 {
		return sample{}, fmt.Errorf("the peer stored %d orders while the backlog was being written: raise --backlog", before.Orders)
	}
	result, err := d.timed(func() (int, error) {
		window, cancel := context.WithTimeout(ctx, d.opts.Duration)
		defer cancel()
		if err := d.drain(window); err != nil && window.Err() == nil {
			return 0, err
		}
		after, err := d.ledger(ctx, opened)
		return after.Orders - before.Orders, err
	})
	if err != nil {
		return sample{}, err
	}
	if result.rate == 0 {
		return sample{}, fmt.Errorf("the peer stored nothing: does it read the order id from the field %q?", d.peer.IDField)
	}
	stored, err := d.checkOrders(ctx, opened, d.opts.Backlog, d.opts.Backlog)
	result.figures = []figure{stored}
	return result, err
}

// orderID rises like a real one: seconds in the high half, a counter in the low.
func orderID(counter int) int64 {
	const courseEpoch = 1640995200
	return (time.Now().Unix()-courseEpoch)<<32 | int64(counter)
}

// measureInserts writes the backlog's rows into Snapup's own table from one connection.
func measureInserts(ctx context.Context, d *deployment) (sample, error) {
	opened, err := d.openSales(ctx, d.opts.Sales, d.opts.Backlog)
	if err != nil {
		return sample{}, err
	}
	statements := insertsOf(opened, d.opts.Backlog)
	return d.timed(func() (int, error) { return d.opts.Backlog, d.execAll(ctx, statements) })
}

func insertsOf(opened sales, count int) (statements []string) {
	var rows []string
	for i := range count {
		rows = append(rows, fmt.Sprintf("(%d,%d,%d)", orderID(i), firstBuyerID+i, opened[i%len(opened)]))
		if len(rows) == rowsPerInsert || i+1 == count {
			statements = append(statements, "INSERT INTO tb_voucher_order (id, user_id, voucher_id) VALUES "+strings.Join(rows, ","))
			rows = rows[:0]
		}
	}
	return statements
}

func (d *deployment) execAll(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if _, err := d.db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
