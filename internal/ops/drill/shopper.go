package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"snapup/internal/dev/standin"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
)

const (
	waitingPolls = 8
	pollPause    = 400 * time.Millisecond
)

// shopper plays one buyer in one sale.
type shopper struct {
	*client
	buyer
	// staff is who takes payments at the counter.
	staff     ident.User
	providers []*standin.Server
	random    *rand.Rand
}

func (v *shopper) oneIn(n int) bool { return v.random.IntN(n) == 0 }

// buyAndLeave buys a unit and usually stops there. A few buyers look at their order, cancel it, or buy again a little
// later, when the sale may have sold out or been rebuilt.
func (v *shopper) buyAndLeave(ctx context.Context) {
	orderID := v.buy(ctx)
	switch {
	case orderID == 0:
	case v.oneIn(40):
		v.hesitate(ctx)
		v.buy(ctx)
	case v.oneIn(200):
		v.expect(ctx, v.askUntilFinal(ctx, v.user, fmt.Sprintf("GET /voucher-order/%d", orderID), nil), orderID)
	case v.oneIn(500):
		v.cancelAndBuy(ctx, orderID)
	}
}

// buyAndFollowUp takes an order through its life. The buyer may join the waiting list for a unit, and then pays,
// cancels or lets the order lapse.
func (v *shopper) buyAndFollowUp(ctx context.Context) {
	orderID := v.buy(ctx)
	if orderID == 0 && v.oneIn(4) {
		orderID = v.waitForUnit(ctx)
	}
	if orderID != 0 && v.oneIn(3) {
		orderID = v.cancelAndBuy(ctx, orderID)
	}
	if orderID != 0 && !v.oneIn(3) {
		v.hesitate(ctx)
		v.pay(ctx, orderID)
		v.buy(ctx)
	}
}

func (v *shopper) hesitate(ctx context.Context) {
	loop.Sleep(ctx, time.Duration(v.random.IntN(2000))*time.Millisecond)
}

// buy repeats a purchase until the answer is final. It returns the buyer's order, or 0 if they got none. Any refusal
// but sold_out is a problem, unless it is among the allowed ones.
func (v *shopper) buy(ctx context.Context, allowed ...fault.Code) ident.Order {
	route := fmt.Sprintf("POST /voucher-order/seckill/%d", v.sale)
	if v.unit != 0 {
		route += fmt.Sprint("?unit=", v.unit)
	}
	r := v.repeat(ctx, func(api int) reply {
		r := v.ask(ctx, api, v.user, route, nil)
		switch r.Code {
		case unanswered:
			v.answerLog.write(v.buyer, noAnswer, 0)
		case fault.OutcomeUnknown:
			v.answerLog.write(v.buyer, outcomeUnknown, 0)
		}
		return r
	})
	switch {
	case r.Success:
		v.answerLog.locked(func() { v.answerLog.won++ })
		fallthrough
	case r.Code == fault.AlreadyBought:
		orderID := ident.Order(r.number())
		v.answerLog.write(v.buyer, ordered, orderID)
		return orderID
	case r.Code == fault.SoldOut:
		v.answerLog.write(v.buyer, soldOut, 0)
	default:
		v.expect(ctx, r, 0, allowed...)
	}
	return 0
}

func (v *shopper) cancelAndBuy(ctx context.Context, orderID ident.Order) ident.Order {
	v.cancel(ctx, orderID)
	return v.buy(ctx)
}

func (v *shopper) cancel(ctx context.Context, orderID ident.Order) {
	v.answerLog.write(v.buyer, askedToEnd, orderID)
	r := v.askUntilFinal(ctx, v.user, fmt.Sprintf("POST /voucher-order/%d/cancel", orderID), nil)
	if v.expect(ctx, r, orderID, fault.WrongState) {
		v.answerLog.write(v.buyer, cancelled, orderID)
	}
}

// pay has staff take the money at the counter. The order may have lapsed by then.
func (v *shopper) pay(ctx context.Context, orderID ident.Order) {
	r := v.askUntilFinal(ctx, v.staff, fmt.Sprintf("POST /admin/orders/%d/mark-paid", orderID), map[string]any{})
	if v.expect(ctx, r, orderID, fault.WrongState) {
		v.answerLog.write(v.buyer, paid, orderID)
	}
}

func (v *shopper) waitForUnit(ctx context.Context) ident.Order {
	path := fmt.Sprintf(" /voucher/seckill/%d/waiting", v.sale)
	r := v.askUntilFinal(ctx, v.user, "POST"+path, nil)
	for polls := 0; v.expect(ctx, r, 0, fault.WrongState, fault.AlreadyBought); polls++ {
		var place struct{ State string }
		_ = json.Unmarshal(r.Data, &place)
		if place.State != "waiting" {
			break
		}
		if polls == waitingPolls {
			v.expect(ctx, v.askUntilFinal(ctx, v.user, "DELETE"+path, nil), 0)
			return 0
		}
		loop.Sleep(ctx, pollPause)
		r = v.askUntilFinal(ctx, v.user, "GET"+path, nil)
	}
	if v.oneIn(4) {
		// Some buyers ignore their offer, so that it lapses.
		return 0
	}
	return v.buy(ctx)
}

// expect reports whether a request succeeded. It records a problem if the request was refused with a code that is not
// among the allowed ones.
func (v *shopper) expect(ctx context.Context, r reply, orderID ident.Order, allowed ...fault.Code) bool {
	switch {
	case r.Success || ctx.Err() != nil || slices.Contains(allowed, r.Code):
	case r.Code == fault.NotFound && orderID != 0:
		v.answerLog.write(v.buyer, denied, orderID)
	default:
		v.answerLog.reportProblem("user %d in sale %d was told %s: %s", v.user, v.sale, r.Code, r.Message)
	}
	return r.Success
}
