package browser_test

import (
	"testing"

	"snapup/internal/account"
	"snapup/internal/app/apiapp"
	"snapup/internal/dev/standin"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/paytest"
)

func TestABuyerPicksAProviderAndIsShownWhatBecameOfTheMoney(t *testing.T) {
	weChat, alipay := paytest.Start(t, "wechatpay"), paytest.Start(t, "alipay")
	weChat.SetDelivery(standin.Held)
	w := newTown(t, func(s *apiapp.Settings) {
		weChat.Configure(&s.Payments)
		alipay.Configure(&s.Payments)
		s.Payments.PublicURL = "https://shop.example"
	})
	buyer := w.Person(account.Shopper)
	b := newTab(t, w)
	b.expectError("503")
	b.open("/")
	b.remember("storefront", buyer)
	scan := func(checkouts int) string {
		b.see("main button", "with Alipay")
		b.press("main", "with WeChat Pay")
		b.see(".pay-code", "Scan this with WeChat")
		return weChat.Checkouts()[checkouts-1].PaymentID
	}

	b.open("/#/orders/" + w.api.Win(buyer, w.openSale).String())
	checkout := scan(1)
	b.press("main", "I have paid")
	b.see(".note", "No payment has arrived yet")
	apptest.Must(t, weChat.Pay(checkout))
	weChat.Fail(standin.QueryCall, standin.FailBefore, standin.Always)
	b.press("main", "I have paid")
	b.see(".note", "cannot check for a payment just now")
	weChat.Heal()
	b.press("main", "I have paid")
	b.see(".facts", "WeChat Pay transaction")

	weChat.Fail(standin.RefundCall, standin.LackFunds, 1)
	b.press("main", "Ask for a refund")
	b.confirm("Refund it")
	b.see(".note", "The refund of ¥9.90 failed, so the voucher is still yours")

	t.Log("a second order is paid just as it is cancelled")
	second := w.api.Win(buyer, w.Sale(w.api, 1))
	b.goTo("/orders/%d", second)
	apptest.Must(t, weChat.Pay(scan(2)))
	b.press("main", "Cancel the order")
	b.confirm("Cancel the order")
	b.see(".note", "¥80 went back to you")
	b.goTo("/orders")
	b.see("main a", "¥80 went back to you")
}

func TestWithNoProviderBuyersAreSentToTheCounter(t *testing.T) {
	t.Parallel()
	w := &town{Stack: apptest.New(t)}
	w.api = w.StartAPI()
	w.url = w.api.URL
	w.StartWorker()
	buyer := w.Person(account.Shopper)
	b := newTab(t, w)
	b.open("/")
	b.remember("storefront", buyer)
	b.open("/#/orders/" + w.api.Win(buyer, w.Sale(w.api, 1)).String())
	b.see(".order", "pay there to get your code")
	b.seeNo("main button", "Pay")
}
