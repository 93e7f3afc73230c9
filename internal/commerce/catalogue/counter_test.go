package catalogue_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/actions"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/reviews/shop"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestTheCounterHoldsToTheValidity(t *testing.T) {
	c := newChain(t)
	inThreeDays := calendar.Now().AddDate(0, 0, 3)
	day := inThreeDays.Format(time.DateOnly)
	id := idIn(c.postVoucher(fields{"validFrom": day, "validUntil": "2090-01-01", "validDays": []int{(int(inThreeDays.Weekday())+6)%7 + 1}}))
	kept := idIn(c.postVoucher(fields{"validUntil": "2090-01-01", "refundExpired": false}))
	_, code := c.code(id)
	_, unused := c.code(kept)
	unpaid := c.buyOrdinary(c.buyer, kept).OK().OrderID()

	c.api.Redeem(c.merchant, code).Refused(fault.WrongState, "not valid yet", day+" 00:00")
	c.edit(id, fields{"validFrom": ""}).OK()
	c.api.Redeem(c.merchant, code).Refused(fault.WrongState, "only on "+inThreeDays.Weekday().String(), day)
	c.edit(id, fields{"validDays": []int{}}).OK()
	c.api.Redeem(c.merchant, code).OK()

	expired := func(now time.Time) []ident.Voucher {
		ids, err := voucher.ExpiredForRefund(t.Context(), c.DB, now)
		apptest.Must(t, err)
		return ids
	}
	testkit.Equal(t, "expired by a clock that is ahead", expired(time.Now().AddDate(100, 0, 0)), nil)
	c.Exec(`UPDATE tb_voucher SET valid_until = NOW(3) - INTERVAL 1 MINUTE`)
	testkit.Equal(t, "expired by MySQL's clock alone", expired(time.Now().Add(-time.Hour)), nil)
	testkit.Equal(t, "expired", expired(time.Now()), []ident.Voucher{id})

	c.api.Redeem(c.merchant, unused).Refused(fault.WrongState, "has expired")
	c.buyOrdinary(c.buyer, kept).Refused(fault.Ended, "expired")
	c.api.AsStaff(c.merchant, "mark-paid", unpaid).Refused(fault.Ended, "expired")
}

func TestAVoucherOfSeveralShopsIsRedeemedAtAnyOfThem(t *testing.T) {
	c := newChain(t)
	third := c.Shop()
	cashier, outsider := c.Person(account.Cashier, c.branch), c.Person(account.Cashier, third)
	id := idIn(c.postVoucher(fields{"shopId": nil, "shopIds": []int64{c.shop, c.branch, c.branch}}))
	both := []shop.Named{{ID: c.shop, Name: "拾光小馆"}, {ID: c.branch, Name: "分店"}}
	testkit.Equal(t, "shops", c.read(id).Shops, both)
	testkit.Equal(t, "the branch's list", titlesAt(c.api, c.branch), []string{"代金券"})
	c.edit(id, fields{"shopIds": []int64{c.shop}}).OK()
	testkit.Equal(t, "the list of a branch that was dropped", titlesAt(c.api, c.branch), nil)
	c.edit(id, fields{"shopIds": []int64{c.branch}}).OK()
	c.api.Call(c.Person(account.Merchant, c.branch), fmt.Sprint("PUT /voucher/", id), fields{"title": "t"}).Refused(fault.Forbidden)

	orderID, code := c.code(id)
	redeemAt := func(who apptest.Person, shopID int64) apptest.Answer {
		return c.api.Call(who, "POST /admin/redeem", fields{"code": code, "shopId": shopID})
	}
	c.api.Redeem(outsider, code).Refused(fault.NotFound)
	redeemAt(cashier, c.shop).Refused(fault.Forbidden)
	redeemAt(c.Person(account.Admin), third).Refused(fault.WrongState, "not good at this shop", "分店")
	var choice actions.ShopChoice
	apptest.Must(t, json.Unmarshal(c.api.Redeem(c.merchant, code).Refused(fault.Invalid, "shopId: ").Data, &choice))
	testkit.Equal(t, "the choice", choice.Shops, both)

	used := apptest.Data[order.Record](c.api.Redeem(cashier, code))
	name := apptest.Data[account.User](c.api.Call(cashier, "GET /user/me", nil)).NickName
	testkit.Equal(t, "the redemption", used.Redemption,
		&order.Redemption{ShopID: c.branch, ShopName: "分店", CashierID: cashier.ID, CashierName: name, Time: used.UseTime})
	c.api.Redeem(c.merchant, code).Refused(fault.WrongState, "分店", name, used.UseTime.Format(time.DateTime))
	announced := c.api.ReadFeed(c.merchant, "types=order.redeemed")[0].Data
	testkit.Equal(t, "the event", []int64{announced.RedeemShopID, int64(announced.CashierID)}, []int64{c.branch, int64(cashier.ID)})

	c.api.AsStaff(cashier, "undo-redeem", orderID).Refused(fault.Forbidden)
	c.api.AsStaff(c.Person(account.Merchant, third), "undo-redeem", orderID).Refused(fault.Forbidden)
	c.api.AsStaff(c.Person(account.Merchant, c.branch), "undo-redeem", orderID).OK()
	testkit.Equal(t, "redemptions", c.Number(`SELECT COUNT(*) FROM tb_redemption`), 0)
	testkit.Equal(t, "undone at", c.Number(`SELECT shop_id FROM tb_undone_redemption`), c.branch)
	testkit.Equal(t, "used at", apptest.Data[order.Record](redeemAt(c.merchant, c.shop)).Redemption.ShopID, c.shop)
}

func TestAnAdminAppointsACashier(t *testing.T) {
	c := newChain(t)
	admin, person := c.Person(account.Admin), c.Person(account.Shopper)
	c.api.Call(admin, "PUT /admin/staff", fields{"phone": person.Phone, "role": " Cashier", "shopIds": []int64{c.shop}}).OK()
	var roles []account.Role
	for _, member := range apptest.Data[[]account.Member](c.api.Call(admin, "GET /admin/staff", nil)) {
		roles = append(roles, member.Role)
	}
	testkit.Equal(t, "staff", roles, []account.Role{account.Admin, account.Merchant, account.Cashier})
	me := apptest.Data[account.Me](c.api.Call(person, "GET /user/me", nil))
	testkit.Equal(t, "the cashier", []any{me.Role, me.ShopIDs}, []any{account.Cashier, []int64{c.shop}})
	_, code := c.code(idIn(c.postVoucher(nil)))
	c.api.Redeem(person, code).OK()
}
