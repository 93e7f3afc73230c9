package catalogue_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/catalogue"
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestTextsChangeAtAnyTimeAndPricesUntilTheFirstOrder(t *testing.T) {
	c := newChain(t)
	other := c.StartAPI()
	saleID, ordinary := idIn(c.postSale(nil)), idIn(c.postVoucher(nil))
	testkit.Equal(t, "titles", titlesAt(other, c.shop), []string{"双人套餐", "代金券"})

	c.edit(saleID, fields{"payValue": 7000, "payWithinSeconds": 600, "limitPerUser": 2}).OK()
	c.edit(ordinary, fields{"payValue": 0}).OK()
	c.edit(ordinary, fields{"limitPerUser": 2}).Refused(fault.Invalid, "limitPerUser: is only for a flash sale")
	c.edit(ordinary, fields{}).Refused(fault.Invalid, "needs a field")
	c.edit(999, fields{"title": "t"}).Refused(fault.NotFound)

	// No worker runs, so this order is still queued.
	first := other.Win(c.buyer, saleID)
	free := c.buyOrdinary(c.buyer, ordinary).OK().OrderID()
	testkit.Equal(t, "the free order", c.api.Order(c.buyer, free).State, inventory.Paid)
	for field, value := range (fields{"payValue": 1, "actualValue": 20000, "payWithinSeconds": 0, "limitPerUser": 1}) {
		c.edit(saleID, fields{field: value, "title": "lost"}).Refused(fault.Invalid, field+": cannot be changed")
	}
	c.edit(ordinary, fields{"payValue": 1}).Refused(fault.Invalid, "has orders")
	c.edit(saleID, fields{"title": " 四人套餐 ", "payValue": 7000}).OK()
	c.api.Call(c.merchant, fmt.Sprint("DELETE /voucher/", ordinary), nil).OK()
	c.edit(ordinary, fields{"rules": "堂食"}).OK()
	testkit.Eventually(t, "the other API follows", func() bool {
		return slices.Equal(titlesAt(other, c.shop), []string{"四人套餐"}) && other.Watch(saleID).LimitPerUser == 2 &&
			other.Order(c.buyer, first).Title == "四人套餐"
	})
	other.Call(c.buyer, fmt.Sprintf("POST /voucher-order/seckill/%d?unit=2", saleID), nil).OK()

	c.StartWorker()
	stored := other.AwaitState(c.buyer, first, inventory.Unpaid)
	testkit.Equal(t, "price", stored.PayValue, 7000)
	testkit.Equal(t, "minutes to pay", stored.PayBy.Sub(stored.CreateTime.Time).Round(time.Minute), 10*time.Minute)

	events := c.api.ReadFeed(c.merchant, "types=sale.*,voucher.*")
	testkit.Equal(t, "events", apptest.TypesOf(events), "sale.created voucher.created voucher.updated sale.updated "+
		"voucher.updated voucher.updated voucher.withdrawn voucher.updated")
	testkit.Equal(t, "prices in the feed", []int64{*events[0].Data.Amount, *events[2].Data.Amount}, []int64{8000, 7000})
	const logged = `SELECT COUNT(*) FROM tb_staff_log WHERE action = ? AND detail = 'payValue=0' AND result = 'ok'`
	testkit.Equal(t, "lines in the staff log", c.Number(logged, fmt.Sprint("PUT /voucher/", ordinary)), 1)
}

// The edit is refused whenever a purchase has been answered before it, and an order never has both prices.
func TestNoPurchaseSlipsPastAnEditOfThePrice(t *testing.T) {
	c := newChain(t)
	c.StartWorker()
	for round := range 12 {
		buyer, id := c.Person(account.Shopper), ident.Voucher(0)
		buy := func() apptest.Answer { return c.buyOrdinary(buyer, id) }
		if round%2 == 0 {
			id = idIn(c.postVoucher(fields{"payValue": 0}))
		} else {
			id, buy = idIn(c.postSale(fields{"payValue": 0})), func() apptest.Answer { return c.api.BuyPatiently(buyer, id) }
		}
		var bought, edited apptest.Answer
		var both sync.WaitGroup
		both.Go(func() { edited = c.edit(id, fields{"payValue": 500}) })
		both.Go(func() {
			time.Sleep(time.Duration(round) * time.Millisecond)
			bought = buy()
		})
		both.Wait()
		want := inventory.Paid
		if edited.Success {
			want = inventory.Unpaid
		}
		c.AwaitStored()
		testkit.Equal(t, edited.Body, c.api.Order(buyer, bought.OK().OrderID()).State, want)
	}
}

func TestSlipsAreRefusedWhenCreatingAndEditing(t *testing.T) {
	c := newChain(t)
	hour := func(hours int) time.Time { return time.Now().Add(time.Duration(hours) * time.Hour) }
	id := idIn(c.postSale(fields{"beginTime": hour(-3)}))
	strangers := c.Shop()
	for _, bad := range []struct {
		change fields
		code   fault.Code
		says   string
	}{
		{fields{"beginTime": hour(-3), "endTime": hour(-1)}, fault.Invalid, "endTime: is in the past"},
		{fields{"payValue": 10001}, fault.Invalid, "confirmPriceAboveWorth"},
		{fields{"actualValue": 7999}, fault.Invalid, "confirmPriceAboveWorth"},
		{fields{"validUntil": "2020-01-01"}, fault.Invalid, "validUntil: is in the past"},
		{fields{"validUntil": time.Now().Add(30 * time.Minute)}, fault.Invalid, "validUntil: must not be before"},
		{fields{"validFrom": "2090-01-02", "validUntil": "2090-01-01"}, fault.Invalid, "must be after validFrom"},
		{fields{"validFrom": "2090-01-02", "validUntil": "2090-01-03", "validDays": []int{6, 7}}, fault.Invalid, "validDays: "},
		{fields{"validUntil": "01/02/2090"}, fault.Invalid, "validUntil: "},
		{fields{"validDays": []int{0}}, fault.Invalid, "validDays: must be from 1 to 7"},
		{fields{"limitPerUser": 0}, fault.Invalid, "limitPerUser: "},
		{fields{"limitPerUser": 11}, fault.Invalid, "limitPerUser: "},
		{fields{"shopIds": []int64{c.branch, strangers}}, fault.Forbidden, fmt.Sprint("shop ", strangers)},
	} {
		c.postSale(bad.change).Refused(bad.code, bad.says)
		c.edit(id, bad.change).Refused(bad.code, bad.says)
	}
	testkit.Equal(t, "vouchers", c.Number(`SELECT COUNT(*) FROM tb_voucher`), 1)

	c.edit(id, fields{"payValue": 10001, "confirmPriceAboveWorth": true, "validUntil": hour(2)}).OK()
	c.edit(id, fields{"title": "no second question"}).OK()
	c.edit(id, fields{"endTime": hour(3)}).Refused(fault.Invalid, "validUntil: must not be before")
	c.edit(id, fields{"offerSeconds": 5}).Refused(fault.Invalid, "offerSeconds: ")
	c.edit(id, fields{"endTime": time.Now()}).OK()
	c.api.BuyPatiently(c.buyer, id).Refused(fault.Ended)
}

func TestAPriceThatCannotBePaidIsRefused(t *testing.T) {
	t.Parallel()
	tooLow := fault.Field("payValue", "太低", "is too low")
	editor := catalogue.Editor{CheckPrice: func(int64) error { return tooLow }}
	typed := catalogue.NewVoucher{ShopID: 1, Title: "t", PayValue: new(int64(1)), ActualValue: new(int64(1))}
	_, err := editor.CreateVoucher(t.Context(), account.Staff{Role: account.Admin}, typed)
	testkit.Equal(t, "the refusal", fmt.Sprint(err), tooLow.English)
}

func TestTermsThatWereBoughtCanOnlyBeWidened(t *testing.T) {
	c := newChain(t)
	id := idIn(c.postVoucher(fields{
		"validFrom": "2090/1/1", "validUntil": " 2090年3月31日 ", "validDays": []int{7, 6, 6}, "shopIds": []int64{c.branch},
	}))
	asRead := apptest.Data[fields](c.api.Call(apptest.Nobody, fmt.Sprint("GET /voucher/", id), nil))
	testkit.Equal(t, "terms", fmt.Sprint(asRead["validFrom"], " ", asRead["validUntil"], asRead["validDays"], asRead["refundExpired"]),
		"2090-01-01T00:00:00+08:00 2090-03-31T23:59:59.999+08:00[6 7] true")
	orderID := c.buyOrdinary(c.buyer, id).OK().OrderID()
	testkit.Equal(t, "the order's terms", c.api.Order(c.buyer, orderID).Terms, c.read(id).Terms)
	c.edit(id, asRead).OK()
	testkit.Equal(t, "the copy's terms", c.read(idIn(c.api.Call(c.merchant, "POST /voucher", asRead))).Terms, c.read(id).Terms)

	for field, value := range (fields{
		"validFrom": "2090-01-02", "validUntil": "2090-03-30", "validDays": []int{5, 6}, "shopIds": []int{}, "refundExpired": false,
	}) {
		c.edit(id, fields{field: value}).Refused(fault.Invalid, field+": cannot be narrowed")
	}
	c.edit(id, fields{"validFrom": "", "validUntil": "", "validDays": []int{}}).OK()
	c.edit(id, fields{"validUntil": "2099-01-01"}).Refused(fault.Invalid, "cannot be narrowed")
	testkit.Equal(t, "logged", c.Number(`SELECT COUNT(*) FROM tb_staff_log WHERE detail LIKE '%validUntil=""%'`), 1)
}

func TestADraftDoesNotExistForShoppersUntilItIsPublished(t *testing.T) {
	c := newChain(t)
	other := c.StartAPI()
	soon := time.Now().Add(30 * time.Minute)
	ordinary, saleID := idIn(c.postVoucher(fields{"draft": true})), idIn(c.postSale(fields{"draft": true}))
	drawID := idIn(c.postSale(fields{"draft": true, "draw": true}))
	discarded := idIn(c.postSale(fields{"draft": true}))
	c.api.Call(c.merchant, fmt.Sprint("DELETE /voucher/", discarded), nil).OK()
	c.edit(discarded, fields{"draft": false}).Refused(fault.WrongState)
	c.edit(saleID, fields{"addStock": -2, "endTime": time.Now().Add(2 * time.Hour), "offerSeconds": 60, "payValue": 100}).OK()

	for _, api := range []*apptest.API{c.api, other} {
		drafts := apptest.Data[[]catalogue.Listing](api.Call(c.merchant, "GET /admin/vouchers", nil))
		testkit.Equal(t, "drafts that staff see", len(slices.DeleteFunc(drafts, func(l catalogue.Listing) bool { return !l.Draft })), 4)
		for _, id := range []ident.Voucher{ordinary, saleID, drawID, discarded} {
			for _, route := range []string{
				"GET /voucher/%d", "GET /voucher/seckill/%d", "GET /voucher/seckill/%d/draw", "GET /voucher/seckill/%d/eligibility",
				"POST /voucher-order/seckill/%d", "POST /voucher-order/voucher/%d",
				"POST /voucher/seckill/%d/waiting", "POST /voucher/seckill/%d/reminder",
			} {
				api.Call(c.buyer, fmt.Sprintf(route, id), nil).Refused(fault.NotFound)
			}
		}
		testkit.Equal(t, "the shop's list", titlesAt(api, c.shop), nil)
		testkit.Equal(t, "current sales", string(api.Call(apptest.Nobody, "GET /voucher/seckill", nil).OK().Data), "[]")
	}
	testkit.Equal(t, "events", apptest.TypesOf(c.api.ReadFeed(c.merchant, "")), "")
	c.Audit(saleID)
	c.Audit(drawID)

	c.edit(drawID, fields{"draft": false}).Refused(fault.Invalid, "beginTime: must be in the future")
	c.edit(drawID, fields{"draft": false, "beginTime": soon}).OK()
	c.edit(saleID, fields{"draft": false}).OK()
	c.edit(ordinary, fields{"draft": false}).OK()
	testkit.Equal(t, "events", apptest.TypesOf(c.api.ReadFeed(c.merchant, "")), "sale.created sale.created voucher.created")
	other.Win(c.buyer, saleID)
	other.Call(c.buyer, fmt.Sprintf("POST /voucher/seckill/%d/waiting", drawID), nil).OK()
	c.buyOrdinary(c.buyer, ordinary).OK()
	testkit.Eventually(t, "the other API lists them", func() bool {
		return len(titlesAt(other, c.shop)) == 3 && other.Watch(saleID).Stock == 2
	})
	c.edit(saleID, fields{"draft": true}).Refused(fault.Invalid, "draft: ")
}
