package purchase_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/platform/config"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func countCodes(answers []apptest.Answer) map[fault.Code]int {
	counts := map[fault.Code]int{}
	for _, answer := range answers {
		counts[answer.Code]++
	}
	return counts
}

func stateOf(api *apptest.API, who apptest.Person, orderID ident.Order) inventory.OrderState {
	return apptest.Data[order.Order](api.Call(who, fmt.Sprintf("GET /voucher-order/%d", orderID), nil)).State
}

func TestOneBuyerRacingGetsOneOrder(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	a, b := stack.StartAPI(), stack.StartAPI()
	stack.StartWorker()
	id := stack.Sale(a, 100)

	answers := apptest.Crowd(id, slices.Repeat(stack.Buyers(1), 200), a, b)

	if counts := countCodes(answers); counts[""] > 1 || counts[""]+counts[fault.AlreadyBought] != 200 {
		t.Fatalf("want one success and the rest already_bought, got %v", counts)
	}
	stack.AwaitStored()
	testkit.Equal(t, "orders", stack.LiveOrders(id), apptest.Told(answers))
	testkit.Equal(t, "units left", stack.Audit(id).Left, 99)
}

func TestTenThousandBuyersGetExactlyTheHundredUnits(t *testing.T) {
	stack := apptest.New(t)
	a, b := stack.StartAPI(), stack.StartAPI()
	for range 3 {
		stack.StartWorker()
	}
	id := stack.Sale(a, 100)
	buyers := stack.Buyers(10_000)

	answers := apptest.Crowd(id, buyers, a, b)

	testkit.Equal(t, "sold out", countCodes(answers)[fault.SoldOut], 9900)
	stack.AwaitStored()
	testkit.Equal(t, "orders", stack.LiveOrders(id), apptest.Told(answers))
	testkit.Equal(t, "order count", len(apptest.Told(answers)), 100)
	testkit.Equal(t, "stock in MySQL", stack.Number(`SELECT stock FROM tb_seckill_voucher WHERE voucher_id = ?`, id), 0)
	stack.Audit(id)

	winner := slices.IndexFunc(answers, func(a apptest.Answer) bool { return a.OrderID() != 0 })
	testkit.Equal(t, "a winner's repeat",
		b.Buy(buyers[winner], id).Refused(fault.AlreadyBought).OrderID(), answers[winner].OrderID())
}

func TestOneBatchServesManySales(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI(func(s *apiapp.Settings) { s.Catalogue.Streams = 3 })
	stack.StartWorker()
	buyers := stack.Buyers(60)
	type outcome struct {
		id     ident.Voucher
		stock  int
		orders []ident.Order
	}
	outcomes := make(chan outcome)
	for stock := range 12 {
		id := stack.Sale(api, stock*5)
		go func() { outcomes <- outcome{id, stock * 5, apptest.Told(apptest.Crowd(id, buyers, api))} }()
	}
	for range 12 {
		got := <-outcomes
		id, stock, orders := got.id, got.stock, got.orders
		testkit.Equal(t, "winners", len(orders), stock)
		testkit.Eventually(t, "the orders are stored", func() bool {
			return slices.Equal(stack.LiveOrders(id), orders)
		})
		stack.Audit(id)
	}
	testkit.Equal(t, "streams in use", stack.Number(`SELECT COUNT(DISTINCT stream) FROM tb_seckill_voucher`), 3)
}

func TestRefusalsChangeNoStock(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	buyer := stack.Buyers(1)[0]
	early := stack.Sale(api, 5, apptest.Fields{"beginTime": time.Now().Add(time.Minute)})
	over := stack.Sale(api, 5)
	api.Call(stack.Person(account.Admin), fmt.Sprint("PUT /voucher/seckill/", over),
		apptest.Fields{"endTime": time.Now().Add(-time.Second)}).OK()
	ordinary := apptest.Data[ident.Voucher](api.Call(stack.Person(account.Admin), "POST /voucher",
		apptest.Fields{"shopId": stack.Shop(), "title": "代金券", "payValue": 1, "actualValue": 2}))

	api.Buy(buyer, early).Refused(fault.NotStarted)
	api.Buy(buyer, over).Refused(fault.Ended)
	api.Buy(buyer, ordinary).Refused(fault.NotFound)
	api.Buy(buyer, 987654321).Refused(fault.NotFound)
	api.Buy(buyer, -1).Refused(fault.NotFound)
	for _, id := range []string{"abc", "1.5", "99999999999999999999"} {
		refusal := api.Call(buyer, "POST /voucher-order/seckill/"+id, nil).Refused(fault.Invalid, "id")
		testkit.Equal(t, id, refusal.Status, http.StatusBadRequest)
	}
	for _, who := range []apptest.Person{apptest.Nobody, {Token: "made-up"}, {Token: "Bearer "}} {
		testkit.Equal(t, "status", api.Buy(who, early).Refused(fault.Unauthorized).Status, http.StatusUnauthorized)
	}
	testkit.Equal(t, "stock", []int64{api.Watch(early).Stock, api.Watch(over).Stock}, []int64{5, 5})
	testkit.Equal(t, "entries", stack.Redis.XLen(t.Context(), inventory.FirstStream).Val(), 0)
}

func TestAnOrderIsVisibleToItsOwnerFromTheMomentOfPurchase(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	a, b := stack.StartAPI(), stack.StartAPI()
	id := stack.Sale(a, 10)
	buyers := stack.Buyers(10)
	buyers[0].Token = "bearer " + buyers[0].Token

	// No worker has ever run, and b has not heard of the sale.
	answers := apptest.Crowd(id, buyers, b)
	orderID := answers[0].OrderID()
	mine := apptest.Data[[]order.Order](a.Call(buyers[0], "GET /api/voucher-order/of/me", nil))
	if len(mine) != 1 || mine[0].ID != orderID || mine[0].State != inventory.Queued || mine[0].Title != "双人套餐" {
		t.Fatalf("my orders: %+v", mine)
	}
	testkit.Equal(t, "state", stateOf(a, buyers[0], orderID), inventory.Queued)
	a.Call(buyers[1], fmt.Sprintf("GET /voucher-order/%d", orderID), nil).Refused(fault.NotFound)
	testkit.Equal(t, "queued", stack.Audit(id).Queued, 10)

	stack.StartWorker()
	testkit.Eventually(t, "the order is stored", func() bool {
		return stateOf(a, buyers[0], orderID) == inventory.Unpaid
	})
	stack.AwaitStored()
	testkit.Equal(t, "orders", stack.LiveOrders(id), apptest.Told(answers))
	testkit.Equal(t, "my orders",
		len(apptest.Data[[]order.Order](a.Call(buyers[0], "GET /voucher-order/of/me", nil))), 1)
	a.Call(buyers[1], fmt.Sprintf("GET /voucher-order/%d", orderID), nil).Refused(fault.NotFound)
}

func TestSellingGoesOnWhileMySQLIsDown(t *testing.T) {
	t.Parallel()
	mysql, dsn := testkit.OwnMySQL(t)
	stack := apptest.On(t, config.Stores{RedisURL: testkit.Redis(t).URL(), MySQLDSN: dsn})
	a, b := stack.StartAPI(), stack.StartAPI()
	stack.StartWorker()
	id := stack.Sale(a, 300)
	buyers := stack.Buyers(400)

	mysql.Stop()
	answers := apptest.Crowd(id, buyers, a, b)
	testkit.Equal(t, "winners", len(apptest.Told(answers)), 300)
	winner := slices.IndexFunc(answers, func(a apptest.Answer) bool { return a.OrderID() != 0 })
	testkit.Equal(t, "state", stateOf(b, buyers[winner], answers[winner].OrderID()), inventory.Queued)
	a.Call(apptest.Nobody, "GET /readyz", nil).OK()

	apptest.Must(t, mysql.Start(t.Context()))
	stack.AwaitStored()
	testkit.Equal(t, "orders", stack.LiveOrders(id), apptest.Told(answers))
	testkit.Equal(t, "dead letters", stack.Redis.XLen(t.Context(), ingest.DeadStream).Val(), 0)
}

func TestBuyersAreToldBusyPastTheBacklogLimit(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI(func(s *apiapp.Settings) { s.Purchases.BacklogLimit = 3 })
	id := stack.Sale(api, 10)
	buyers := stack.Buyers(4)
	apptest.Crowd(id, buyers[:3], api)

	busy := api.Buy(buyers[3], id).Refused(fault.Busy)
	testkit.Equal(t, "status",
		[]any{busy.Status, busy.Header.Get("Retry-After")}, []any{http.StatusServiceUnavailable, "1"})
	api.Buy(buyers[0], id).Refused(fault.AlreadyBought)
	testkit.Equal(t, "stock", api.Watch(id).Stock, 7)

	stack.StartWorker()
	api.BuyPatiently(buyers[3], id).OK()
}

func TestOneBuyersAttemptsAreLimited(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI(func(s *apiapp.Settings) { s.Purchases.BuyerAttempts = 5 })
	id := stack.Sale(api, 0)
	buyers := stack.Buyers(2)

	testkit.Eventually(t, "the buyer is slowed down", func() bool {
		return api.Buy(buyers[0], id).Status == http.StatusTooManyRequests
	})
	api.Buy(buyers[1], id).Refused(fault.SoldOut)
}

func TestTooFewReplicasMeanBusyAndNoSale(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI(func(s *apiapp.Settings) { s.Purchases.MinReplicas = 1 })
	id := stack.Sale(api, 1)

	api.Buy(stack.Buyers(1)[0], id).Refused(fault.Busy)
	testkit.Equal(t, "stock", api.Watch(id).Stock, 1)
}

func TestAFinishedSaleReleasesItsKeysAndCanReopen(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	admin, buyers := stack.Person(account.Admin), stack.Buyers(2)
	id := stack.Sale(api, 2)
	route := fmt.Sprintf("PUT /voucher/seckill/%d", id)
	orderID := api.BuyPatiently(buyers[0], id).OrderID()

	api.Call(admin, route, apptest.Fields{"endTime": time.Now().Add(-30 * time.Second)}).OK()
	stack.StartWorker()
	testkit.Eventually(t, "the keys are released", func() bool {
		return len(stack.Redis.Keys(t.Context(), "{stream.orders}:sale:*").Val()) == 0
	})
	testkit.Equal(t, "the holder's order", api.Buy(buyers[0], id).Refused(fault.AlreadyBought).OrderID(), orderID)
	api.Buy(buyers[1], id).Refused(fault.Ended)
	testkit.Equal(t, "stock", api.Watch(id).Stock, 1)

	api.Call(admin, route, apptest.Fields{"endTime": time.Now().Add(time.Hour)}).OK()
	api.BuyPatiently(buyers[0], id).Refused(fault.AlreadyBought)
	api.BuyPatiently(buyers[1], id).OK()
}
