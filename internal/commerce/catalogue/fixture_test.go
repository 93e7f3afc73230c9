package catalogue_test

import (
	"fmt"
	"maps"
	"testing"

	"snapup/internal/account"
	"snapup/internal/commerce/catalogue"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
)

type fields = apptest.Fields

// chain is a merchant with two shops, and an API.
type chain struct {
	*apptest.Stack
	api             *apptest.API
	shop, branch    int64
	merchant, buyer apptest.Person
}

func newChain(t *testing.T) chain {
	t.Parallel()
	stack := apptest.New(t)
	c := chain{Stack: stack, api: stack.StartAPI(apptest.Dev), shop: stack.Shop(), branch: stack.Shop()}
	stack.Exec(`UPDATE tb_shop SET name = '分店' WHERE id = ?`, c.branch)
	c.merchant, c.buyer = stack.Person(account.Merchant, c.shop, c.branch), stack.Person(account.Shopper)
	return c
}

func (c chain) postVoucher(more fields) apptest.Answer {
	body := fields{"shopId": c.shop, "title": "代金券", "payValue": 8000, "actualValue": 10000}
	maps.Copy(body, more)
	return c.api.Call(c.merchant, "POST /voucher", body)
}

func (c chain) postSale(more fields) apptest.Answer {
	return c.api.Call(c.merchant, "POST /voucher/seckill", apptest.SaleBody(c.shop, 5, more))
}

func idIn(answer apptest.Answer) ident.Voucher { return apptest.Data[ident.Voucher](answer) }

func (c chain) edit(id ident.Voucher, change fields) apptest.Answer {
	return c.api.Call(c.merchant, fmt.Sprint("PUT /voucher/", id), change)
}

func (c chain) read(id ident.Voucher) catalogue.Managed {
	return apptest.Data[catalogue.Managed](c.api.Call(c.merchant, fmt.Sprint("GET /admin/vouchers/", id), nil))
}

func (c chain) buyOrdinary(who apptest.Person, id ident.Voucher) apptest.Answer {
	return c.api.Call(who, fmt.Sprint("POST /voucher-order/voucher/", id), nil)
}

// code buys an ordinary voucher, pays for it, and returns its order and its code.
func (c chain) code(id ident.Voucher) (ident.Order, string) {
	orderID := c.buyOrdinary(c.buyer, id).OK().OrderID()
	c.api.AsStaff(c.merchant, "mark-paid", orderID).OK()
	return orderID, c.api.Order(c.buyer, orderID).RedeemCode
}

func titlesAt(api *apptest.API, shopID int64) (titles []string) {
	for _, listed := range apptest.Data[[]catalogue.Listing](api.Call(apptest.Nobody, fmt.Sprint("GET /voucher/list/", shopID), nil)) {
		titles = append(titles, listed.Title)
	}
	return titles
}
