package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestAHolderBuysTheLowestFreeUnitAndARetryBuysNoOther(t *testing.T) {
	w := newTown(t)
	shopper, b := w.as(shopperPhone), newTab(t, w)
	b.remember("storefront", shopper)
	b.expectError("status of 50")
	b.resize(320, 800)
	id := apptest.Data[ident.Voucher](w.api.Call(w.as(adminPhone), "POST /voucher/seckill",
		apptest.SaleBody(w.Shop(), 9, apptest.Fields{"limitPerUser": 3})))
	b.open(fmt.Sprint("/#/sales/", id))
	b.see(".sale", "Up to 3 for each buyer")
	b.press(".sale", "Snap it up")
	b.see(".sale", "You have 1 of 3")

	t.Log("the second unit is won, but its answer is lost")
	var lost atomic.Bool
	w.onPurchase(func(rw http.ResponseWriter, r *http.Request) {
		if lost.Swap(true) {
			w.forward(rw, r)
			return
		}
		w.forward(httptest.NewRecorder(), r)
		http.Error(rw, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
	})
	b.press(".sale", "Buy another")
	b.see(".sale a", "No. 2 · Yours: pay now")
	b.see(".sale", "You have 2 of 3")
	testkit.Equal(t, "units left", w.Audit(id).Left, 7)

	t.Log("the first is cancelled, and is the next to be bought")
	w.api.AsBuyer(shopper, "cancel", w.api.Buy(shopper, id).OrderID()).OK()
	testkit.Eventually(t, "its unit is back", func() bool { return w.Audit(id).Left == 8 })
	b.do(chromedp.Reload())
	b.see(".sale", "You have 1 of 3")
	b.press(".sale", "Buy another")
	b.see(".sale a", "No. 1 · Yours")
	b.press(".sale", "Buy another")
	b.see(".sale", "You have 3 of 3")
	b.seeNo(".sale", "Buy another")
	testkit.Equal(t, "units left", w.Audit(id).Left, 6)
}
