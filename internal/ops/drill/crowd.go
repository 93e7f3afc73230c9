package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"snapup/internal/account"
	"snapup/internal/dev/standin"
	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/slicex"
	"snapup/internal/reviews/shop"
)

const (
	// Buyers arrive in bursts. Bursts fill batches as a real flash sale does, and cost less than an even flow.
	burstEvery = 50 * time.Millisecond
	// maxActiveBuyers bounds the buyers that one series of sales serves at a time. No more arrive while it is reached.
	maxActiveBuyers = 600
	// Buyers who pay online make many requests, so fewer of them pile up during a fault.
	maxActiveOnlineBuyers = 40
	// salesAhead is how many sales are created in advance, so that the crowd has something to buy while MySQL is down.
	salesAhead = 2
	firstBuyer = 1_000_000
	// bigSaleDuration is how long a big sale takes to sell out.
	bigSaleDuration = 4 * time.Second
	// price is that of every sale, in fen. It is above each provider's minimum.
	price = 1999
	// Each sale that is paid for online has people of its own, so that nobody meets the limit on checkouts a minute.
	firstOnlineBuyer, onlineBuyersPerSale = 5_000_000_000, 32
)

// saleSeries describes sales that run one after another, each with more buyers than units.
type saleSeries struct {
	units, buyers, perBurst int
	// payWithin is the time to pay, in seconds. With 0, unpaid orders never lapse.
	payWithin int
	// isOnline makes sales that are paid for at the providers, and in which each person wants two units and may have them.
	isOnline bool
	// idleBursts is how many bursts pass without a buyer, after each that has some.
	idleBursts int
	behave     func(*shopper, context.Context)
}

// buyerAt returns who arrives at a sale in this place, from 0.
func (s saleSeries) buyerAt(sale ident.Voucher, place int) buyer {
	if !s.isOnline {
		return buyer{sale: sale, user: ident.User(firstBuyer + place)}
	}
	user := firstOnlineBuyer + ident.User(sale)*onlineBuyersPerSale + ident.User(place/2)
	return buyer{sale: sale, user: user, unit: place % 2 * secondUnit}
}

// crowd is the buyers, and the merchant who runs sales for them.
type crowd struct {
	*client
	providers    []*standin.Server
	seed         uint64
	staff        ident.User
	shop         int64
	stopArrivals context.CancelFunc
	running      sync.WaitGroup
}

func (c *crowd) openShop(ctx context.Context, s *stack) error {
	admin, err := account.Appoint(ctx, s.db, shop.ExistingIDs, account.Appointment{
		Phone: "13800000000", Role: account.Admin,
	})
	if err != nil {
		return err
	}
	c.staff = admin.ID
	created, err := c.requireSuccess(ctx, c.staff, "POST /shop", map[string]any{
		"name": "Drill", "typeId": 1, "address": "Drill", "x": 120, "y": 30,
	})
	c.shop = created.number()
	return err
}

// start runs three series of sales: big ones whose buyers order and leave, small ones whose few buyers also wait, pay at
// the counter and cancel, and small ones whose buyers pay online. Beside them it runs draws.
func (c *crowd) start(ctx context.Context, opts Options) {
	arriving, stop := context.WithCancel(ctx)
	c.stopArrivals = stop
	buyers := int(float64(opts.Rate) * max(bigSaleDuration, opts.Outage/salesAhead).Seconds())
	perBurst := max(1, opts.Rate/int(time.Second/burstEvery))
	for _, s := range []saleSeries{
		{units: buyers - buyers/20, buyers: buyers, perBurst: perBurst, behave: (*shopper).buyAndLeave},
		{units: 30, buyers: 80, perBurst: 1, payWithin: 2, behave: (*shopper).buyAndFollowUp},
		{
			units: 24, buyers: onlineBuyersPerSale, perBurst: 2, idleBursts: 4,
			payWithin: int(onlinePayWithin.Seconds()), isOnline: true, behave: (*shopper).buyAndPayOnline,
		},
	} {
		c.running.Go(func() { c.runSeries(ctx, arriving, s) })
	}
	c.running.Go(func() { c.runDraws(ctx, arriving) })
}

// stop lets no more buyers arrive, and waits until those who have arrived are finished.
func (c *crowd) stop() {
	c.stopArrivals()
	c.running.Wait()
}

func (c *crowd) runSeries(ctx, arriving context.Context, s saleSeries) {
	ready := make(chan ident.Voucher, salesAhead)
	limits := concurrency.Limits{Capacity: maxActiveBuyers}
	if s.isOnline {
		limits.Capacity = maxActiveOnlineBuyers
	}
	active := concurrency.NewLimiter(limits)
	c.running.Go(func() {
		defer close(ready)
		for arriving.Err() == nil {
			id, err := c.createSale(ctx, s)
			if err != nil {
				c.reportUnlessStopped(ctx, err)
				return
			}
			ready <- id
		}
	})
	for id := range ready {
		var shoppers sync.WaitGroup
		for next := 0; next < s.buyers && loop.Sleep(arriving, untilBurst(s.idleBursts)); {
			var burst []buyer
			for len(burst) < s.perBurst && next < s.buyers && active.TryAcquire(1) {
				burst = append(burst, s.buyerAt(id, next))
				next++
			}
			c.logIn(ctx, slicex.Map(burst, func(b buyer) ident.User { return b.user })...)
			for _, who := range burst {
				shoppers.Go(func() {
					defer active.Release(1)
					random := rand.New(rand.NewPCG(c.seed+uint64(who.unit), uint64(id)<<32^uint64(who.user)))
					s.behave(&shopper{client: c.client, staff: c.staff, providers: c.providers, buyer: who, random: random}, ctx)
				})
			}
		}
		c.running.Go(func() {
			// The last sales stay open, so that the final audit has Redis to compare.
			shoppers.Wait()
			if arriving.Err() == nil {
				c.reportUnlessStopped(ctx, c.endSale(ctx, id))
			}
		})
	}
}

// untilBurst returns the time until the next burst but so many.
func untilBurst(skipped int) time.Duration {
	return time.Until(time.Now().Truncate(burstEvery).Add(time.Duration(1+skipped) * burstEvery))
}

func (c *crowd) createSale(ctx context.Context, s saleSeries) (ident.Voucher, error) {
	facts := saleFacts{units: int64(s.units), limit: 1, lapses: s.payWithin > 0, isPaidOnline: s.isOnline}
	if s.isOnline {
		facts.limit = secondUnit
	}
	created, err := c.withNewKey().requireSuccess(ctx, c.staff, "POST /voucher/seckill", map[string]any{
		"shopId": c.shop, "title": "Drill", "payValue": price, "actualValue": 2 * price, "type": 1, "stock": s.units,
		"beginTime": time.Now().Add(-time.Hour), "endTime": time.Now().AddDate(0, 1, 0),
		"payWithinSeconds": s.payWithin, "offerSeconds": 1, "limitPerUser": facts.limit,
	})
	id := ident.Voucher(created.number())
	if err == nil {
		c.answerLog.locked(func() { c.answerLog.sales[id] = facts })
	}
	return id, err
}

func (c *crowd) endSale(ctx context.Context, id ident.Voucher) error {
	route := fmt.Sprintf("PUT /voucher/seckill/%d", id)
	_, err := c.requireSuccess(ctx, c.staff, route, map[string]any{"endTime": time.Now()})
	return err
}

// unitsLeft reads a sale's stock as a shopper sees it.
func (c *crowd) unitsLeft(ctx context.Context, id ident.Voucher) (int64, error) {
	r, err := c.requireSuccess(ctx, c.staff, fmt.Sprintf("GET /voucher/seckill/%d", id), nil)
	if err != nil {
		return 0, err
	}
	var live struct{ Stock int64 }
	err = json.Unmarshal(r.Data, &live)
	return live.Stock, err
}

func (c *crowd) reportUnlessStopped(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.answerLog.reportProblem("%v", err)
	}
}
