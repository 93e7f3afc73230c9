package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"snapup/internal/account"
	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/loop"
	"snapup/internal/reviews/shop"
)

const (
	// Buyers arrive in bursts, which fill batches as a real rush does and cost less than an even flow.
	burstEvery = 50 * time.Millisecond
	// maxVisits bounds the buyers at one stall. Nobody new comes while it is full.
	maxVisits = 600
	// salesAhead are created in advance, so that the crowd has something to buy while MySQL is down.
	salesAhead = 2
	firstBuyer = 1_000_000
	// rushLasts is how long a big sale takes to sell out.
	rushLasts = 4 * time.Second
)

// stall runs one sale after another, each with more buyers than units.
type stall struct {
	units, buyers, perBurst int
	// payWithin is in seconds; 0 means that nothing lapses.
	payWithin int
	behave    func(*visit, context.Context)
}

// crowd is the buyers, and the merchant who runs sales for them.
type crowd struct {
	*client
	seed         uint64
	staff, shop  int64
	stopArrivals context.CancelFunc
	stalls       sync.WaitGroup
}

func (c *crowd) openShop(ctx context.Context, s *stack) error {
	admin, err := account.Appoint(ctx, s.db, shop.ExistingIDs, account.Appointment{Phone: "13800000000", Role: account.Admin})
	if err != nil {
		return err
	}
	c.staff = int64(admin.ID)
	created, err := c.demand(ctx, c.staff, "POST /shop", map[string]any{"name": "Drill", "typeId": 1, "address": "Drill", "x": 120, "y": 30})
	c.shop = created.number()
	return err
}

// start sends in a rush on big sales, and a few buyers who take their time over small ones.
func (c *crowd) start(ctx context.Context, opts Options) {
	arriving, stop := context.WithCancel(ctx)
	c.stopArrivals = stop
	rush := int(float64(opts.Rate) * max(rushLasts, opts.Outage/salesAhead).Seconds())
	for _, s := range []stall{
		{units: rush - rush/20, buyers: rush, perBurst: max(1, opts.Rate/int(time.Second/burstEvery)), behave: (*visit).rush},
		{units: 30, buyers: 80, perBurst: 1, payWithin: 2, behave: (*visit).linger},
	} {
		c.stalls.Go(func() { c.runStall(ctx, arriving, s) })
	}
}

// stop waits until everyone who has come has their answer.
func (c *crowd) stop() {
	c.stopArrivals()
	c.stalls.Wait()
}

func (c *crowd) runStall(ctx, arriving context.Context, s stall) {
	ready := make(chan int64, salesAhead)
	visiting := concurrency.NewLimiter(concurrency.Limits{Capacity: maxVisits})
	c.stalls.Go(func() {
		defer close(ready)
		for arriving.Err() == nil {
			id, err := c.createSale(ctx, s)
			if err != nil {
				c.complainUnlessOver(ctx, err)
				return
			}
			ready <- id
		}
	})
	for id := range ready {
		var visits sync.WaitGroup
		for next := 0; next < s.buyers && loop.Sleep(arriving, time.Until(time.Now().Truncate(burstEvery).Add(burstEvery))); {
			var burst []int64
			for len(burst) < s.perBurst && next < s.buyers && visiting.TryAcquire(1) {
				burst = append(burst, int64(firstBuyer+next))
				next++
			}
			c.logIn(ctx, burst...)
			for _, user := range burst {
				visits.Go(func() {
					defer visiting.Release(1)
					s.behave(&visit{crowd: c, buyer: buyer{id, user}, random: rand.New(rand.NewPCG(c.seed, uint64(id<<32|user)))}, ctx)
				})
			}
		}
		c.stalls.Go(func() {
			// The last sales stay open, so that the final audit has Redis to compare.
			if visits.Wait(); arriving.Err() == nil {
				_, err := c.demand(ctx, c.staff, fmt.Sprintf("PUT /voucher/seckill/%d", id), map[string]any{"endTime": time.Now()})
				c.complainUnlessOver(ctx, err)
			}
		})
	}
}

func (c *crowd) createSale(ctx context.Context, s stall) (int64, error) {
	created, err := c.demand(ctx, c.staff, "POST /voucher/seckill", map[string]any{
		"shopId": c.shop, "title": "Drill", "payValue": 100, "actualValue": 200, "type": 1, "stock": s.units,
		"beginTime": time.Now().Add(-time.Hour), "endTime": time.Now().AddDate(0, 1, 0), "payWithinSeconds": s.payWithin, "offerSeconds": 1,
	})
	if err == nil {
		c.journal.locked(func() { c.journal.sales[created.number()] = saleFacts{units: int64(s.units), lapses: s.payWithin > 0} })
	}
	return created.number(), err
}

func (c *crowd) complainUnlessOver(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.journal.complain("%v", err)
	}
}
