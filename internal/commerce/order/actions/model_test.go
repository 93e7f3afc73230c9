package actions_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/waitlist"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// model is one sale as simply as it can be told. Each operation is done to it and to the product, and must agree.
type model struct {
	counter
	t                *testing.T
	voucher          ident.Voucher
	buyers           []apptest.Person
	left             int
	paused           bool
	waiting, offered []apptest.Person
	orders           []*modelOrder
}

type modelOrder struct {
	id     ident.Order
	buyer  apptest.Person
	state  inventory.OrderState
	code   string
	online bool
}

func TestRandomOperationsAgreeWithAModel(t *testing.T) {
	for name, value := range map[string]string{
		"rapid.seed": "5", "rapid.checks": "12", "rapid.steps": "60", "rapid.nofailfile": "true",
	} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			apptest.Must(t, flag.Set(name, value))
		}
	}
	c := newCounter(t)
	c.StartWorker()
	rapid.Check(t, func(r *rapid.T) {
		m := &model{counter: c, t: t, buyers: c.Buyers(5), left: rapid.IntRange(1, 3).Draw(r, "stock")}
		m.voucher = c.sale(m.left, apptest.Fields{"payWithinSeconds": 3600, "offerSeconds": 3600})
		r.Repeat(map[string]func(*rapid.T){
			"buy": m.buy, "buy too": m.buy, "restock": m.restock, "pause": m.pause, "join": m.join, "leave": m.leave,
			"pay": m.onOrder(m.pay), "mark paid": m.onOrder(m.markPaid),
			"cancel": m.onOrder(m.cancel), "expire": m.onOrder(m.expire),
			"refund": m.onOrder(m.refund), "redeem": m.onOrder(m.redeem), "undo": m.onOrder(m.undo),
		})
		c.AwaitStored()
		for _, o := range m.orders {
			if got := c.api.Order(o.buyer, o.id).State; got != o.state {
				r.Fatalf("order %d is %s, want %s", o.id, got, o.state)
			}
		}
		if v := c.Audit(m.voucher); v.Left != int64(m.left) || v.Offered != int64(len(m.offered)) {
			r.Fatalf("the audit counts %+v, want %d left and %d offered", v, m.left, len(m.offered))
		}
	})
}

// expect compares an answer with a refusal's code, or with "" for success, and reports success.
func expect(r *rapid.T, answer apptest.Answer, want fault.Code) bool {
	r.Helper()
	if answer.Code != want || answer.Success != (want == "") {
		r.Fatalf("got %s, want the code %q", answer.Body, want)
	}
	return answer.Success
}

func (m *model) holds(buyer apptest.Person) bool {
	return slices.ContainsFunc(m.orders, func(o *modelOrder) bool {
		return o.buyer == buyer && o.state != inventory.Cancelled && o.state != inventory.Refunded
	})
}

func (m *model) giveBack() {
	if len(m.waiting) == 0 {
		m.left++
		return
	}
	m.offered, m.waiting = append(m.offered, m.waiting[0]), m.waiting[1:]
}

func remove(list *[]apptest.Person, who apptest.Person) (found bool) {
	found = slices.Contains(*list, who)
	*list = slices.DeleteFunc(*list, func(p apptest.Person) bool { return p == who })
	return found
}

func (m *model) anyBuyer(r *rapid.T) apptest.Person {
	return m.buyers[rapid.IntRange(0, len(m.buyers)-1).Draw(r, "buyer")]
}

func (m *model) buy(r *rapid.T) {
	buyer := m.anyBuyer(r)
	var want fault.Code
	switch {
	case m.holds(buyer):
		want = fault.AlreadyBought
	case m.paused:
		want = fault.Paused
	case remove(&m.offered, buyer):
	case m.left == 0:
		want = fault.SoldOut
	default:
		m.left--
	}
	if answer := m.api.BuyPatiently(buyer, m.voucher); expect(r, answer, want) {
		m.orders = append(m.orders, &modelOrder{id: answer.OrderID(), buyer: buyer, state: inventory.Unpaid})
	}
}

func (m *model) edit(change apptest.Fields) apptest.Answer {
	return m.api.Call(m.merchant, fmt.Sprint("PUT /voucher/seckill/", m.voucher), change)
}

func (m *model) restock(r *rapid.T) {
	if m.left > 0 {
		expect(r, m.edit(apptest.Fields{"addStock": -1}), "")
		m.left--
		return
	}
	expect(r, m.edit(apptest.Fields{"addStock": 1}), "")
	m.giveBack()
}

func (m *model) pause(r *rapid.T) {
	m.paused = rapid.IntRange(0, 3).Draw(r, "pause") == 3
	expect(r, m.edit(apptest.Fields{"paused": m.paused}), "")
}

func (m *model) waitingList(method string, buyer apptest.Person) apptest.Answer {
	return m.api.Call(buyer, fmt.Sprintf("%s /voucher/seckill/%d/waiting", method, m.voucher), nil)
}

func (m *model) join(r *rapid.T) {
	buyer := m.anyBuyer(r)
	var want fault.Code
	switch {
	case m.holds(buyer):
		want = fault.AlreadyBought
	case slices.Contains(m.waiting, buyer) || slices.Contains(m.offered, buyer):
	case m.left > 0:
		want = fault.WrongState
	default:
		m.waiting = append(m.waiting, buyer)
	}
	if answer := m.waitingList("POST", buyer); expect(r, answer, want) {
		if got := apptest.Data[waitlist.Place](answer); got.Place != int64(slices.Index(m.waiting, buyer)+1) {
			r.Fatalf("%+v on the list %v", got, m.waiting)
		}
	}
}

func (m *model) leave(r *rapid.T) {
	buyer := m.anyBuyer(r)
	expect(r, m.waitingList("DELETE", buyer), "")
	remove(&m.waiting, buyer)
	if remove(&m.offered, buyer) {
		m.giveBack()
	}
}

// onOrder picks one of the latest orders, in whatever state, so that forbidden changes are tried too.
func (m *model) onOrder(do func(*rapid.T, *modelOrder)) func(*rapid.T) {
	return func(r *rapid.T) {
		if len(m.orders) == 0 {
			m.buy(r)
			return
		}
		do(r, m.orders[len(m.orders)-1-rapid.IntRange(0, min(3, len(m.orders)-1)).Draw(r, "order")])
	}
}

// move expects an answer to succeed exactly if the order is in the state from.
func (m *model) move(r *rapid.T, o *modelOrder, from, to inventory.OrderState, answer apptest.Answer) bool {
	if o.state != from {
		expect(r, answer, fault.WrongState)
		if string(answer.Data) != `"`+o.state.String()+`"` {
			r.Fatalf("%s does not name the state %s", answer.Body, o.state)
		}
		return false
	}
	o.state = to
	return expect(r, answer, "")
}

func (m *model) pay(r *rapid.T, o *modelOrder) {
	if m.move(r, o, inventory.Unpaid, inventory.Paid, m.api.AsBuyer(o.buyer, "pay", o.id)) {
		o.code, o.online = m.api.PayDemo(o.buyer, o.id).RedeemCode, true
	}
}

func (m *model) markPaid(r *rapid.T, o *modelOrder) {
	if m.move(r, o, inventory.Unpaid, inventory.Paid, m.api.AsStaff(m.merchant, "mark-paid", o.id)) {
		o.code = m.api.Order(o.buyer, o.id).RedeemCode
	}
}

func (m *model) cancel(r *rapid.T, o *modelOrder) {
	if m.move(r, o, inventory.Unpaid, inventory.Cancelled, m.api.AsBuyer(o.buyer, "cancel", o.id)) {
		m.awaitReturn(o)
	}
}

func (m *model) expire(_ *rapid.T, o *modelOrder) {
	m.AwaitStored()
	m.Lapse(o.id)
	if o.state == inventory.Unpaid {
		o.state = inventory.Cancelled
		m.awaitReturn(o)
	}
}

func (m *model) refund(r *rapid.T, o *modelOrder) {
	if m.move(r, o, inventory.Paid, inventory.Refunded, m.api.AsBuyer(o.buyer, "refund", o.id)) {
		if !o.online {
			expect(r, m.api.AsStaff(m.merchant, "refund", o.id), "")
		}
		m.awaitReturn(o)
	}
}

func (m *model) awaitReturn(o *modelOrder) {
	m.api.AwaitState(o.buyer, o.id, o.state)
	testkit.Eventually(m.t, "the unit is back", func() bool {
		return m.Number(`SELECT COUNT(*) FROM tb_unit_return`) == 0
	})
	m.giveBack()
}

func (m *model) redeem(r *rapid.T, o *modelOrder) {
	if o.code != "" {
		m.move(r, o, inventory.Paid, inventory.Redeemed, m.api.Redeem(m.merchant, o.code))
	}
}

func (m *model) undo(r *rapid.T, o *modelOrder) {
	m.move(r, o, inventory.Redeemed, inventory.Paid, m.api.AsStaff(m.merchant, "undo-redeem", o.id))
}
