package purchase_test

import (
	"fmt"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/waitlist"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func limitOf(units int) apptest.Fields { return apptest.Fields{"limitPerUser": units} }

// finish withdraws a sale, and waits until only MySQL has it.
func finish(t *testing.T, stack *apptest.Stack, api *apptest.API, id ident.Voucher) {
	api.Call(stack.Person(account.Admin), fmt.Sprint("DELETE /voucher/", id), nil).OK()
	testkit.Eventually(t, "the sale has left Redis", func() bool {
		return stack.Redis.Exists(t.Context(), fmt.Sprint("{stream.orders}:sale:", id)).Val() == 0
	})
}

func TestEachUnitIsSoldOnceAndItsHolderIsToldSo(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, people := stack.StartAPI(), stack.Buyers(2)
	id, buyer, other := stack.Sale(api, 2, limitOf(3)), people[0], people[1]
	third, first := api.BuyUnit(buyer, id, 3).OK().OrderID(), api.Win(buyer, id)

	check := func(when string, forOthers fault.Code) {
		t.Helper()
		api.BuyPatiently(other, id).Refused(forOthers)
		api.BuyUnit(buyer, id, 2).Refused(forOthers)
		testkit.Equal(t, when+": unit 1", api.BuyUnit(buyer, id, 1).Refused(fault.AlreadyBought).OrderID(), first)
		testkit.Equal(t, when+": unit 3", api.BuyUnit(buyer, id, 3).Refused(fault.AlreadyBought).OrderID(), third)
		for _, who := range people {
			api.BuyUnit(who, id, 4).Refused(fault.Invalid, "unit", "3")
		}
		units := map[ident.Order]int64{}
		list := api.Call(buyer, fmt.Sprint("GET /voucher-order/of/me?voucherId=", id), nil)
		for _, found := range apptest.Data[[]order.Order](list) {
			units[found.ID] = found.Unit.Number()
		}
		testkit.Equal(t, when+": the buyer's orders", units, map[ident.Order]int64{first: 1, third: 3})
	}
	check("queued", fault.SoldOut)
	testkit.Equal(t, "the order's state", api.Order(buyer, third).State, inventory.Queued)
	if body := api.Call(buyer, fmt.Sprint("GET /voucher-order/", first), nil).Body; strings.Contains(body, `"unit"`) {
		t.Errorf("a first unit is named in %s", body)
	}
	testkit.Equal(t, "queued orders", stack.Audit(id).Queued, 2)

	apptest.Must(t, stack.Redis.FlushAll(t.Context()).Err())
	stack.LogIn(people...)
	check("after a wipe", fault.SoldOut)
	testkit.Equal(t, "stored orders", stack.Audit(id).Stored, 2)

	finish(t, stack, api, id)
	check("after the sale", fault.Ended)
}

func TestAnUnclearUnitBuysNothing(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, buyer := stack.StartAPI(), stack.Buyers(1)[0]
	id, plain := stack.Sale(api, 5, limitOf(2)), stack.Sale(api, 5)
	buy := func(query string) apptest.Answer {
		return api.Call(buyer, fmt.Sprintf("POST /voucher-order/seckill/%d?%s", id, query), nil)
	}

	for _, query := range []string{
		"unit=0", "unit=-1", "unit=11", "unit=258", "unit=99999999999999999999", "unit=", "unit", "unit=two", "unit=1.5",
		"unit=1&unit=2", "Unit=2", "units=2",
	} {
		buy(query).Refused(fault.Invalid, "nit")
	}
	api.BuyUnit(buyer, plain, 2).Refused(fault.Invalid, "unit", "1")
	testkit.Equal(t, "units left", stack.Audit(id).Left+stack.Audit(plain).Left, 10)

	testkit.Equal(t, "the unit", api.Order(buyer, buy("t=1&unit=02").OK().OrderID()).Unit, 2)
	testkit.Equal(t, "the unit", api.Order(buyer, buy("t=1").OK().OrderID()).Unit, inventory.FirstUnit)
}

func TestAKeyStandsForOneUnit(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, buyer := stack.StartAPI(), stack.Buyers(1)[0]
	id := stack.Sale(api, 5, limitOf(3))
	buy := func(unit int) apptest.Answer {
		return api.BuyUnit(buyer, id, unit, "Idempotency-Key", "5f0c1b52-second-unit")
	}
	won := buy(2).OK()
	check := func(when string) {
		t.Helper()
		testkit.Equal(t, when, buy(2).Body, won.Body)
		buy(1).Refused(fault.Invalid, "Idempotency-Key")
		buy(3).Refused(fault.Invalid, "Idempotency-Key")
	}
	check("queued")

	stack.StartWorker()
	stack.AwaitStored()
	api.AsBuyer(buyer, "cancel", won.OrderID()).OK()
	testkit.Equal(t, "the cancelled order's unit", api.Order(buyer, won.OrderID()).Unit, 2)
	apptest.Must(t, stack.Redis.FlushAll(t.Context()).Err())
	stack.LogIn(buyer)
	check("cancelled, and after a wipe")

	finish(t, stack, api, id)
	check("after the sale")
	testkit.Equal(t, "orders", stack.Number(`SELECT COUNT(*) FROM tb_voucher_order`), 1)
}

func TestTheWaitingListIsForThoseWithNothingAndAnOfferIsOneUnit(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, people := stack.StartAPI(), stack.Buyers(3)
	id, holder, next, last := stack.Sale(api, 3, limitOf(3)), people[0], people[1], people[2]
	var orders []ident.Order
	for unit := 1; unit <= 3; unit++ {
		orders = append(orders, api.BuyUnit(holder, id, unit).OK().OrderID())
	}
	api.OnSale(next, id, "POST /waiting", nil).OK()
	api.OnSale(last, id, "POST /waiting", nil).OK()

	api.AsBuyer(holder, "cancel", orders[0]).OK()
	api.AsBuyer(holder, "cancel", orders[1]).OK()
	testkit.Eventually(t, "both have an offer", func() bool {
		return apptest.Data[waitlist.Place](api.OnSale(last, id, "GET /waiting", nil)).State == waitlist.Offered
	})

	joining := api.OnSale(holder, id, "POST /waiting", nil).Refused(fault.AlreadyBought)
	testkit.Equal(t, "the order that keeps its holder off the list", joining.OrderID(), orders[2])
	api.BuyUnit(holder, id, 2).Refused(fault.SoldOut)
	api.BuyUnit(next, id, 2).OK()
	api.BuyUnit(next, id, 1).Refused(fault.SoldOut)
	api.Win(last, id)
	testkit.Equal(t, "units on offer", stack.Audit(id).Offered, 0)
}

func TestFreeUnitsArePaidFromTheStart(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, buyer := stack.StartAPI(), stack.Buyers(1)[0]
	id := stack.Sale(api, 3, limitOf(2), apptest.Fields{"payValue": 0})
	stack.StartWorker()

	first := api.AwaitState(buyer, api.Win(buyer, id), inventory.Paid)
	second := api.AwaitState(buyer, api.BuyUnit(buyer, id, 2).OK().OrderID(), inventory.Paid)

	if second.Unit != 2 || first.RedeemCode == second.RedeemCode {
		t.Errorf("got %+v and %+v", first, second)
	}
	testkit.Equal(t, "stored orders", stack.Audit(id).Stored, 2)
}
