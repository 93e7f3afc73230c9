package browser_test

import (
	"fmt"
	"testing"

	"snapup/internal/account"
	"snapup/internal/testing/apptest"
)

func TestABookkeeperReadsAStatementAndExportsWhatASearchShows(t *testing.T) {
	w := newTown(t)
	admin, shop := w.as(adminPhone), w.Shop()
	sale := w.Sale(w.api, 5, apptest.Fields{"shopId": shop, "payValue": 1999})
	used, code := w.paidOrder(w.Person(account.Shopper), sale)
	w.api.Redeem(admin, code).OK()
	refunded, _ := w.paidOrder(w.Person(account.Shopper), sale)
	w.api.Call(admin, "POST /admin/orders/"+refunded+"/refund", apptest.Fields{"reason": "<b>Closed</b>"}).OK()
	// A fixed day keeps the test from running across the end of a month.
	w.Exec(`UPDATE tb_redemption SET use_time = '2026-03-01 16:00' WHERE order_id = ?`, used)
	w.Exec(`UPDATE tb_voucher_order SET refund_time = '2026-03-05 04:00' WHERE id = ?`, refunded)

	b := newTab(t, w)
	b.resize(1280, 900)
	b.remember("console", w.Person(account.Merchant, shop))
	b.open("/console")
	b.press(".side", "Statement")
	b.see("main", "Nothing was redeemed or refunded")
	b.until(`() => find('[name=to]').map(day => day.value = '2026-03-31').length`)
	b.press("main", "Show")
	b.see("h2", "2026-03-01 – 2026-03-31")
	b.see(".tiles > :first-child", "¥19.99")
	b.see("tbody", "<b>Closed</b>")
	for _, width := range []int64{320, 1280} {
		b.resize(width, 900)
		if found := b.until(flaws); found != "none" {
			t.Errorf("at %d px: %s", width, found)
		}
		b.photograph(fmt.Sprint("statement-", width))
	}

	b.press("tbody", "2026-03-02")
	b.see("h2", "2026-03-02 – 2026-03-02")
	b.until(
		`() => (HTMLAnchorElement.prototype.click = () => {}, URL.createObjectURL = file => (window.exported = file, 'blob:'), true)`)
	const fileHasOnly = `async (wanted, other) => {
		const text = await window.exported?.text();
		return text?.includes(wanted) && !text.includes(other);
	}`
	b.press("main", "Export CSV")
	b.until(fileHasOnly, used, refunded)

	b.goTo("/orders?state=refunded")
	b.see("tbody", refunded)
	b.press("main", "Export CSV")
	b.until(fileHasOnly, refunded, used)
}
