package actions_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// counter is a shop with a merchant, a buyer and an API that has the demo checkout. No worker runs yet.
type counter struct {
	*apptest.Stack
	api             *apptest.API
	shop            int64
	merchant, buyer apptest.Person
}

func newCounter(t *testing.T) counter {
	t.Parallel()
	stack := apptest.New(t)
	c := counter{
		Stack: stack, api: stack.StartAPI(apptest.Dev), shop: stack.Shop(), buyer: stack.Person(account.Shopper),
	}
	c.merchant = stack.Person(account.Merchant, c.shop)
	return c
}

func (c counter) sale(stock int, more ...apptest.Fields) ident.Voucher {
	return apptest.Data[ident.Voucher](
		c.api.Call(c.merchant, "POST /voucher/seckill", apptest.SaleBody(c.shop, stock, more...)))
}

func (c counter) ordinary(price int) ident.Voucher {
	return apptest.Data[ident.Voucher](c.api.Call(c.merchant, "POST /voucher",
		apptest.Fields{"shopId": c.shop, "title": "双人套餐", "payValue": price, "actualValue": 10000}))
}

func (c counter) buyOrdinary(voucherID ident.Voucher) apptest.Answer {
	return c.api.Call(c.buyer, fmt.Sprintf("POST /voucher-order/voucher/%d", voucherID), nil)
}

// wantEvents compares an order's events, each as event:actor.
func (c counter) wantEvents(t *testing.T, id ident.Order, want ...string) {
	t.Helper()
	var got []string
	apptest.Must(t, c.DB.Select(&got,
		`SELECT CONCAT(event, ':', actor) FROM tb_order_event WHERE order_id = ? ORDER BY event_time`, id))
	if !slices.Equal(got, want) {
		t.Fatalf("events %v, want %v", got, want)
	}
}

func wantState(t *testing.T, answer apptest.Answer, want inventory.OrderState) order.Order {
	t.Helper()
	got := apptest.Data[order.Order](answer)
	if got.State != want {
		t.Fatalf("the order is %s, want %s", got.State, want)
	}
	return got
}

// atOnce makes the same call many times at one moment, and counts the successes.
func atOnce(times int, call func() apptest.Answer) (succeeded int) {
	answers := together(times, func(int) apptest.Answer { return call() })
	return len(slices.DeleteFunc(answers, func(a apptest.Answer) bool { return !a.Success }))
}

func TestAnOrderIsPaidRedeemedAndRefunded(t *testing.T) {
	c := newCounter(t)
	c.StartWorker()
	voucher := c.sale(1, apptest.Fields{"payWithinSeconds": 600})
	id := c.api.Win(c.buyer, voucher)
	if unpaid := c.api.AwaitState(c.buyer, id, inventory.Unpaid); unpaid.PayBy.IsZero() || unpaid.RedeemCode != "" {
		t.Fatalf("unpaid: %+v", unpaid)
	}
	c.api.AsBuyer(c.buyer, "refund", id).Refused(fault.WrongState, "unpaid")

	checkout := c.api.DemoCheckout(c.buyer, id)
	bill := apptest.Data[payment.Bill](c.api.Call(c.buyer, "GET "+checkout, nil))
	if bill != (payment.Bill{OrderID: id, Title: "双人套餐", Amount: 8000}) {
		t.Fatalf("bill: %+v", bill)
	}
	c.api.Call(c.merchant, "POST "+checkout, nil).Refused(fault.NotFound)
	paid := c.api.PayDemo(c.buyer, id)
	if paid.State != inventory.Paid || paid.PayTime.IsZero() || !paid.PayBy.IsZero() || len(paid.RedeemCode) != 14 {
		t.Fatalf("paid: %+v", paid)
	}
	wantState(t, c.api.Call(c.buyer, "POST "+checkout, nil), inventory.Paid)
	c.api.AsBuyer(c.buyer, "pay", id).Refused(fault.WrongState, "is paid")
	c.api.AsBuyer(c.buyer, "cancel", id).Refused(fault.WrongState, "is paid")

	redeemed := wantState(t, c.api.Redeem(c.merchant, paid.RedeemCode), inventory.Redeemed)
	if redeemed.UseTime.IsZero() || redeemed.RedeemCode != "" {
		t.Fatalf("redeemed: %+v", redeemed)
	}
	c.api.AsBuyer(c.buyer, "refund", id).Refused(fault.WrongState, "redeemed")
	if undone := wantState(t, c.api.AsStaff(c.merchant, "undo-redeem", id), inventory.Paid); !undone.UseTime.IsZero() {
		t.Fatalf("undone: %+v", undone)
	}

	c.api.AsBuyer(c.buyer, "refund", id).OK()
	c.api.Redeem(c.merchant, paid.RedeemCode).Refused(fault.WrongState, "refund")
	refunded := c.api.AwaitState(c.buyer, id, inventory.Refunded)
	if refunded.RefundTime.IsZero() || refunded.RedeemCode != "" {
		t.Fatalf("refunded: %+v", refunded)
	}
	c.wantEvents(t, id, "paid:provider", "redeemed:staff",
		"redeem_undone:staff", "refund_started:buyer", "refunded:provider")
	testkit.Eventually(t, "the unit is on sale again", func() bool { return c.api.Buy(c.buyer, voucher).Success })
	c.Audit(voucher)
}

func TestAQueuedOrderIsCancelledOnceAndNeverRevived(t *testing.T) {
	c := newCounter(t)
	voucher := c.sale(1)
	id := c.api.Win(c.buyer, voucher)
	entry := c.Redis.XRange(t.Context(), inventory.FirstStream, "-", "+").Val()[0]
	c.api.AsBuyer(c.merchant, "cancel", id).Refused(fault.NotFound)

	if cancelled := atOnce(8, func() apptest.Answer { return c.api.AsBuyer(c.buyer, "cancel", id) }); cancelled != 1 {
		t.Fatalf("cancelled %d times", cancelled)
	}
	second := c.api.Buy(c.buyer, voucher).OK().OrderID()
	apptest.Must(t,
		c.Redis.XAdd(t.Context(), &redis.XAddArgs{Stream: inventory.FirstStream, Values: entry.Values}).Err())
	c.StartWorker()
	c.AwaitStored()
	c.drainOutbox(t)

	if first := c.api.Order(c.buyer, id); first.State != inventory.Cancelled || first.Reason != "buyer" {
		t.Fatalf("first: %+v", first)
	}
	c.api.AwaitState(c.buyer, second, inventory.Unpaid)
	c.api.Buy(c.merchant, voucher).Refused(fault.SoldOut)
	c.wantEvents(t, id, "cancelled:buyer")
	c.Audit(voucher)
}

func (c counter) drainOutbox(t *testing.T) {
	apptest.Must(t, inventory.NewReleaser(c.DB, inventory.NewRedisStore(c.Redis), nil).ReleaseAll(t.Context()))
}

func TestACrashBetweenTheStoresReturnsTheUnitOnce(t *testing.T) {
	c := newCounter(t)
	voucher := c.sale(1, apptest.Fields{"payWithinSeconds": 600})
	id := c.api.Win(c.buyer, voucher)
	stopWorker := c.StartWorker()
	c.AwaitStored()
	stopWorker()
	c.api.Stop()

	// This worker gets as far as the commit, and never reaches Redis.
	c.Lapse(id)
	gone := redis.NewClient(&redis.Options{Addr: c.RedisServer.Addr()})
	apptest.Must(t, gone.Close())
	ctx, stop := context.WithCancel(t.Context())
	var expiry sync.WaitGroup
	releaser := inventory.NewReleaser(c.DB, inventory.NewRedisStore(gone), nil)
	expiry.Go(func() { order.Expirer{DB: c.DB, Releaser: releaser, Log: c.Log()}.Run(ctx) })
	testkit.Eventually(t, "the order has expired", func() bool {
		return c.Number(`SELECT COUNT(*) FROM tb_unit_return`) == 1
	})
	stop()
	expiry.Wait()

	c.api = c.StartAPI()
	testkit.Eventually(t, "the unit is on sale again", func() bool { return c.api.Buy(c.buyer, voucher).Success })
	// A crash after Redis took the unit back leaves the outbox's row behind.
	c.Exec(`INSERT IGNORE INTO tb_unit_return (order_id, voucher_id, user_id) VALUES (?, ?, ?)`,
		id, voucher, c.buyer.ID)
	c.drainOutbox(t)
	c.api.Buy(c.merchant, voucher).Refused(fault.SoldOut)
	c.api.Buy(c.buyer, voucher).Refused(fault.AlreadyBought)
	c.Audit(voucher)
}

func TestUnpaidOrdersExpireUnderSeveralWorkers(t *testing.T) {
	c := newCounter(t)
	const crowd = 2500 // more than a batch
	hurried, patient := c.sale(crowd+1, apptest.Fields{"payWithinSeconds": 600}), c.sale(1)
	kept, waiting := c.api.Win(c.buyer, hurried), c.api.Win(c.buyer, patient)
	c.api.PayDemo(c.buyer, kept)
	buyers := c.Buyers(crowd)
	first := apptest.Crowd(hurried, buyers, c.api)[0].OrderID()
	c.StartWorker()
	c.StartWorker()
	c.AwaitStored()
	// These are the deadlines of an order that does not exist, and of a paid one.
	c.Exec(`INSERT INTO tb_order_deadline (order_id, pay_by) VALUES (1, NOW()), (?, NOW())`, kept)
	c.Exec(`UPDATE tb_order_deadline SET pay_by = NOW()`)

	testkit.Eventually(t, "every unit is back", func() bool {
		return c.Number(`SELECT (SELECT COUNT(*) FROM tb_order_deadline) + (SELECT COUNT(*) FROM tb_unit_return)`) == 0
	})
	left, events := c.Audit(hurried).Left, c.Number(`SELECT COUNT(*) FROM tb_order_event WHERE event = 'expired'`)
	if left != crowd || events != crowd {
		t.Fatalf("%d units left after %d expiries, want %d", left, events, crowd)
	}
	if expired := c.api.Order(buyers[0], first); expired.State != inventory.Cancelled || expired.Reason != "expired" {
		t.Fatalf("expired: %+v", expired)
	}
	c.api.AwaitState(c.buyer, kept, inventory.Paid)
	c.api.AwaitState(c.buyer, waiting, inventory.Unpaid)
}

func TestNothingIsPaidAfterTheDeadlineEvenWithNoWorker(t *testing.T) {
	c := newCounter(t)
	voucher := c.sale(1, apptest.Fields{"payWithinSeconds": 600})
	for name, pay := range map[string]func(id ident.Order, checkout string) apptest.Answer{
		"start":   func(id ident.Order, _ string) apptest.Answer { return c.api.AsBuyer(c.buyer, "pay", id) },
		"counter": func(id ident.Order, _ string) apptest.Answer { return c.api.AsStaff(c.merchant, "mark-paid", id) },
		"checkout": func(_ ident.Order, checkout string) apptest.Answer {
			return c.api.Call(c.buyer, "POST "+checkout, nil)
		},
	} {
		id := c.api.Win(c.buyer, voucher)
		checkout := c.api.DemoCheckout(c.buyer, id)
		c.Lapse(id)
		c.AwaitCheckoutsClosed(id)
		pay(id, checkout).Refused(fault.WrongState, "cancelled")
		if reason := c.api.Order(c.buyer, id).Reason; reason != "expired" {
			t.Fatalf("%s: reason %q", name, reason)
		}
	}
	testkit.Eventually(t, "the late money is returned", func() bool {
		return c.Number(`SELECT COUNT(*) FROM tb_payment WHERE state = 'refunded' AND unwanted`) == 1
	})
	c.Audit(voucher)
}

func TestTheCounterTakesAndHandsBackMoney(t *testing.T) {
	c := newCounter(t)
	c.api = c.StartAPI()
	voucher, stranger := c.sale(1), c.Person(account.Merchant, c.Shop())
	id := c.api.Win(c.buyer, voucher)
	c.api.AsStaff(stranger, "mark-paid", id).Refused(fault.Forbidden)
	c.api.AsStaff(c.merchant, "mark-paid", id+1).Refused(fault.NotFound)
	c.api.Call(c.merchant, fmt.Sprintf("POST /admin/orders/%d/cancel", id),
		apptest.Fields{"reason": strings.Repeat("长", 201)}).Refused(fault.Invalid, "reason")
	c.api.AwaitState(c.buyer, id, inventory.Queued)
	cancelled := wantState(t, c.api.AsStaff(c.merchant, "cancel", id), inventory.Cancelled)
	if cancelled.Reason != "staff" {
		t.Fatalf("cancelled: %+v", cancelled)
	}

	id = c.api.Win(c.buyer, voucher)
	c.api.AsBuyer(c.buyer, "pay", id).Refused(fault.NotConfigured, "pay at its counter")
	if status := c.api.Call(c.buyer, "POST /payment/demo/X", nil).Status; status != 404 && status != 405 {
		t.Fatalf("the demo checkout answers %d outside snapup dev", status)
	}
	wantState(t, c.api.AsStaff(c.merchant, "mark-paid", id), inventory.Paid)
	wantState(t, c.api.AsBuyer(c.buyer, "refund", id), inventory.Refunding)
	c.api.Buy(stranger, voucher).Refused(fault.SoldOut)
	wantState(t, c.api.AsStaff(c.merchant, "refund", id), inventory.Refunded)
	c.api.AsStaff(c.merchant, "refund", id).Refused(fault.WrongState, "is refunded")
	c.wantEvents(t, id, "paid:staff", "refund_started:buyer", "refunded:staff")
	c.api.Buy(stranger, voucher).OK()
	c.Audit(voucher)
}

func TestAFreeVoucherNeedsNoPayment(t *testing.T) {
	c := newCounter(t)
	c.api = c.StartAPI()
	voucher := c.sale(1, apptest.Fields{"payValue": 0})
	for _, id := range []ident.Order{c.api.Win(c.buyer, voucher), c.buyOrdinary(c.ordinary(0)).OK().OrderID()} {
		started := apptest.Data[payment.Started](c.api.AsBuyer(c.buyer, "pay", id))
		testkit.Equal(t, "the answer", started, payment.Started{State: inventory.Paid})
		listed := apptest.Data[[]order.Order](c.api.Call(c.buyer, "GET /voucher-order/of/me", nil))
		code := c.api.Order(c.buyer, id).RedeemCode
		if code == "" || !slices.ContainsFunc(listed, func(o order.Order) bool { return o.RedeemCode == code }) {
			t.Fatalf("the code %q is not in %+v", code, listed)
		}
		wantState(t, c.api.AsBuyer(c.buyer, "refund", id), inventory.Refunded)
	}
	c.Audit(voucher)
}

func TestOrdinaryVouchersGoThroughTheSameStates(t *testing.T) {
	c := newCounter(t)
	voucher := c.ordinary(500)
	c.buyOrdinary(c.sale(1)).Refused(fault.Invalid, "flash sale")
	c.buyOrdinary(voucher + 100).Refused(fault.NotFound)
	if bought := atOnce(30, func() apptest.Answer { return c.buyOrdinary(voucher) }); bought != 20 {
		t.Fatalf("%d unpaid orders", bought)
	}
	c.buyOrdinary(voucher).Refused(fault.WrongState, "20 orders")

	mine := apptest.Data[[]order.Order](c.api.Call(c.buyer, "GET /voucher-order/of/me", nil))
	wantState(t, c.api.AsBuyer(c.buyer, "cancel", mine[0].ID), inventory.Cancelled)
	wantState(t, c.api.Redeem(c.merchant, c.api.PayDemo(c.buyer, mine[1].ID).RedeemCode), inventory.Redeemed)
	c.buyOrdinary(voucher).OK()
	c.api.Call(c.merchant, fmt.Sprintf("DELETE /voucher/%d", voucher), nil).OK()
	c.buyOrdinary(voucher).Refused(fault.Ended)
}

func TestACodeIsRedeemedOnceHoweverItIsTyped(t *testing.T) {
	c := newCounter(t)
	id := c.buyOrdinary(c.ordinary(0)).OK().OrderID()
	c.Exec(`INSERT INTO tb_order_code (order_id, code) VALUES (?, '01AB23CD45EF')`, id)
	for _, typed := range []string{"01AB-23CD-45EF", " olab 23cd 45ef\n", "０Ｉab—２３CD45EF"} {
		if redeemed := atOnce(6, func() apptest.Answer { return c.api.Redeem(c.merchant, typed) }); redeemed != 1 {
			t.Fatalf("%q was redeemed %d times", typed, redeemed)
		}
		c.api.Redeem(c.merchant, typed).Refused(fault.WrongState, "is redeemed")
		c.api.AsStaff(c.merchant, "undo-redeem", id).OK()
	}
	for _, typed := range []string{"", "01AB", "01AB-23%D-45EF", "01AB-23CD-45EF0"} {
		c.api.Redeem(c.merchant, typed).Refused(fault.Invalid, "code")
	}

	stranger := c.Person(account.Merchant, c.Shop())
	c.api.Redeem(stranger, "01AB23CD45EF").Refused(fault.NotFound)
	testkit.Eventually(t, "guessing is stopped", func() bool {
		return c.api.Redeem(c.merchant, "ZZZZZZZZZZZZ").Code == fault.RateLimited
	})
	testkit.Eventually(t, "even a right guess is turned away", func() bool {
		c.api.AsStaff(c.merchant, "undo-redeem", id)
		c.api.Redeem(c.merchant, "ZZZZZZZZZZZZ")
		return c.api.Redeem(c.merchant, "01AB23CD45EF").Code == fault.RateLimited
	})
}

func TestASecondOrderFromTheCoursesServerReturnsItsUnit(t *testing.T) {
	c := newCounter(t)
	c.StartWorker()
	voucher := c.sale(2)
	c.api.Win(c.buyer, voucher)
	c.AwaitStored()
	c.Exec(`INSERT INTO tb_voucher_order (id, user_id, voucher_id, live) VALUES (7, ?, ?, NULL)`, c.buyer.ID, voucher)
	c.Exec(`UPDATE tb_seckill_voucher SET stock = 0, state = 'loading' WHERE voucher_id = ?`, voucher)
	testkit.Eventually(t, "the sale is loaded", func() bool {
		return c.Number(`SELECT state = 'open' FROM tb_seckill_voucher`) == 1
	})
	c.api.BuyPatiently(c.merchant, voucher).Refused(fault.SoldOut)

	wantState(t, c.api.AsBuyer(c.buyer, "cancel", 7), inventory.Cancelled)
	testkit.Eventually(t, "the unit is on sale again", func() bool { return c.api.Buy(c.merchant, voucher).Success })
	c.api.BuyPatiently(c.buyer, voucher).Refused(fault.AlreadyBought)
	c.Audit(voucher)
}
