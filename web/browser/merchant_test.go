package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
)

func TestMerchantCreatesASaleWatchesItSellRedeemsAndAnAdminReplays(t *testing.T) {
	w := newTown(t)
	b := newTab(t, w)
	b.resize(1280, 900)
	w.deadLetter(t, w.Person(account.Shopper))
	b.open("/console")
	b.press("main", "Demo merchant")
	b.see(".side nav", "Redeem")
	b.seeNo(".side nav", "Pipeline")

	b.press("main", "New sale")
	b.fill("Title", "Midnight noodles")
	b.fill("Price", "19.99")
	b.fill("Worth", "40")
	b.fill("Units", "20")
	b.enter()
	b.see(".note.bad", "Choose a shop")
	b.press(".chips", "Noodle Hour")
	b.press("main", "Create")
	b.see("h1", "Midnight noodles")
	id := w.Number(`SELECT id FROM tb_voucher WHERE title = 'Midnight noodles' AND pay_value = 1999`)
	order, code := w.paidOrder(w.as(shopperPhone), ident.Voucher(id))

	b.press("main", "Pause")
	b.see(".heading .badge", "Paused")
	b.press("main", "Resume")
	b.press("main", "Send a crowd")
	b.confirm("Send them")
	b.see(".heading .badge", "Sold out")
	b.until(
		`() => find('[data-place=unpaid] dd')[0].textContent === '19' && /Peak [1-9]/.test(find('.chart')[0].textContent)`)
	b.see(".note.good", "Every unit is accounted for")

	b.press(".side", "Redeem")
	b.fill("Code", strings.ToLower(code))
	b.enter()
	b.see(".note.good", "Redeemed")
	b.fill("Code", code)
	b.enter()
	b.see(".note.bad", "redeemed")
	b.seeNo(".note.good", "")

	b.press(".side", "Orders")
	b.fill("Order number", order)
	b.enter()
	b.press("tbody:not(:has(tr + tr))", "Undo redeeming")
	b.confirm("Undo redeeming")
	b.press("tbody", "Refund")
	b.fill("Reason", "The kitchen closed early")
	b.confirm("Refund")
	b.see("tbody .badge", "Refunded")
	b.press("tbody", "Demo Shopper")
	b.see(".timeline", "The kitchen closed early")

	t.Log("the export arrives as a file")
	b.goTo("/orders?voucherId=%d", id)
	b.until(
		`() => (HTMLAnchorElement.prototype.click = () => {}, URL.createObjectURL = file => (window.exported = file, 'blob:'), true)`)
	b.press("main", "Export CSV")
	b.until(`async order => (await window.exported?.text())?.includes(order)`, order)

	t.Log("the dead letter named this sale before it existed, and can be stored once there is a unit for it")
	b.open(fmt.Sprint("/console#/sales/", id))
	b.press("main", "Restock")
	b.fill("Units to add", "1000")
	b.confirm("Change it")
	b.see("h3", "1,020 units")
	b.expectError("status of 401") // for requests that the logout overtakes
	b.press(".side", "Log out")
	b.press("main", "Demo admin")
	b.press(".side", "Pipeline")
	b.see("tbody", "4242")
	b.press("main", "Replay dead letters")
	b.confirm("Replay")
	b.see(".note.good", "1 stored")
	b.see("main", "No dead letters")
	if w.Number(`SELECT COUNT(*) FROM tb_voucher_order WHERE id = 4242 AND status = 1`) != 1 {
		t.Error("the replayed order is not in MySQL")
	}
}

func TestAdminOpensAShopAndAppointsItsMerchant(t *testing.T) {
	w := newTown(t)
	b := newTab(t, w)
	b.remember("console", w.as(adminPhone))
	b.open("/console#/shops")
	b.press("main", "New shop")
	for label, text := range map[string]string{"Address": "1 Canal Walk", "Longitude": "120.15", "Latitude": "30.33"} {
		b.fill(label, text)
	}
	b.fill("Name", "Corner Cafe")
	b.enter()
	b.see("h1", "Corner Cafe")
	b.fill("Name", "Corner Canteen")
	b.enter()
	b.see("h1", "Corner Canteen")

	b.press(".side", "Staff")
	b.press("main", "Add someone")
	b.fill("Phone number", "13712345678")
	b.fill("Their shops", "canteen")
	b.press(".chips", "Corner Canteen")
	b.confirm("Add")
	b.see("tbody", "137****5678")
	shops := apptest.Data[[]struct{ Name string }](w.api.Call(w.as("13712345678"), "GET /admin/shops", nil))
	if len(shops) != 1 || shops[0].Name != "Corner Canteen" {
		t.Errorf("the new merchant has %v", shops)
	}
	b.press(".side", "Staff log")
	b.see("tbody", "Corner Canteen")
}
