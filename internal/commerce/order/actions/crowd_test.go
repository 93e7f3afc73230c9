package actions_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// winners sells a unit to each of count new buyers. Their orders are queued unless a worker runs.
func (c counter) winners(saleID ident.Voucher, count int) ([]apptest.Person, []ident.Order) {
	buyers := c.Buyers(count)
	return buyers, slicex.Map(apptest.Crowd(saleID, buyers, c.api), apptest.Answer.OrderID)
}

// together makes count calls at one moment.
func together(count int, call func(i int) apptest.Answer) []apptest.Answer {
	answers := make([]apptest.Answer, count)
	var calls sync.WaitGroup
	for i := range answers {
		calls.Go(func() { answers[i] = call(i) })
	}
	calls.Wait()
	return answers
}

func (c counter) withKey(who apptest.Person, action string, id ident.Order) apptest.Answer {
	return c.api.Call(who, fmt.Sprintf("POST /voucher-order/%d/%s", id, action), nil, "Idempotency-Key", action)
}

func TestACrowdsCancellationsShareCommitsAndFailAlone(t *testing.T) {
	c := newCounter(t)
	const crowd, paid, overdue, rejected, stolen = 200, 50, 51, 52, 53
	voucher := c.sale(crowd, apptest.Fields{"payWithinSeconds": 600})
	buyers, ids := c.winners(voucher, crowd)
	c.api.PayDemo(buyers[paid], ids[paid])
	c.api.DemoCheckout(buyers[overdue], ids[overdue])
	c.Lapse(ids[overdue])
	c.AwaitCheckoutsClosed(ids[overdue])
	c.Exec(fmt.Sprintf(`CREATE TRIGGER rejects BEFORE UPDATE ON tb_voucher_order FOR EACH ROW
		IF NEW.id = %d THEN SIGNAL SQLSTATE '45000'; END IF`, ids[rejected]))
	buyers[stolen] = c.buyer

	answers := together(crowd, func(i int) apptest.Answer { return c.withKey(buyers[i], "cancel", ids[i]) })

	refusals := map[int]fault.Code{
		paid: fault.WrongState, overdue: fault.WrongState, rejected: fault.Internal, stolen: fault.NotFound,
	}
	for i, answer := range answers {
		if code, isRefused := refusals[i]; isRefused {
			answer.Refused(code)
			continue
		}
		testkit.Equal(t, "the order in the answer", wantState(t, answer, inventory.Cancelled).ID, ids[i])
	}
	c.wantEvents(t, ids[overdue], "expired:system")
	testkit.Equal(t, "cancellations by the owner", c.Number(`SELECT COUNT(*) FROM tb_order_event e
		JOIN tb_voucher_order o ON o.id = e.order_id AND o.user_id = e.actor_id WHERE event = 'cancelled'`), crowd-4)
	// The events that one statement writes have the same time.
	statements := c.Number(`SELECT COUNT(DISTINCT event_time) FROM tb_order_event WHERE event = 'cancelled'`)
	if statements >= crowd-4 {
		t.Errorf("%d cancellations took %d statements", crowd-4, statements)
	}
	c.StartWorker()
	c.AwaitStored()
	c.drainOutbox(t)
	testkit.Equal(t, "units left", c.Audit(voucher).Left, crowd-3)
}

func TestEachBuyerOfACrowdGetsTheCheckoutOfTheirOwnOrder(t *testing.T) {
	c := newCounter(t)
	buyers, ids := c.winners(c.sale(60), 60)
	first := together(len(ids), func(i int) apptest.Answer { return c.withKey(buyers[i], "pay", ids[i]) })
	again := together(len(ids), func(i int) apptest.Answer { return c.api.AsBuyer(buyers[i], "pay", ids[i]) })
	for i, id := range ids {
		url := apptest.Data[payment.Started](first[i]).URL
		testkit.Equal(t, "the second address", apptest.Data[payment.Started](again[i]).URL, url)
		testkit.Equal(t, "the order", c.Number(`SELECT order_id FROM tb_payment WHERE url = ?`, url), int64(id))
	}
}

func TestWorkThatFailsLeavesNoneOfItsWrites(t *testing.T) {
	c := newCounter(t)
	id := c.buyOrdinary(c.ordinary(500)).OK().OrderID()
	refusal := errors.New("refused after writing")
	err := order.NewChanger(c.DB, nil, nil).Do(t.Context(), order.Change{
		OrderID: id, MayEnd: true,
		Work: func(_ context.Context, o *order.Locked) error {
			o.Write(`INSERT INTO tb_order_hold (order_id) VALUES (?)`, id)
			return errors.Join(o.Apply(order.Step{Event: order.EventCancelled, By: order.Buyer}), refusal)
		},
	})
	testkit.Equal(t, "whether it was refused", errors.Is(err, refusal), true)
	testkit.Equal(t, "rows written", c.Number(`SELECT COUNT(*) FROM tb_order_hold`), 0)
	testkit.Equal(t, "the state", c.api.Order(c.buyer, id).State, inventory.Unpaid)
	c.wantEvents(t, id)
}

func TestEachReaderOfACrowdSeesExactlyTheirOwnOrders(t *testing.T) {
	c := newCounter(t)
	random := rand.New(rand.NewPCG(12, 0))
	sales, buyers := []ident.Voucher{c.sale(100), c.sale(100)}, c.Buyers(40)
	type reader struct {
		apptest.Person
		voucher ident.Voucher
		// stored and queued are newest first.
		stored, queued []ident.Order
	}
	var readers []reader
	var lastID ident.Order
	for _, voucher := range sales {
		for _, buyer := range buyers {
			r := reader{Person: buyer, voucher: voucher}
			for range []int{0, 0, 1, 3, 19, 20, 21}[random.IntN(7)] {
				lastID++
				c.Exec(`INSERT INTO tb_voucher_order (id, user_id, voucher_id, status, live, create_time)
					VALUES (?, ?, ?, ?, NULL, '2022-01-01')`,
					lastID, buyer.ID, voucher, uint8(inventory.Cancelled))
				r.stored = slices.Insert(r.stored, 0, lastID)
			}
			if random.IntN(2) == 0 {
				r.queued = []ident.Order{c.api.Win(buyer, voucher)}
			}
			readers = append(readers, r)
		}
	}

	lists := together(len(readers), func(i int) apptest.Answer {
		return c.api.Call(readers[i].Person, fmt.Sprint("GET /voucher-order/of/me?voucherId=", readers[i].voucher), nil)
	})
	type question struct {
		who   apptest.Person
		id    ident.Order
		isOwn bool
	}
	var questions []question
	for i, r := range readers {
		want := slices.Concat(r.queued, r.stored[:min(len(r.stored), 20)])
		got := slicex.Map(apptest.Data[[]order.Order](lists[i]), func(o order.Order) ident.Order { return o.ID })
		if !slices.Equal(got, want) {
			t.Errorf("buyer %d in sale %d got %v, want %v", r.ID, r.voucher, got, want)
		}
		if len(want) > 0 {
			questions = append(questions, question{r.Person, want[0], true}, question{c.buyer, want[0], false})
		}
	}
	answers := together(len(questions), func(i int) apptest.Answer {
		return c.api.Call(questions[i].who, fmt.Sprint("GET /voucher-order/", questions[i].id), nil)
	})
	for i, q := range questions {
		if q.isOwn {
			testkit.Equal(t, "the order", apptest.Data[order.Order](answers[i]).ID, q.id)
		} else {
			answers[i].Refused(fault.NotFound)
		}
	}

	// Over HTTP, chance decides who shares a batch. This one has everybody, and so overruns its limit on rows.
	everybody := slicex.Map(readers, func(r reader) inventory.BuyerInSale {
		return inventory.BuyerInSale{VoucherID: r.voucher, UserID: r.ID}
	})
	stored, skipped, err := order.OfBuyersInSales(t.Context(), c.DB, everybody, 20)
	apptest.Must(t, err)
	for i, r := range readers {
		testkit.Equal(t, "whether the buyer is skipped", skipped[everybody[i]], len(r.stored) >= 20)
		got := slicex.Map(stored[everybody[i]], func(o order.Record) ident.Order { return o.ID })
		if !skipped[everybody[i]] && !slices.Equal(got, r.stored) {
			t.Errorf("buyer %d in sale %d has %v, want %v", r.ID, r.voucher, got, r.stored)
		}
	}
}
