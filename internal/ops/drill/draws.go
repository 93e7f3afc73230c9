package drill

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
)

const (
	drawUnits, drawEntrants = 3, 12
	// entryPeriod is how long a draw takes entries. A new draw begins each drawEvery, so faults meet every stage of one.
	entryPeriod = 4 * time.Second
	drawEvery   = 3 * time.Second
	// maxDrawsAtOnce bounds the draws that pile up during an outage.
	maxDrawsAtOnce = 3
)

// entrant is one person in one draw, and what they have been told.
type entrant struct {
	buyer
	// acknowledged is the ticket that their entry was answered with, if it was.
	acknowledged string
	Place        struct {
		State, Ticket string
		DrawnPlace    int
	}
}

// runDraws runs draws until no more buyers may arrive.
func (c *crowd) runDraws(ctx, arriving context.Context) {
	active := concurrency.NewLimiter(concurrency.Limits{Capacity: maxDrawsAtOnce})
	for active.Acquire(arriving, 1) == nil {
		c.running.Go(func() {
			defer active.Release(1)
			c.reportUnlessStopped(ctx, c.runDraw(ctx))
		})
		loop.Sleep(arriving, drawEvery)
	}
}

func (c *crowd) runDraw(ctx context.Context) error {
	closes := time.Now().Add(entryPeriod)
	created := c.withNewKey().askUntilFinal(ctx, c.staff, "POST /voucher/seckill", map[string]any{
		"shopId": c.shop, "title": "Drill", "payValue": 100, "actualValue": 200, "stock": drawUnits, "draw": true,
		"beginTime": closes, "endTime": closes.AddDate(0, 1, 0), "offerSeconds": 3600,
	})
	if !created.Success {
		if time.Now().After(closes) { // An outage has outlasted the time for entries.
			return nil
		}
		return fmt.Errorf("creating a draw answered %s: %s", created.Code, created.Message)
	}
	id := ident.Voucher(created.number())
	c.answerLog.locked(func() { c.answerLog.sales[id] = saleFacts{units: drawUnits} })

	entrants := make([]entrant, drawEntrants)
	var entering sync.WaitGroup
	for i := range entrants {
		entrants[i].buyer = buyer{sale: id, user: ident.User(firstBuyer + i)}
		entering.Go(func() {
			// The last entrant comes just as entries close.
			loop.Sleep(ctx, time.Until(closes)*time.Duration(i+1)/drawEntrants)
			c.enterAndAwaitResult(ctx, &entrants[i], closes)
		})
	}
	entering.Wait()
	entrants, err := c.checkDrawnOrder(ctx, id, entrants)
	if err != nil {
		return err
	}
	// The last in the order ask first, so they would get any unit that is not held for a winner.
	for place, e := range slices.Backward(entrants) {
		hasWon := (&shopper{client: c.client, buyer: e.buyer}).buy(ctx) != 0
		if hasWon != (place < drawUnits) {
			return fmt.Errorf("in draw %d of %d units, number %d has won: %t", id, drawUnits, place+1, hasWon)
		}
	}
	c.answerLog.locked(func() { c.answerLog.checkedEntries += len(entrants) })
	// Ending the sale also ends any offer to a latecomer, which would keep its units from coming to rest.
	return c.endSale(ctx, id)
}

func (c *crowd) enterAndAwaitResult(ctx context.Context, e *entrant, closes time.Time) {
	path := fmt.Sprintf(" /voucher/seckill/%d/waiting", e.sale)
	who := &shopper{client: c.client, buyer: e.buyer}
	c.logIn(ctx, e.user)
	// Someone who comes after the draw is turned away or put at the end of the line, without a ticket.
	entered := c.askUntilFinal(ctx, e.user, "POST"+path, nil)
	if who.expect(ctx, entered, 0, fault.Ended, fault.WrongState, fault.SoldOut) {
		_ = json.Unmarshal(entered.Data, &e.Place)
		e.acknowledged = e.Place.Ticket
	}
	for loop.Sleep(ctx, max(pollPause, time.Until(closes))) {
		e.Place.Ticket = ""
		told := c.askUntilFinal(ctx, e.user, "GET"+path, nil)
		if !who.expect(ctx, told, 0) || json.Unmarshal(told.Data, &e.Place) != nil || e.Place.State != "entered" {
			return
		}
	}
}

// checkDrawnOrder works the order out by the published recipe, with no code of the product's, and returns those who have
// a ticket in that order.
func (c *crowd) checkDrawnOrder(ctx context.Context, id ident.Voucher, entrants []entrant) ([]entrant, error) {
	var facts struct{ Commitment, Seed, Beacon, ListHash string }
	for facts.Seed == "" && loop.Sleep(ctx, retryPause) {
		told, err := c.requireSuccess(ctx, c.staff, fmt.Sprintf("GET /voucher/seckill/%d/draw", id), nil)
		if err := cmp.Or(err, json.Unmarshal(told.Data, &facts)); err != nil {
			return nil, err
		}
	}
	var lines []string
	for _, e := range entrants {
		if e.acknowledged != "" && e.acknowledged != e.Place.Ticket {
			return nil, fmt.Errorf("draw %d acknowledged the ticket %s, and now has %q", id, e.acknowledged, e.Place.Ticket)
		}
		if e.Place.Ticket != "" {
			lines = append(lines, e.Place.Ticket+"\n")
		}
	}
	slices.Sort(lines)
	if hashOf(facts.Seed) != facts.Commitment || hashOf(strings.Join(lines, "")) != facts.ListHash {
		return nil, fmt.Errorf("draw %d was not made from its seed and the tickets that its entrants hold", id)
	}
	entrants = slices.DeleteFunc(entrants, func(e entrant) bool { return e.Place.Ticket == "" })
	keyOf := func(e entrant) string {
		return hashOf(strings.Join([]string{facts.Seed, facts.Beacon, facts.ListHash, e.Place.Ticket}, ":"))
	}
	slices.SortFunc(entrants, func(a, b entrant) int { return strings.Compare(keyOf(a), keyOf(b)) })
	for i, e := range entrants {
		if e.Place.DrawnPlace != i+1 {
			return nil, fmt.Errorf("number %d of draw %d was told that they are number %d", i+1, id, e.Place.DrawnPlace)
		}
	}
	return entrants, nil
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
