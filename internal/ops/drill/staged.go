package drill

import (
	"context"
	"fmt"
	"sync"
	"time"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/lua"
)

// The faults in this file do harm only at one exact moment, which the crowd would seldom hit. So each stages that
// moment in a sale of its own, while the crowd goes on buying in the others.

const (
	// firstStagedBuyer has more digits than the crowd's ids, so that a relay can recognise a request by the id.
	firstStagedBuyer = 9_000_000_000
	scriptDelay      = 2 * time.Second
	// holdRebuildFor bounds how long a rebuild is held, because an edit may rightly wait for its end.
	holdRebuildFor = 300 * time.Millisecond
	lateBuyers     = 20
)

// stagedBuyer logs in a new buyer, who sends their requests through client.
func (d *drill) stagedBuyer(ctx context.Context, sale ident.Voucher, through *client) *shopper {
	d.stagedBuyers++
	user := ident.User(firstStagedBuyer + d.stagedBuyers)
	through.logIn(ctx, user)
	return &shopper{client: through, buyer: buyer{sale: sale, user: user}}
}

// delayScript holds back a sending of the purchase script until its buyer has been told sold_out and a unit has come
// back, which that sending could win.
func (d *drill) delayScript(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stuckAfter)
	defer cancel()
	sale, err := d.crowd.createSale(ctx, saleSeries{units: 1})
	if err != nil {
		return err
	}
	holder := d.stagedBuyer(ctx, sale, d.crowd.client)
	orderID := holder.buy(ctx)

	var held *trap
	var sent time.Time
	err = await(ctx, "a purchase is held back", func() (bool, error) {
		latecomer := d.stagedBuyer(ctx, sale, d.crowd.onlyAPI(0))
		held, sent = setTrap([]*relay{d.purchases}, lua.Script("purchase").Hash(), latecomer.user.String()), time.Now()
		latecomer.buy(ctx)
		return held.caught.Load(), nil
	})
	defer held.release()
	if err != nil {
		return err
	}
	holder.cancel(ctx, orderID)
	err = await(ctx, "the cancelled unit is on sale again", func() (bool, error) {
		left, err := d.crowd.unitsLeft(ctx, sale)
		return left == 1, err
	})
	if err != nil {
		return err
	}
	loop.Sleep(ctx, scriptDelay-time.Since(sent))
	held.release()
	loop.Sleep(ctx, d.randomPause())
	return d.crowd.endSale(ctx, sale)
}

func (d *drill) withdrawDuringRebuild(ctx context.Context) error {
	_, err := d.stopSaleDuringRebuild(ctx, "DELETE /voucher/%d", nil, fault.Ended)
	return err
}

func (d *drill) pauseDuringRebuild(ctx context.Context) error {
	sale, err := d.stopSaleDuringRebuild(ctx, "PUT /voucher/seckill/%d", map[string]any{"paused": true}, fault.Paused)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stuckAfter)
	defer cancel()
	return d.crowd.endSale(ctx, sale)
}

// stopSaleDuringRebuild wipes Redis, and sends an edit while the rebuild of a sale has read its settings but not yet
// its buyers. Once the edit is acknowledged it sends in new buyers, who must all get the refusal.
func (d *drill) stopSaleDuringRebuild(
	ctx context.Context, route string, body any, refusal fault.Code,
) (ident.Voucher, error) {
	ctx, cancel := context.WithTimeout(ctx, stuckAfter)
	defer cancel()
	sale, err := d.crowd.createSale(ctx, saleSeries{units: 1 + lateBuyers})
	if err != nil {
		return sale, err
	}
	d.stagedBuyer(ctx, sale, d.crowd.client).buy(ctx)

	// These marks pick out the query of order.Holders, with which a rebuild reads the buyers.
	held := setTrap(d.apiCommits, "FROM tb_voucher_order", fmt.Sprintf("voucher_id = %d AND live IS NOT NULL", sale))
	defer held.release()
	if err := d.wipeRedis(ctx); err != nil {
		return sale, err
	}
	err = await(ctx, "a rebuild is held back", func() (bool, error) { return held.caught.Load(), nil })
	if err != nil {
		return sale, err
	}
	d.crowd.logIn(ctx, d.crowd.staff)
	defer time.AfterFunc(holdRebuildFor, held.release).Stop()
	if _, err := d.crowd.requireSuccess(ctx, d.crowd.staff, fmt.Sprintf(route, sale), body); err != nil {
		return sale, err
	}

	var buying sync.WaitGroup
	for range lateBuyers {
		latecomer := d.stagedBuyer(ctx, sale, d.crowd.client)
		d.answerLog.write(latecomer.buyer, cameAfterStop, 0)
		buying.Go(func() { latecomer.buy(ctx, refusal) })
		held.release()
		loop.Sleep(ctx, awaitEvery)
	}
	buying.Wait()
	return sale, ctx.Err()
}
