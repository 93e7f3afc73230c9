package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/loop"
)

const (
	waitingPolls = 8
	pollPause    = 400 * time.Millisecond
)

// visit is one buyer's dealings with one sale.
type visit struct {
	*crowd
	buyer
	random *rand.Rand
}

func (v *visit) oneIn(n int) bool { return v.random.IntN(n) == 0 }

// rush buys and leaves. A few ask again a little later, by when the sale may be sold out or rebuilt.
func (v *visit) rush(ctx context.Context) {
	orderID := v.buy(ctx)
	switch {
	case orderID == 0:
	case v.oneIn(40):
		v.dawdle(ctx)
		v.buy(ctx)
	case v.oneIn(200):
		v.expect(ctx, v.insist(ctx, v.user, fmt.Sprintf("GET /voucher-order/%d", orderID), nil), orderID)
	case v.oneIn(500):
		v.cancelAndBuy(ctx, orderID)
	}
}

// linger goes through an order's life: it waits for a unit if need be, then pays, cancels or lets the order lapse.
func (v *visit) linger(ctx context.Context) {
	orderID := v.buy(ctx)
	if orderID == 0 && v.oneIn(4) {
		orderID = v.waitForUnit(ctx)
	}
	if orderID != 0 && v.oneIn(3) {
		orderID = v.cancelAndBuy(ctx, orderID)
	}
	if orderID != 0 && !v.oneIn(3) {
		v.dawdle(ctx)
		v.pay(ctx, orderID)
		v.buy(ctx)
	}
}

func (v *visit) dawdle(ctx context.Context) {
	loop.Sleep(ctx, time.Duration(v.random.IntN(2000))*time.Millisecond)
}

// buy asks until it is named an order, or with 0 is told that there is none to be had.
func (v *visit) buy(ctx context.Context) int64 {
	route := fmt.Sprintf("POST /voucher-order/seckill/%d", v.sale)
	r := v.repeat(ctx, func(api int) reply {
		r := v.ask(ctx, api, v.user, route, nil)
		if r.Code == unanswered {
			v.journal.write(v.buyer, silence, 0)
		}
		return r
	})
	switch {
	case r.Success:
		v.journal.locked(func() { v.journal.won++ })
		fallthrough
	case r.Code == fault.AlreadyBought:
		v.journal.write(v.buyer, ordered, r.number())
		return r.number()
	case r.Code == fault.SoldOut:
		v.journal.write(v.buyer, soldOut, 0)
	default:
		v.expect(ctx, r, 0)
	}
	return 0
}

func (v *visit) cancelAndBuy(ctx context.Context, orderID int64) int64 {
	v.journal.write(v.buyer, askedToCancel, orderID)
	r := v.insist(ctx, v.user, fmt.Sprintf("POST /voucher-order/%d/cancel", orderID), nil)
	if v.expect(ctx, r, orderID, fault.WrongState) {
		v.journal.write(v.buyer, cancelled, orderID)
	}
	return v.buy(ctx)
}

// pay has staff take the money at the counter. The order may have lapsed by then.
func (v *visit) pay(ctx context.Context, orderID int64) {
	r := v.insist(ctx, v.staff, fmt.Sprintf("POST /admin/orders/%d/mark-paid", orderID), map[string]any{})
	if v.expect(ctx, r, orderID, fault.WrongState) {
		v.journal.write(v.buyer, paid, orderID)
	}
}

func (v *visit) waitForUnit(ctx context.Context) int64 {
	path := fmt.Sprintf(" /voucher/seckill/%d/waiting", v.sale)
	r := v.insist(ctx, v.user, "POST"+path, nil)
	for polls := 0; v.expect(ctx, r, 0, fault.WrongState, fault.AlreadyBought); polls++ {
		var place struct{ State string }
		if _ = json.Unmarshal(r.Data, &place); place.State != "waiting" {
			break
		}
		if polls == waitingPolls {
			v.expect(ctx, v.insist(ctx, v.user, "DELETE"+path, nil), 0)
			return 0
		}
		loop.Sleep(ctx, pollPause)
		r = v.insist(ctx, v.user, "GET"+path, nil)
	}
	if v.oneIn(4) {
		return 0 // an offer lapses
	}
	return v.buy(ctx)
}

// expect reports whether a request succeeded, and notes a refusal that is not among those it may fairly get.
func (v *visit) expect(ctx context.Context, r reply, orderID int64, fair ...fault.Code) bool {
	switch {
	case r.Success || ctx.Err() != nil || slices.Contains(fair, r.Code):
	case r.Code == fault.NotFound && orderID != 0:
		v.journal.write(v.buyer, denied, orderID)
	default:
		v.journal.complain("user %d in sale %d was told %s: %s", v.user, v.sale, r.Code, r.Message)
	}
	return r.Success
}
