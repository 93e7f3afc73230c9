package payment_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/payment"
	"snapup/internal/dev/standin"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/paytest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// till has an API that takes payments through one provider, whose notifications wait until the test delivers them.
type till struct {
	*apptest.Stack
	t        *testing.T
	provider *standin.Server
	api      *apptest.API
	admin    apptest.Person
}

// purchase is one buyer's order in a sale of its own, with a checkout that the buyer has opened.
type purchase struct {
	*till
	buyer    apptest.Person
	voucher  ident.Voucher
	id       ident.Order
	checkout string
}

// atEachProvider runs a test once for each provider.
func atEachProvider(t *testing.T, test func(c *till)) {
	t.Parallel()
	for _, name := range standin.Names() {
		t.Run(name, func(t *testing.T) { test(newTill(t, name)) })
	}
}

func newTill(t *testing.T, providerName string) *till {
	t.Parallel()
	provider := paytest.Start(t, providerName)
	provider.SetDelivery(standin.Held)
	c := &till{t: t, provider: provider, Stack: apptest.New(t)}
	c.startAPI()
	c.admin = c.Person(account.Admin)
	return c
}

func (c *till) startAPI() {
	c.api = c.StartAPI(func(s *apiapp.Settings) { c.configure(&s.Payments) })
	c.provider.NotifyAt(c.api.URL)
}

func (c *till) configure(s *payment.Settings) {
	c.provider.Configure(s)
	s.PublicURL = "https://shop.example/"
}

func (c *till) must(err error) {
	c.t.Helper()
	apptest.Must(c.t, err)
}

// notify delivers the notifications that have been waiting, in their order.
func (c *till) notify() {
	c.t.Helper()
	for _, n := range c.provider.TakeHeld() {
		c.must(c.provider.Deliver(n))
	}
}

func (c *till) buy(terms ...apptest.Fields) *purchase {
	c.t.Helper()
	p := &purchase{till: c, buyer: c.Person(account.Shopper)}
	p.voucher = c.Sale(c.api, 1, append([]apptest.Fields{{"payWithinSeconds": 600}}, terms...)...)
	p.id = c.api.Win(p.buyer, p.voucher)
	p.checkout = c.open(p.buyer, p.id)
	return p
}

// open has a buyer start to pay, and go as far as the provider's page.
func (c *till) open(buyer apptest.Person, id ident.Order) string {
	c.t.Helper()
	started := apptest.Data[payment.Started](c.api.AsBuyer(buyer, "pay", id))
	target := cmp.Or(started.URL, started.QRCode)
	c.must(c.provider.Visit(target))
	return target
}

func (c *till) paid(terms ...apptest.Fields) *purchase {
	c.t.Helper()
	p := c.buy(terms...)
	c.must(c.provider.Pay(p.checkout))
	c.notify()
	p.await(inventory.Paid, "paid")
	return p
}

// await waits until the order is in a state, with exactly these events behind it.
func (p *purchase) await(state inventory.OrderState, events string) {
	p.t.Helper()
	var got []string
	defer func() {
		if p.t.Failed() {
			p.t.Logf("the events are %v", got)
		}
	}()
	testkit.Eventually(p.t, "the events are "+events, func() bool {
		got = nil
		p.must(p.DB.Select(&got, `SELECT event FROM tb_order_event WHERE order_id = ? ORDER BY event_time`, p.id))
		return strings.Join(got, " ") == events
	})
	p.api.AwaitState(p.buyer, p.id, state)
}

// hurry is await for what needs several attempts, whose pauses it cuts short.
func (p *purchase) hurry(state inventory.OrderState, events string) {
	p.t.Helper()
	testkit.Eventually(p.t, "the order is "+state.String(), func() bool {
		p.Exec(`UPDATE tb_payment SET due_time = LEAST(due_time, NOW(3) + INTERVAL 1 SECOND) WHERE order_id = ? AND checks > 0`, p.id)
		return p.api.Order(p.buyer, p.id).State == state
	})
	p.await(state, events)
}

// makeDue is the time for the next question to the provider coming round.
func (p *purchase) makeDue() {
	p.Exec(`UPDATE tb_payment SET due_time = NOW() - INTERVAL 1 SECOND WHERE order_id = ? AND due_time IS NOT NULL`, p.id)
}

func (p *purchase) atProvider() standin.Checkout {
	p.t.Helper()
	view, err := p.provider.Checkout(p.checkout)
	p.must(err)
	return view
}

// money is the order's first payment, as its buyer is shown it.
func (p *purchase) money() payment.Money {
	p.t.Helper()
	return apptest.Data[payment.OrderWithMoney](p.api.Call(p.buyer, fmt.Sprint("GET /voucher-order/", p.id), nil)).Payments[0]
}

func (p *purchase) redeem(code string) apptest.Answer { return p.api.Redeem(p.admin, code) }

func (p *purchase) code() string { return p.api.Order(p.buyer, p.id).RedeemCode }

func (p *purchase) awaitRefunds(count int) {
	p.t.Helper()
	testkit.Eventually(p.t, "the provider has the refund", func() bool { return p.atProvider().Refunds == count })
}
