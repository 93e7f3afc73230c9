package httpapi_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/httpapi"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func startWithAdmin(t *testing.T) (*apptest.Stack, *apptest.API, apptest.Person) {
	t.Parallel()
	stack := apptest.New(t)
	return stack, stack.StartAPI(apptest.Dev), stack.Person(account.Admin)
}

func TestEveryStaffRouteRefusesANameThatItDoesNotKnow(t *testing.T) {
	_, api, admin := startWithAdmin(t)
	for _, route := range api.Routes() {
		if route.Access < httpapi.AtCounter {
			continue
		}
		call := route.Method + " " + regexp.MustCompile(`{\w+}`).ReplaceAllString(route.Path, "1")
		api.Call(admin, call+"?colour=red", nil).Refused(fault.Invalid, "colour: ", "parameter")
		if route.Method == http.MethodPut && strings.HasSuffix(route.Path, "/invited") { // Its body is not JSON.
			continue
		}
		answer := api.Call(admin, call, `{"colour":"red"}`).Refused(fault.Invalid, "colour: ", "field")
		testkit.Equal(t, call, answer.Status, http.StatusBadRequest)
	}
}

func TestAMisspeltNameIsRefusedWithTheNearest(t *testing.T) {
	stack, api, admin := startWithAdmin(t)
	body := apptest.SaleBody(stack.Shop(), 5, apptest.Fields{"paused": true, "payWithinSecond": 900})
	api.Call(admin, "POST /voucher/seckill", body).Refused(fault.Invalid, "payWithinSecond: ", "nearest is payWithinSeconds")
	api.Call(admin, "GET /admin/orders/export?before=1", nil).Refused(fault.Invalid, "before: ")
	api.Call(admin, "GET /admin/orders?voucher_id=1", nil).Refused(fault.Invalid, "nearest is voucherId")
	api.Call(admin, "GET /admin/orders?state=paid&state=unpaid", nil).Refused(fault.Invalid, "more than once")
	api.Call(admin, "PUT /voucher/seckill/1", `{"paused":true,"Paused":false}`).Refused(fault.Invalid, "more than once")
	api.Call(admin, "PUT /user/me", `{"nick_name":"a"}`).Refused(fault.Invalid, "nearest is nickName")
	api.Call(admin, "PUT /user/me?from=home", `{"nickName":"a","radio":"1"}`).OK()
	testkit.Equal(t, "vouchers", stack.Number(`SELECT COUNT(*) FROM tb_voucher`), 0)

	saleID := stack.Sale(api, 5, apptest.Fields{"paused": true, "updateTime": "2022-01-04T09:42:39", "note": nil})
	api.BuyPatiently(stack.Buyers(1)[0], saleID).Refused(fault.Paused)
}

func TestAnObjectCanBeSentBackButOnlyPartsOfItChanged(t *testing.T) {
	stack, api, admin := startWithAdmin(t)
	saleID := stack.Sale(api, 5)
	read := func(path string, id any) apptest.Fields {
		return apptest.Data[apptest.Fields](api.Call(admin, fmt.Sprint("GET ", path, id), nil))
	}
	edit := fmt.Sprint("PUT /voucher/seckill/", saleID)
	listed, watched := read("/voucher/", saleID), read("/voucher/seckill/", saleID)
	api.Call(admin, "POST /voucher/seckill", listed).OK()
	api.Win(stack.Buyers(1)[0], saleID)
	api.Call(admin, edit, watched).OK()
	listed["paused"] = true
	api.Call(admin, edit, listed).OK()

	for name, value := range (apptest.Fields{
		"stock": 1000, "payValue": 800, "shopId": 99, "total": 6, "withdrawn": true, "payWithinSeconds": 60, "id": 99,
	}) {
		api.Call(admin, edit, apptest.Fields{"paused": false, name: value}).Refused(fault.Invalid, name+": cannot be")
	}
	api.Call(admin, edit, `{"paused":false,"stock":5}`).Refused(fault.Invalid, "use addStock")
	api.Call(admin, edit, `{"paused":false,"stock":2,"total":5}`).Refused(fault.Invalid, "use addStock")
	testkit.Equal(t, "paused", api.Watch(saleID).Paused, true)

	shop := read("/shop/", apptest.Data[int64](api.Call(admin, "POST /shop",
		`{"name":"a","typeId":1,"address":"b","x":120,"y":30}`)))
	api.Call(admin, "PUT /shop", shop).OK()
	api.Call(admin, "POST /shop", shop).OK()

	member := apptest.Data[[]apptest.Fields](api.Call(admin, "GET /admin/staff", nil))[0]
	api.Call(admin, "PUT /admin/staff", member).OK()
	member["nickName"] = "other"
	api.Call(admin, "PUT /admin/staff", member).Refused(fault.Invalid, "nickName")
}

func TestValuesAreReadAsSpringReadsThemUnlessThatLosesSomething(t *testing.T) {
	stack, api, admin := startWithAdmin(t)
	shopID := stack.Shop()
	create := func(title, payValue string) apptest.Answer {
		return api.Call(admin, "POST /voucher",
			fmt.Sprintf("\uFEFF"+`{"shopId":"%d","title":%s,"payValue":%s,"actualValue":9000,"status":""}`, shopID, title, payValue))
	}
	for _, typed := range []string{`8000`, `"8000"`, `" 8000 "`, `8000.0`, `"8000.00"`, `8e3`} {
		id := apptest.Data[ident.Voucher](create(`100`, typed))
		testkit.Equal(t, typed, stack.Number(`SELECT pay_value FROM tb_voucher WHERE id = ? AND title = '100'`, id), 8000)
	}
	for _, typed := range []string{`80.5`, `"80元"`, `"NaN"`, `1e400`, `true`, `""`, `[1]`} {
		create(`"a"`, typed).Refused(fault.Invalid, "")
	}
	create(`"a"`, `80.5`).Refused(fault.Invalid, "payValue")
	create("\"\xb4\xfa\xbd\xf0\xc8\xaf\"", `1`).Refused(fault.Invalid, "not UTF-8")
	create(`"\ud800"`, `1`).Refused(fault.Invalid, "not valid JSON")
	api.Call(admin, "PUT /user/me", "{\"city\":\"\xba\xbc\xd6\xdd\"}").Refused(fault.Invalid, "not UTF-8")
	api.Call(admin, "PUT /user/me", `{"gender":1}`).OK()
	merchant := stack.Person(account.Shopper)
	api.Call(admin, "PUT /admin/staff",
		fmt.Sprintf(`{"phone":%s,"role":"merchant","shopIds":["%d"]}`, merchant.Phone, shopID)).OK()
	testkit.Equal(t, "shops", stack.Number(`SELECT shop_id FROM tb_shop_staff WHERE user_id = ?`, merchant.ID), shopID)
	api.Call(admin, "POST /voucher", `{"title":"`+strings.Repeat("a", 70_000)+`"}`).Refused(fault.TooLarge)
}
