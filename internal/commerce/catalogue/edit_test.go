package catalogue_test

import (
	"fmt"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/catalogue"
	"snapup/internal/commerce/report"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestEditsTakeEffectOnEveryInstanceAtOnce(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	a, b := stack.StartAPI(), stack.StartAPI()
	admin, buyers := stack.Person(account.Admin), stack.Buyers(5)
	id := stack.Sale(a, 2)
	edit := func(change apptest.Fields) apptest.Answer {
		return a.Call(admin, fmt.Sprintf("PUT /voucher/seckill/%d", id), change)
	}
	b.Win(buyers[0], id)

	edit(apptest.Fields{"paused": true}).OK()
	b.Buy(buyers[1], id).Refused(fault.Paused)
	b.Buy(buyers[0], id).Refused(fault.AlreadyBought)
	edit(apptest.Fields{"paused": false, "beginTime": time.Now().Add(time.Minute)}).OK()
	b.Buy(buyers[1], id).Refused(fault.NotStarted)

	// The queued order's unit is sold, although MySQL's stock still has it.
	edit(apptest.Fields{"addStock": -2, "paused": true}).Refused(fault.Invalid, "addStock", "1 unsold")
	edit(apptest.Fields{"addStock": 1, "endTime": time.Now()}).Refused(fault.Invalid, "endTime")
	edit(apptest.Fields{"addStock": catalogue.MaxUnits}).Refused(fault.Invalid, "addStock")
	edit(apptest.Fields{"stock": 5}).Refused(fault.Invalid, "addStock")
	testkit.Equal(t, "stock",
		apptest.Data[sale.Live](edit(apptest.Fields{"addStock": -1, "beginTime": "2020-01-01 00:00"})).Stock, 0)
	b.Buy(buyers[1], id).Refused(fault.SoldOut)

	edit(apptest.Fields{"addStock": 3}).OK()
	testkit.Equal(t, "winners", len(apptest.Told(apptest.Crowd(id, buyers[1:], b))), 3)
	breakdown := func() report.Breakdown {
		return apptest.Data[report.Breakdown](b.Call(admin, fmt.Sprintf("GET /voucher/seckill/%d/stock", id), nil))
	}
	testkit.Equal(t, "before storing", breakdown(), report.Breakdown{Total: 4, Queued: 4})
	stack.StartWorker()
	stack.AwaitStored()
	testkit.Equal(t, "after storing", breakdown(), report.Breakdown{Total: 4, Unpaid: 4})
	stack.Audit(id)
}

func TestBreakdownOfABigSaleCatchesUp(t *testing.T) {
	t.Parallel()
	const units = 100_000
	stack := apptest.New(t)
	api, admin := stack.StartAPI(), stack.Person(account.Admin)
	id := stack.Sale(api, units)
	breakdown := func() report.Breakdown {
		return apptest.Data[report.Breakdown](api.Call(admin, fmt.Sprintf("GET /voucher/seckill/%d/stock", id), nil))
	}
	testkit.Equal(t, "before the purchase", breakdown(), report.Breakdown{Total: units, Left: units})
	api.Win(stack.Buyers(1)[0], id)
	testkit.Eventually(t, "the purchase shows", func() bool {
		return breakdown() == report.Breakdown{Total: units, Left: units - 1, Queued: 1}
	})
}
