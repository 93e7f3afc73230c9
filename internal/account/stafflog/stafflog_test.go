package stafflog_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/account/stafflog"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEveryStaffActionIsLogged(t *testing.T) {
	stack := apptest.New(t)
	api, shop := stack.StartAPI(apptest.Dev), stack.Shop()
	admin := stack.Person(account.Admin)
	merchant := stack.Person(account.Merchant, shop)
	buyer := stack.Person(account.Shopper)
	voucher := apptest.Data[ident.Voucher](api.Call(admin, "POST /voucher/seckill", apptest.SaleBody(shop, 1)))
	id := api.Win(buyer, voucher)
	code := api.PayDemo(buyer, id).RedeemCode

	api.Redeem(merchant, code).OK()
	api.Redeem(merchant, code).Refused(fault.WrongState)
	api.Call(merchant, "POST /admin/redeem", "{").Refused(fault.Invalid)
	api.Call(merchant, "PUT /admin/staff", "{}").Refused(fault.Forbidden)
	api.Call(merchant, fmt.Sprint("GET /admin/orders/export?shopId=", shop), nil)
	api.Call(merchant, "GET /admin/orders", nil).OK()
	api.Redeem(buyer, code).Refused(fault.Forbidden)
	api.Call(admin, "PUT /admin/staff", apptest.Fields{"phone": buyer.Phone, "role": "admin"}).OK()

	var lines []string
	for _, e := range apptest.Data[[]stafflog.Entry](api.Call(merchant, "GET /api/admin/log", nil)) {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%s", e.Action, e.Detail, e.Subject, e.Result))
	}
	want := []string{
		fmt.Sprintf(`GET /admin/orders/export|shopId="%d"||ok`, shop), "PUT /admin/staff|||forbidden",
		"POST /admin/redeem|||invalid",
		"POST /admin/redeem|code=***||wrong_state", fmt.Sprintf("POST /admin/redeem|code=***|%d|ok", id),
	}
	if !slices.Equal(lines, want) {
		t.Fatalf("the merchant sees\n%q, want\n%q", lines, want)
	}
	all := api.Call(admin, "GET /admin/log", nil)
	if entries := apptest.Data[[]stafflog.Entry](all); len(entries) != 7 || entries[6].Subject != fmt.Sprint(voucher) ||
		strings.Contains(all.Body, buyer.Phone) || !strings.Contains(all.Body, account.MaskPhone(buyer.Phone)) {
		t.Fatalf("the admin sees %s", all.Body)
	}

	stack.Exec(`DROP TABLE tb_staff_log`)
	api.AsStaff(merchant, "undo-redeem", id).Refused(fault.Busy)
	if stack.Number(`SELECT use_time IS NULL FROM tb_voucher_order`) == 1 {
		t.Fatal("an action was carried out with no entry")
	}
}

func TestDetailKeepsNoSecretAndNoWholePhone(t *testing.T) {
	got := stafflog.Detail(url.Values{"token": {"abc"}, "a\nb": {"\xff"}}, map[string]any{
		"phone": "＋86 138 0000 5678", "paused": false, "empty": "", "user": map[string]any{"oldPassword": "x"},
		"reason": "请打138-0000-5678\n订单 138000056780000001", "id": int64(1) << 60,
	})
	want := `a%0Ab="\xff" id=1152921504606846976 paused=false phone=138****5678 ` +
		`reason="请打138****5678\n订单 138000056780000001" token=*** user={oldPassword=***}`
	if got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}
