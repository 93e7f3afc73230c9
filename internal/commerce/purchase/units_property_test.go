package purchase_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"snapup/internal/ops/audit"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// collector is a buyer who remembers what they have been told.
type collector struct {
	apptest.Person
	t      *testing.T
	random *rand.Rand
	// held has the order of each unit.
	held  map[int]ident.Order
	ended map[ident.Order]bool
}

// buy asks for a unit on every API at once, as someone does who keeps pressing the button.
func (c *collector) buy(apis []*apptest.API, id ident.Voucher, unit, limit int) {
	answers := make([]apptest.Answer, len(apis))
	var clicks sync.WaitGroup
	for i, api := range apis {
		clicks.Go(func() { answers[i] = api.BuyUnit(c.Person, id, unit) })
	}
	clicks.Wait()
	heldBefore := c.held[unit]
	for _, answer := range answers {
		named := answer.OrderID()
		var isRight bool
		switch {
		case unit > limit:
			isRight = answer.Code == fault.Invalid
		case heldBefore != 0:
			isRight = answer.Code == fault.AlreadyBought && named == heldBefore
		case named == 0:
			isRight = answer.Code == fault.SoldOut
		case c.ended[named]: // Its unit is still on the way back.
			isRight = answer.Code == fault.AlreadyBought
		default:
			isRight = c.held[unit] == 0 || c.held[unit] == named
			c.held[unit] = named
		}
		if !isRight {
			c.t.Errorf("user %d, who holds %v, asked for unit %d and got %s", c.ID, c.held, unit, answer.Body)
		}
	}
}

func (c *collector) cancel(api *apptest.API, unit int) {
	id := c.held[unit]
	// While Redis is being rebuilt, an order cannot always be looked up.
	testkit.Eventually(c.t, "the order is cancelled", func() bool {
		code := api.AsBuyer(c.Person, "cancel", id).Code
		return code != fault.Busy && code != fault.OutcomeUnknown
	})
	c.ended[id] = true
	delete(c.held, unit)
}

func (c *collector) act(apis []*apptest.API, id ident.Voucher, limit int) {
	const steps = 6
	for range steps {
		unit, wouldCancel := 1+c.random.IntN(limit+1), c.random.IntN(2) == 0
		if wouldCancel && c.held[unit] != 0 {
			c.cancel(apis[unit%len(apis)], unit)
		} else {
			c.buy(apis, id, unit, limit)
		}
	}
}

func TestNobodyHoldsMoreThanTheLimitAndTheUnitsAddUp(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	apis, people := []*apptest.API{stack.StartAPI(), stack.StartAPI()}, stack.Buyers(8)
	for seed, terms := range []struct{ limit, stock int }{{2, 100}, {3, 10}, {10, 30}} {
		id := stack.Sale(apis[0], terms.stock, limitOf(terms.limit))
		var collectors []*collector
		for i, person := range people {
			collectors = append(collectors, &collector{
				Person: person, t: t, random: rand.New(rand.NewPCG(uint64(seed), uint64(i))),
				held: map[int]ident.Order{}, ended: map[ident.Order]bool{},
			})
		}
		round := func() {
			var crowd sync.WaitGroup
			for _, c := range collectors {
				crowd.Go(func() { c.act(apis, id, terms.limit) })
			}
			crowd.Wait()
		}

		// No worker runs yet, so the wipe leaves most orders in the APIs' memory alone.
		round()
		apptest.Must(t, stack.Redis.FlushAll(t.Context()).Err())
		stack.LogIn(people...)
		round()
		stopWorker := stack.StartWorker()
		round()
		stack.AwaitStored()
		stopWorker()

		checkHoldings(t, stack, id, collectors, terms.stock)
	}
}

// checkHoldings fails unless both stores have exactly the orders that the buyers believe they hold.
func checkHoldings(t *testing.T, stack *apptest.Stack, id ident.Voucher, collectors []*collector, stock int) {
	t.Helper()
	var told []ident.Order
	for _, c := range collectors {
		told = slices.AppendSeq(told, maps.Values(c.held))
		for unit, orderID := range c.held {
			testkit.Equal(t, fmt.Sprint("the unit of order ", orderID),
				stack.Number(`SELECT live FROM tb_voucher_order WHERE id = ?`, orderID), int64(unit))
		}
	}
	slices.Sort(told)
	testkit.Equal(t, "live orders", stack.LiveOrders(id), told)
	var report audit.SaleReport
	testkit.Eventually(t, "the returned units are on sale", func() bool {
		report = stack.Audit(id)
		return report.Returning == 0
	})
	testkit.Equal(t, "units left", report.Left, int64(stock-len(told)))
	testkit.Equal(t, "refused orders", stack.Number(`SELECT COUNT(*) FROM tb_voucher_order WHERE status = 7`), 0)
}
