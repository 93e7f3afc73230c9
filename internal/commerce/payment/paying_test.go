package payment_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/payment"
	"snapup/internal/dev/standin"
	"snapup/internal/platform/config"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/paytest"
	"snapup/internal/testing/testkit"
)

func TestNotificationsMayBeForgedDoubledOrReordered(t *testing.T) {
	atEachProvider(t, func(c *till) {
		p := c.buy()
		testkit.Equal(c.t, "the checkout of a second attempt", c.open(p.buyer, p.id), p.checkout)
		testkit.Equal(c.t, "the amount", p.atProvider().Amount, 8000)
		testkit.Equal(c.t, "the title", p.atProvider().Title, "双人套餐")

		forgeries, err := c.provider.Forgeries(p.checkout)
		c.must(err)
		if len(forgeries) < 3 {
			c.t.Fatalf("only %d forgeries", len(forgeries))
		}
		for _, forged := range forgeries {
			_ = c.provider.Deliver(forged)
			if state := c.api.Order(p.buyer, p.id).State; state != inventory.Unpaid {
				c.t.Fatalf("after a notification with %s the order is %s", forged.Kind, state)
			}
		}
		if err := c.provider.Deliver(forgeries[0]); !errors.Is(err, standin.ErrNotAccepted) {
			c.t.Fatalf("a notification with %s was answered %v", forgeries[0].Kind, err)
		}

		c.must(c.provider.BeginPaying(p.checkout))
		c.must(c.provider.Pay(p.checkout))
		held := c.provider.TakeHeld()
		for _, n := range slices.Backward(slices.Concat(held, held)) {
			c.must(c.provider.Deliver(n))
		}
		p.await(inventory.Paid, "paid")
		testkit.Equal(c.t, "the transaction id that the buyer sees", p.money().Charge, p.atProvider().Charge)
		p.redeem(p.code()).OK()
	})
}

func TestALostNotificationIsMadeUpFor(t *testing.T) {
	atEachProvider(t, func(c *till) {
		c.StartWorker()
		returning, absent := c.buy(), c.buy()
		check := func() apptest.Answer { return c.api.AsBuyer(returning.buyer, "check-payment", returning.id) }
		testkit.Equal(c.t, "the state before paying", apptest.Data[payment.OrderWithMoney](check()).State, inventory.Unpaid)
		c.must(c.provider.Pay(returning.checkout))
		c.must(c.provider.Pay(absent.checkout))

		c.provider.Fail(standin.AnyCall, standin.FailBefore, standin.Always)
		check().Refused(fault.Busy, "provider")
		c.provider.Heal()
		testkit.Equal(c.t, "the state on returning", apptest.Data[payment.OrderWithMoney](check()).State, inventory.Paid)

		// The provider fails over the deadline too. An order with no checkout shows that the worker has had its turn.
		c.provider.Fail(standin.AnyCall, standin.FailBefore, standin.Always)
		idler := c.Person(account.Shopper)
		idle := c.api.Win(idler, c.Sale(c.api, 1, apptest.Fields{"payWithinSeconds": 600}))
		c.api.AwaitState(idler, idle, inventory.Unpaid)
		c.Lapse(absent.id)
		c.Lapse(idle)
		c.api.AwaitState(idler, idle, inventory.Cancelled)
		c.api.AsBuyer(absent.buyer, "pay", absent.id).Refused(fault.WrongState, "time to pay is over")
		c.provider.Heal()
		absent.hurry(inventory.Paid, "paid")
	})
}

func TestACheckoutEndsWithItsOrder(t *testing.T) {
	atEachProvider(t, func(c *till) {
		c.StartWorker()
		expired, cancelled, paidAtCounter := c.buy(), c.buy(), c.buy()
		c.Lapse(expired.id)
		c.api.AsBuyer(cancelled.buyer, "cancel", cancelled.id).OK()
		c.api.AsStaff(c.admin, "mark-paid", paidAtCounter.id).OK()
		expired.await(inventory.Cancelled, "expired")
		testkit.Eventually(c.t, "each checkout is closed", func() bool {
			return c.Number(`SELECT COUNT(*) FROM tb_payment WHERE state = 'closed'`) == 3
		})
		for _, p := range []*purchase{expired, cancelled, paidAtCounter} {
			testkit.Equal(c.t, "whether it is payable", p.atProvider().IsPayable, false)
			c.Audit(p.voucher)
		}
	})
}

func TestMoneyThatPaysForNothingIsReturnedAndShown(t *testing.T) {
	atEachProvider(t, func(c *till) {
		c.StartWorker()
		wrongAmount, cancelled, paidTwice, unanswered := c.buy(), c.buy(), c.buy(), c.buy()
		c.must(c.provider.PayAmount(wrongAmount.checkout, 7999))
		for _, p := range []*purchase{cancelled, paidTwice, unanswered} {
			c.must(c.provider.Pay(p.checkout))
		}
		c.api.AsBuyer(cancelled.buyer, "cancel", cancelled.id).OK()
		c.api.AsStaff(c.admin, "mark-paid", paidTwice.id).OK()
		const returned = "payment_unwanted payment_returned"
		cancelled.await(inventory.Cancelled, "cancelled "+returned)
		paidTwice.await(inventory.Paid, "paid "+returned)

		// A provider that stays silent keeps a unit only so long.
		c.provider.Fail(standin.AnyCall, standin.FailBefore, standin.Always)
		c.Exec(`UPDATE tb_payment SET checks = 8 WHERE order_id = ?`, unanswered.id)
		c.Lapse(unanswered.id)
		unanswered.await(inventory.Cancelled, "expired")
		c.provider.Heal()
		c.notify()
		unanswered.await(inventory.Cancelled, "expired "+returned)
		wrongAmount.await(inventory.Unpaid, returned)

		testkit.Equal(c.t, "the wrong amount's refund", wrongAmount.atProvider().Refunded, 7999)
		for _, p := range []*purchase{cancelled, paidTwice, unanswered} {
			testkit.Equal(c.t, "the refund", p.atProvider().Refunded, 8000)
			shown := p.money()
			testkit.Equal(c.t, "what the buyer is shown",
				fmt.Sprint(shown.State, " ", shown.Unwanted, " ", shown.Returned), "refunded true 8000")
		}
		testkit.Eventually(c.t, "the buyer has a notice", func() bool {
			return c.Number(`SELECT COUNT(*) FROM tb_notice WHERE user_id = ? AND kind = 'refunded'`, cancelled.buyer.ID) == 1
		})
	})
}

func TestAProviderThatFailsOrRefusesToOpenACheckout(t *testing.T) {
	atEachProvider(t, func(c *till) {
		buyer := c.Person(account.Shopper)
		id := c.api.Win(buyer, c.Sale(c.api, 1, apptest.Fields{"payWithinSeconds": 600}))
		c.provider.Fail(standin.OpenCall, standin.Refuse, standin.Always)
		answer := c.api.AsBuyer(buyer, "pay", id)
		if c.provider.Calls(standin.OpenCall) == 0 {
			answer.OK() // Alipay's checkout is a signed link, for which nothing can fail.
			return
		}
		answer.Refused(fault.NotConfigured, "choose another way")
		secondsLeft := func() int64 {
			return c.Number(`SELECT TIMESTAMPDIFF(SECOND, counted_from, pay_by) FROM tb_order_deadline`)
		}
		before := secondsLeft()
		for _, failure := range []standin.Fault{standin.FailBefore, standin.FailAfter} {
			c.provider.Heal()
			c.provider.Fail(standin.OpenCall, failure, standin.Always)
			c.api.AsBuyer(buyer, "pay", id).Refused(fault.Busy, "provider")
		}
		testkit.Equal(c.t, "the seconds given back", secondsLeft()-before, 300)
		c.provider.Heal()
		c.must(c.provider.Pay(c.open(buyer, id)))
		c.notify()
		c.api.AwaitState(buyer, id, inventory.Paid)
	})
}

func TestAPriceBelowStripesMinimumIsNamed(t *testing.T) {
	c := newTill(t, "stripe")
	create := func(price int64) apptest.Answer {
		return c.api.Call(c.admin, "POST /voucher",
			apptest.Fields{"shopId": c.Shop(), "title": "代金券", "payValue": price, "actualValue": 600})
	}
	create(399).Refused(fault.Invalid, "no less than ¥4.00")
	create(0).OK()
	create(400).OK()

	// The price may be from before Stripe was turned on.
	buyer, sale := c.Person(account.Shopper), c.Sale(c.api, 1)
	c.Exec(`UPDATE tb_voucher SET pay_value = 1 WHERE id = ?`, sale)
	c.api.AsBuyer(buyer, "pay", c.api.Win(buyer, sale)).Refused(fault.Invalid, "pay at the shop's counter")
}

func TestTheBuyerPicksAmongSeveralProviders(t *testing.T) {
	c := newTill(t, "stripe")
	c.api.Stop()
	providers := map[string]*standin.Server{}
	c.api = c.StartAPI(func(s *apiapp.Settings) {
		for _, name := range standin.Names() {
			providers[name] = paytest.Start(t, name)
			providers[name].Configure(&s.Payments)
		}
		s.Payments.PublicURL = "https://shop.example"
	})
	p := &purchase{till: c, buyer: c.Person(account.Shopper)}
	p.id = c.api.Win(p.buyer, c.Sale(c.api, 1))
	pay := func(body apptest.Fields) apptest.Answer {
		return c.api.Call(p.buyer, fmt.Sprintf("POST /voucher-order/%d/pay", p.id), body)
	}
	start := func(body apptest.Fields) payment.Started { return apptest.Data[payment.Started](pay(body)) }
	pay(apptest.Fields{"method": "cash"}).Refused(fault.Invalid, "alipay_mobile")
	pay(apptest.Fields{"method": "wechat_jsapi"}).Refused(fault.Invalid, "openid")
	pay(apptest.Fields{"method": "stripe", "openid": "o1"}).Refused(fault.Invalid, "openid")

	alipay, weChat := start(apptest.Fields{"method": " Alipay_Desktop "}).URL, start(apptest.Fields{"method": "wechat_qr"}).QRCode
	bridge := start(apptest.Fields{"method": "wechat_jsapi", "openid": "oUpF8uMuAJO_M2pxb1Q9zNjWeS6o"}).Bridge
	if !strings.HasPrefix(bridge["package"], "prepay_id=") || !strings.HasPrefix(weChat, "weixin://") {
		t.Fatalf("WeChat Pay gave %v and %q", bridge, weChat)
	}
	card := start(apptest.Fields{"method": "stripe"}).URL

	// The buyer pays twice before Snapup hears of either. One payment counts, and the checkouts that are left close.
	c.must(providers["alipay"].Pay(alipay))
	c.must(providers["wechatpay"].Pay(weChat))
	c.api.AsBuyer(p.buyer, "check-payment", p.id).OK()
	p.await(inventory.Paid, "paid payment_unwanted payment_returned")
	var refunded int64
	for _, provider := range providers {
		for _, checkout := range provider.Checkouts() {
			refunded += checkout.Refunded
		}
	}
	testkit.Equal(t, "the money that went back", refunded, 8000)
	testkit.Eventually(t, "the card's checkout is closed", func() bool {
		view, err := providers["stripe"].Checkout(card)
		return err == nil && !view.IsPayable
	})
}

func TestHalfASetUpOfStripeIsNamed(t *testing.T) {
	for flag, values := range map[string][3]string{
		"--stripe-secret-key":     {"pk_test_1", "whsec_1", "https://shop.example"},
		"--stripe-webhook-secret": {"sk_test_1", "", "https://shop.example"},
		"--public-url":            {"sk_test_1", "whsec_1", ""},
	} {
		settings := config.Defaults[payment.Settings]()
		settings.StripeSecretKey, settings.StripeWebhookSecret, settings.PublicURL = values[0], values[1], values[2]
		if _, err := settings.SetUp(true); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}
