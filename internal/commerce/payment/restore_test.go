package payment_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/dev/standin"
	"snapup/internal/ops/reconcile"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// restore loads a dump while the API is stopped, and starts the API again.
func (c *till) restore(dump string, loseRedis bool) {
	c.api.Stop()
	c.Restore(dump)
	if loseRedis {
		apptest.Must(c.t, c.Redis.FlushAll(c.t.Context()).Err())
		// The table's creation time counts whole seconds, and this test may be quicker than that.
		c.Exec(`UPDATE tb_deployment SET table_time = '2020-01-01 00:00:00'`)
	}
	c.startAPI()
	c.api.AwaitHalted(true)
}

func (c *till) reconcile() reconcile.Report {
	c.t.Helper()
	report := c.Reconcile(func(s *apiapp.ReconcileSettings) { c.configure(&s.Payments) })
	c.api.AwaitHalted(false)
	return report
}

// payFor has a buyer pay for an order.
func (c *till) payFor(buyer apptest.Person, id ident.Order) {
	c.must(c.provider.Pay(c.open(buyer, id)))
	c.notify()
}

func (c *till) refundCount() (count int) {
	for _, checkout := range c.provider.Checkouts() {
		count += checkout.Refunds
	}
	return count
}

func (c *till) stateOf(id ident.Order) inventory.OrderState {
	return inventory.OrderState(c.Number(`SELECT status FROM tb_voucher_order WHERE id = ?`, id))
}

func TestAnOrderRedeemedAfterTheBackupNeitherExpiresNorIsRefunded(t *testing.T) {
	c := newTill(t, "stripe").buy()
	dump := c.BackUp()
	c.must(c.provider.Pay(c.checkout))
	notification := c.provider.TakeHeld()[0]
	c.must(c.provider.Deliver(notification))
	c.redeem(c.code()).OK()
	c.restore(dump, false)

	c.Lapse(c.id)
	c.makeDue()
	c.StartWorker()
	c.api.AsBuyer(c.buyer, "cancel", c.id).Refused(fault.Busy, "snapup reconcile")
	if err := c.provider.Deliver(notification); !errors.Is(err, standin.ErrNotAccepted) {
		t.Fatalf("while halted, a notification gave %v", err)
	}

	_, err := apiapp.Reconcile(t.Context(), c.ReconcileSettings(), c.Log())
	if err == nil || !strings.Contains(err.Error(), "payments through stripe") {
		t.Fatalf("without Stripe's settings, reconciling gave %v", err)
	}
	testkit.Equal(t, "the state while halted", c.stateOf(c.id), inventory.Unpaid)

	testkit.Equal(t, "paid orders held", c.reconcile().Held[0].Paid, 1)
	c.await(inventory.Paid, "held paid")
	c.must(c.provider.Deliver(notification))
	c.api.AsBuyer(c.buyer, "refund", c.id).Refused(fault.WrongState, "ask the shop")
	testkit.Equal(t, "refunds", c.refundCount(), 0)

	c.api.AsStaff(c.Person(account.Admin), "refund", c.id).OK()
	c.await(inventory.Refunded, "held paid refund_started refunded")
}

func TestEveryPaymentMadeAfterTheBackupEndsAsAVoucherOrARefund(t *testing.T) {
	for _, loseRedis := range []bool{false, true} {
		t.Run(fmt.Sprint("Redis lost: ", loseRedis), func(t *testing.T) {
			c := newTill(t, "stripe").paid()
			sale := c.Sale(c.api, 5, apptest.Fields{"payWithinSeconds": 600})
			keeper, returner := c.Person(account.Shopper), c.Person(account.Shopper)
			latecomer := c.Person(account.Shopper)
			ordinary := apptest.Data[ident.Voucher](c.api.Call(c.Person(account.Admin), "POST /voucher",
				apptest.Fields{"shopId": c.Shop(), "title": "代金券", "payValue": 500, "actualValue": 600}))
			dump := c.BackUp()

			c.api.AsBuyer(c.buyer, "refund", c.id).OK()
			c.api.AwaitState(c.buyer, c.id, inventory.Refunded)
			kept, returned := c.api.Win(keeper, sale), c.api.Win(returner, sale)
			c.payFor(keeper, kept)
			c.payFor(returner, returned)
			c.api.AsBuyer(returner, "refund", returned).OK()
			c.api.AwaitState(returner, returned, inventory.Refunded)
			plain := c.api.Call(keeper, fmt.Sprint("POST /voucher-order/voucher/", ordinary), nil).OK().OrderID()
			c.payFor(keeper, plain)

			lostSale := c.Sale(c.api, 5)
			ofLostSale, stillOpen := c.api.Win(keeper, lostSale), c.api.Win(latecomer, lostSale)
			c.payFor(keeper, ofLostSale)
			openCheckout := c.open(latecomer, stillOpen)
			// Another deployment uses the same account at Stripe.
			other := &till{t: t, provider: c.provider, Stack: apptest.New(t)}
			other.api = other.StartAPI(func(s *apiapp.Settings) {
				c.configure(&s.Payments)
				s.Payments.PublicURL = "https://other.example"
			})
			stranger := other.Person(account.Shopper)
			other.payFor(stranger, other.api.Win(stranger, other.Sale(other.api, 1)))

			c.restore(dump, loseRedis)
			c.reconcile()
			c.must(c.provider.Pay(openCheckout))
			c.notify()
			testkit.Eventually(t, "what is owed is given back", func() bool {
				return c.Number(`SELECT COUNT(*) FROM tb_payment WHERE state = 'refunded'`) == 4
			})
			testkit.Equal(t, "refunds", c.refundCount(), 4)
			testkit.Equal(t, "payments", c.Number(`SELECT COUNT(*) FROM tb_payment`), 6)
			for id, want := range map[ident.Order]inventory.OrderState{
				c.id: inventory.Refunded, kept: inventory.Paid, plain: inventory.Paid,
				ofLostSale: inventory.Refused, stillOpen: inventory.Refused,
			} {
				testkit.Equal(t, fmt.Sprint("the state of order ", id), c.stateOf(id), want)
			}
			testkit.Equal(t, "live orders", c.LiveOrders(sale), []ident.Order{kept})
			c.StartWorker()
			c.AwaitStored()
			c.Audit(sale)
			c.Audit(c.voucher)
		})
	}
}

func TestAReconcileThatTheProviderCutsOffLeavesTheDeploymentHalted(t *testing.T) {
	c := newTill(t, "stripe").buy()
	dump := c.BackUp()
	c.must(c.provider.Pay(c.checkout))
	c.notify()
	c.restore(dump, false)
	c.provider.Fail(standin.AnyCall, standin.FailBefore, standin.Always)
	settings := c.ReconcileSettings()
	c.configure(&settings.Payments)
	if _, err := apiapp.Reconcile(t.Context(), settings, c.Log()); err == nil {
		t.Fatal("it succeeded without the provider")
	}
	testkit.Equal(t, "the guard's code", fault.CodeOf(c.api.Guard.Verify(t.Context())), fault.Busy)

	c.provider.Heal()
	c.reconcile()
	c.await(inventory.Paid, "held paid")
}

func TestAPaymentMadeAfterTheBackupIsRecoveredByItsIDAtEachProvider(t *testing.T) {
	atEachProvider(t, func(c *till) {
		sale := c.Sale(c.api, 5)
		early, late := c.Person(account.Shopper), c.Person(account.Shopper)
		dump := c.BackUp()
		billed := c.api.Win(early, sale)
		c.payFor(early, billed)
		c.provider.Age(48 * time.Hour)
		notified := c.api.Win(late, sale)
		c.must(c.provider.Pay(c.open(late, notified)))

		c.restore(dump, false)
		unknown := strings.Join(c.reconcile().Unknown, " ")
		testkit.Equal(c.t, "whether the report asks for a second look", strings.Contains(unknown, "--repair"), c.provider.ListsByDay)
		testkit.Equal(c.t, "the order in the provider's records", c.stateOf(billed), inventory.Paid)
		c.notify()
		testkit.Equal(c.t, "the order that is notified afterwards", c.stateOf(notified), inventory.Paid)
	})
}
