package drill

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/dev/standin"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
)

const (
	// onlinePayWithin is the time to pay in the sales whose buyers pay online.
	onlinePayWithin = 3 * time.Second
	// surelyInTime is how long after a purchase began its deadline is certain not to have passed. An order's time is
	// kept in whole seconds.
	surelyInTime = onlinePayWithin - time.Second
)

// onlineOrder is a buyer's order that they mean to pay for at a provider.
type onlineOrder struct {
	*shopper
	id ident.Order
	// began is when the buyer first asked to buy.
	began time.Time
	// askedAgain is set if a checkout did not open at the first request. The order may then have gained five minutes.
	askedAgain bool
}

// checkout is where a buyer has been sent to pay. The zero value stands for one that was refused.
type checkout struct {
	provider *standin.Server
	target   string
}

// buyAndPayOnline takes an order through a provider's checkout. The buyer may pay at once, twice, around the deadline,
// just after cancelling, or not at all. Many then use their voucher or ask for a refund.
func (v *shopper) buyAndPayOnline(ctx context.Context) {
	o := &onlineOrder{shopper: v, began: time.Now()}
	if o.id = v.buy(ctx); o.id == 0 {
		return
	}
	if v.unit == secondUnit && v.oneIn(4) {
		greedy := *v
		greedy.unit++
		greedy.buy(ctx, fault.Invalid)
	}
	first := o.openCheckout(ctx)
	switch v.random.IntN(10) {
	case 0:
	case 1:
		v.cancel(ctx, o.id)
		o.payAt(first)
		return
	case 2, 3:
		loop.Sleep(ctx, onlinePayWithin-time.Since(o.began)+time.Duration(v.random.IntN(1000)-500)*time.Millisecond)
		o.payInTimeIfEarly(first)
	case 4, 5:
		second := o.openCheckout(ctx)
		o.payInTimeIfEarly(first)
		o.payAt(second)
	default:
		o.payInTimeIfEarly(first)
	}
	// Some buyers never come back from the checkout, so that only a notification or the deadline can tell of their money.
	if o.askedAgain || !v.oneIn(4) {
		o.comeBack(ctx)
	}
}

// openCheckout picks a provider, and sometimes makes one of its next calls fail, whoever makes it.
func (o *onlineOrder) openCheckout(ctx context.Context) checkout {
	provider := o.providers[o.random.IntN(len(o.providers))]
	if o.oneIn(6) {
		provider.Fail(standin.AnyCall, []standin.Fault{standin.FailBefore, standin.FailAfter}[o.random.IntN(2)], 1)
	}
	methods := methodsOf[provider.Name]
	body := map[string]any{"method": methods[o.random.IntN(len(methods))]}
	r := o.repeat(ctx, func(api int) reply {
		r := o.ask(ctx, api, o.user, fmt.Sprintf("POST /voucher-order/%d/pay", o.id), body)
		o.askedAgain = o.askedAgain || !r.final()
		return r
	})
	if !o.expect(ctx, r, o.id, fault.WrongState) {
		return checkout{}
	}
	var started struct{ URL, QRCode string }
	_ = json.Unmarshal(r.Data, &started)
	return checkout{provider, cmp.Or(started.URL, started.QRCode)}
}

// payAt reports whether the provider took the buyer's money.
func (o *onlineOrder) payAt(c checkout) bool {
	if c.provider == nil {
		return false
	}
	err := c.provider.Pay(c.target)
	switch {
	case err == nil:
		o.answerLog.noteCharge(o.id, c)
	case !errors.Is(err, standin.ErrNotPayable):
		o.answerLog.reportProblem("order %d cannot be paid at %s: %v", o.id, c.provider.Name, err)
	}
	return err == nil
}

// payInTimeIfEarly pays. A buyer who does so well before the deadline must get their voucher, whatever fails.
func (o *onlineOrder) payInTimeIfEarly(c checkout) {
	if o.payAt(c) && time.Since(o.began) < surelyInTime {
		o.answerLog.write(o.buyer, paid, o.id)
	}
}

// comeBack is the buyer returning from the checkout to their order.
func (o *onlineOrder) comeBack(ctx context.Context) {
	r := o.askUntilFinal(ctx, o.user, fmt.Sprintf("POST /voucher-order/%d/check-payment", o.id), nil)
	if !o.expect(ctx, r, o.id) {
		return
	}
	var shown struct {
		State      inventory.OrderState
		RedeemCode string
	}
	_ = json.Unmarshal(r.Data, &shown)
	if shown.State == inventory.Unpaid && o.askedAgain {
		o.cancel(ctx, o.id) // The drill would otherwise have to wait for the later deadline.
	}
	if shown.State != inventory.Paid {
		return
	}
	o.answerLog.write(o.buyer, paid, o.id)
	// One buyer in four does both at the same moment.
	var acting sync.WaitGroup
	if o.oneIn(2) {
		acting.Go(func() { o.refund(ctx) })
	}
	if o.oneIn(2) {
		acting.Go(func() { o.redeem(ctx, shown.RedeemCode) })
	}
	acting.Wait()
}

func (o *onlineOrder) refund(ctx context.Context) {
	o.answerLog.write(o.buyer, askedToEnd, o.id)
	r := o.askUntilFinal(ctx, o.user, fmt.Sprintf("POST /voucher-order/%d/refund", o.id), nil)
	if o.expect(ctx, r, o.id, fault.WrongState) {
		o.answerLog.write(o.buyer, refundBegun, o.id)
	}
}

func (o *onlineOrder) redeem(ctx context.Context, code string) {
	r := o.askUntilFinal(ctx, o.staff, "POST /admin/redeem", map[string]any{"code": code})
	if o.expect(ctx, r, o.id, fault.WrongState) {
		o.answerLog.write(o.buyer, redeemed, o.id)
	}
}
