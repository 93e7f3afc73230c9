package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"
)

const (
	orderStream = "stream.orders"
	orderGroup  = "g1"
	// watchInterval paces the sampling beside a load, and drainInterval the wait that is being timed.
	watchInterval = 100 * time.Millisecond
	drainInterval = 10 * time.Millisecond
	// stallTimeout is how long a server may show no progress.
	stallTimeout = time.Minute
)

// queue is the state of the order stream at one moment.
type queue struct {
	at time.Time
	// accepted counts every entry ever added.
	accepted int
	// oldest is the id of the oldest entry that is not acknowledged, if any.
	oldest string
}

// lag is how long the oldest unstored order has waited.
func (q queue) lag() time.Duration {
	text, _, _ := strings.Cut(q.oldest, "-")
	millis, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return max(0, q.at.Sub(time.UnixMilli(millis)))
}

func (d *deployment) queue(ctx context.Context) (queue, error) {
	pipe := d.redis.TxPipeline()
	now, stream := pipe.Time(ctx), pipe.XInfoStream(ctx, orderStream)
	groups, pending := pipe.XInfoGroups(ctx, orderStream), pipe.XPending(ctx, orderStream, orderGroup)
	_, err := pipe.Exec(ctx)
	if err != nil && !redis.HasErrorPrefix(err, "no such key") && !redis.HasErrorPrefix(err, "NOGROUP") {
		return queue{}, fmt.Errorf("read %s: %w", orderStream, err)
	}
	q := queue{at: now.Val()}
	if stream.Err() == nil {
		q.accepted = int(stream.Val().EntriesAdded)
	}
	if pending.Err() == nil && pending.Val().Count > 0 {
		q.oldest = pending.Val().Lower
		return q, nil
	}
	delivered := "0"
	for _, group := range groups.Val() {
		if group.Name == orderGroup {
			delivered = group.LastDeliveredID
		}
	}
	if stream.Err() != nil || delivered == stream.Val().LastGeneratedID || q.accepted == 0 {
		return q, nil
	}
	next, err := d.redis.XRangeN(ctx, orderStream, "("+delivered, "+", 1).Result()
	if len(next) > 0 {
		q.oldest = next[0].ID
	}
	return q, err
}

// watch calls look at every watchInterval while work runs, and once after it.
func watch(work, look func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		if err := look(); err != nil {
			return cmp.Or(<-done, err)
		}
		select {
		case err := <-done:
			return cmp.Or(err, look())
		case <-time.After(watchInterval):
		}
	}
}

// drain waits until every entry of the stream is acknowledged.
func (d *deployment) drain(ctx context.Context) error {
	var progress queue
	for {
		q, err := d.queue(ctx)
		switch {
		case err != nil || q.oldest == "":
			return err
		case q.oldest != progress.oldest:
			progress = q
		case q.at.Sub(progress.at) > stallTimeout:
			return fmt.Errorf("entry %s of %s has not been stored for %s", q.oldest, orderStream, stallTimeout)
		}
		time.Sleep(drainInterval)
	}
}

// ledger is what MySQL holds of some sales.
type ledger struct{ Orders, Buyers, Stock int }

func (d *deployment) ledger(ctx context.Context, s sales) (ledger, error) {
	query, args, err := sqlx.In(`
		SELECT COUNT(*) AS orders, COUNT(DISTINCT user_id) AS buyers,
			(SELECT SUM(stock) FROM tb_seckill_voucher WHERE voucher_id IN (?)) AS stock
		FROM tb_voucher_order WHERE voucher_id IN (?)`, s, s)
	if err != nil {
		return ledger{}, err
	}
	var l ledger
	return l, d.db.GetContext(ctx, &l, query, args...)
}

// check fails if a unit or a buyer was sold twice, or fewer than owed orders are stored.
func (l ledger) check(units, owed int) error {
	switch {
	case l.Orders < owed:
		return fmt.Errorf("MySQL holds %d orders of the %d that were accepted", l.Orders, owed)
	case l.Buyers != l.Orders:
		return fmt.Errorf("MySQL holds %d orders from only %d buyers", l.Orders, l.Buyers)
	case l.Stock < 0 || l.Orders+l.Stock != units:
		return fmt.Errorf("%d orders and a stock of %d do not make the %d units put on sale", l.Orders, l.Stock, units)
	}
	return nil
}

// checkOrders waits for the accepted orders and checks them in MySQL. A
// disposable peer is not waited for, and is checked on what it has stored so far.
func (d *deployment) checkOrders(ctx context.Context, s sales, units, accepted int) (figure, error) {
	owed := 0
	if !d.disposable() {
		owed = accepted
		if err := d.drain(ctx); err != nil {
			return figure{}, err
		}
	}
	l, err := d.ledger(ctx, s)
	if err != nil {
		return figure{}, err
	}
	return figure{"% of orders found in MySQL", 100 * float64(min(l.Orders, accepted)) / float64(accepted)}, l.check(units, owed)
}
