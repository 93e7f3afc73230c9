package browser_test

import (
	"fmt"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func (b *tab) setValue(name, value string) {
	b.t.Helper()
	b.until(`(name, value) => { const [field] = find('[name=' + name + ']'); return field && (field.value = value); }`, name, value)
}

func TestAMerchantDraftsPublishesEditsAndCopiesASale(t *testing.T) {
	w := newTown(t)
	b := newTab(t, w)
	b.resize(320, 800)
	b.remember("console", w.as(merchantPhone))
	b.open("/console#/sales/new")
	b.press(".chips", "Noodle Hour")
	b.press(".chips", "Coffee")
	b.fill("Title", "Wekend bowl")
	b.fill("Price", "50")
	b.fill("Worth", "40")
	b.fill("Units", "5")
	b.fill("Limit for each buyer", "2")
	b.setValue("validUntil", "2090-03-31")
	b.tick("Mon")
	b.tick("Keep it as a draft")
	b.press("main", "Preview")
	b.see("dialog .terms", "Valid through 2090-03-31")
	b.see("dialog .terms", "Only on Tue, Wed")
	b.see("dialog .terms", "Good at 2 shops")
	b.until(`() => document.documentElement.scrollWidth <= innerWidth`)
	b.press("dialog", "Create")
	b.see("dialog h2", "The price is above the worth")
	b.confirm("That is meant")
	b.see("tbody .badge", "Draft")
	id := w.Number(`SELECT id FROM tb_voucher WHERE title = 'Wekend bowl' AND status = 4`)

	b.press("tbody", "Publish")
	b.confirm("Publish it")
	b.press("tbody", "Wekend bowl")
	b.press("main", "Edit")
	b.fill("Title", "Weekend bowl")
	b.fill("Price", "30")
	b.press("main", "Save")
	b.see(".heading", "¥30")
	const logged = `SELECT COUNT(*) FROM tb_staff_log WHERE detail = 'payValue=3000 title="Weekend bowl"'`
	testkit.Equal(t, "edits that sent only what was changed", w.Number(logged), 1)

	b.press("main", "Copy this sale")
	b.fill("Title", "Second bowl")
	b.press("main", "Create")
	b.see("h1", "Second bowl")
	testkit.Equal(t, "sales with these terms", w.Number(`
		SELECT COUNT(*) FROM tb_voucher v JOIN tb_seckill_voucher k ON k.voucher_id = v.id
		WHERE pay_value = 3000 AND valid_days = 126 AND valid_until > '2090-03-31' AND limit_per_user = 2`), 2)

	t.Log("a shopper sees the terms, and an edit that is made while they wait")
	b.open(fmt.Sprint("/#/sales/", id))
	b.see(".terms", "Refunded if it expires unused")
	w.api.Call(w.as(merchantPhone), fmt.Sprint("PUT /voucher/", id), apptest.Fields{"payValue": 2500}).OK()
	b.see(".price", "¥25")
}

func TestACashierOfTwoShopsSaysWhereTheyAre(t *testing.T) {
	w := newTown(t)
	b := newTab(t, w)
	here, there := w.Shop(), w.Shop()
	w.Exec(`UPDATE tb_shop SET name = 'Canal branch' WHERE id = ?`, there)
	saleID := w.Sale(w.api, 5, apptest.Fields{"shopId": here, "shopIds": []int64{there}, "validUntil": time.Now().AddDate(0, 1, 0)})
	_, code := w.paidOrder(w.as(shopperPhone), saleID)

	b.remember("console", w.Person(account.Cashier, here, there))
	b.open("/console#/orders")
	b.see("h1", "Redeem")
	b.seeNo(".side nav", "")
	b.fill("Code", code)
	b.enter()
	b.see("dialog h2", "Which shop are you at?")
	b.setValue("place", "1")
	b.confirm("Redeem it here")
	b.see(".note.good", "Redeemed")
	b.see("main", "You are at Canal branch")
	b.seeNo("main button", "Undo")
	b.fill("Code", code)
	b.enter()
	b.see(".note.bad", "at Canal branch, by person_")
}
