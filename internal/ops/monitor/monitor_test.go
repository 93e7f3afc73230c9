package monitor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/ops/monitor"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func liveRoute(voucherID ident.Voucher) string {
	return fmt.Sprintf("GET /admin/sales/%d/live", voucherID)
}

func sum(chart monitor.Chart) (all monitor.Outcomes) {
	for _, p := range chart.Points {
		all.Won += p.Outcomes.Won
		all.SoldOut += p.Outcomes.SoldOut
		all.Busy += p.Outcomes.Busy
		all.AlreadyBought, all.Other = all.AlreadyBought+p.Outcomes.AlreadyBought, all.Other+p.Outcomes.Other
	}
	return all
}

func TestTheLiveViewSumsAllInstances(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	one, other := stack.StartAPI(), stack.StartAPI()
	admin, voucherID, buyers := stack.Person(account.Admin), stack.Sale(one, 30), stack.Buyers(50)
	later := stack.Sale(one, 5, apptest.Fields{"beginTime": time.Now().Add(time.Minute)})
	for i, buyer := range buyers {
		[]*apptest.API{one, other}[i%2].BuyPatiently(buyer, voucherID)
	}
	other.BuyPatiently(buyers[0], voucherID).Refused(fault.AlreadyBought)
	other.BuyPatiently(buyers[0], later).Refused(fault.NotStarted)
	other.Buy(buyers[0], 987654).Refused(fault.NotFound)

	var chart monitor.Chart
	await := func(what string, holds func(last monitor.Point) bool) {
		testkit.Eventually(t, what, func() bool {
			chart = apptest.Data[monitor.Chart](one.Call(admin, liveRoute(voucherID), nil))
			return holds(chart.Points[len(chart.Points)-1])
		})
	}
	await("every answer and the backlog show", func(last monitor.Point) bool {
		all := sum(chart)
		all.Busy = 0 // a loaded machine may add some
		return all == monitor.Outcomes{Won: 30, SoldOut: 20, AlreadyBought: 1} &&
			last.Backlog == 30 && last.DelayMs > 0 && last.Stock == 0
	})
	first := chart.Points[0]
	if len(chart.Points) != 120 || chart.Points[119].Time != first.Time+119 || first.Stock == 0 {
		t.Errorf("want 120 seconds that begin in stock, got %d from %+v", len(chart.Points), first)
	}
	if got := sum(apptest.Data[monitor.Chart](other.Call(admin, liveRoute(later), nil))); got.Won+got.SoldOut != 0 {
		t.Errorf("another sale shows %+v", got)
	}

	stack.StartWorker()
	one.Call(admin, fmt.Sprint("PUT /voucher/seckill/", voucherID), apptest.Fields{"addStock": 7}).OK()
	await("the drained stream and the new stock show", func(last monitor.Point) bool {
		return last.Backlog == 0 && last.Stock == 7
	})

	for _, key := range stack.Redis.Keys(t.Context(), "live:*").Val() {
		if strings.Contains(key, ":987654:") || stack.Redis.TTL(t.Context(), key).Val() <= 0 {
			t.Errorf("%s is of a made-up sale, or never expires", key)
		}
	}
	one.Call(stack.Person(account.Merchant, stack.Shop()), liveRoute(voucherID), nil).Refused(fault.Forbidden)
	one.Call(admin, liveRoute(987654), nil).Refused(fault.NotFound)
}

func TestWatchersShareOneReading(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	admin, voucherID := stack.Person(account.Admin), stack.Sale(api, 1)
	began := time.Now()
	for range 200 {
		api.Call(admin, liveRoute(voucherID), nil).OK()
	}
	// At most two readings a second, of two series over four minutes.
	allowed := 8 * (2 + int(2*time.Since(began).Seconds()))
	var calls int
	stats := stack.RedisServer.Client().InfoMap(t.Context(), "commandstats")
	_, err := fmt.Sscanf(stats.Item("Commandstats", "cmdstat_hgetall"), "calls=%d", &calls)
	if err != nil || calls > allowed {
		t.Errorf("200 views cost %d reads (%v), want at most %d", calls, err, allowed)
	}
}

func TestThePipelineShowsWhatIsStuckAndReplaysIt(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, ctx := stack.StartAPI(), t.Context()
	admin, voucherID := stack.Person(account.Admin), stack.Sale(api, 10)
	state := func() ingest.PipelineState {
		return apptest.Data[ingest.PipelineState](api.Call(admin, "GET /admin/pipeline", nil))
	}
	replay := func(what string, dryRun bool) ingest.Replay {
		return apptest.Data[ingest.Replay](
			api.Call(admin, "POST /admin/pipeline/replay", apptest.Fields{"what": what, "dryRun": dryRun}))
	}

	apptest.Crowd(voucherID, stack.Buyers(3), api)
	apptest.Must(t, stack.Redis.XAdd(ctx, &redis.XAddArgs{
		Stream: inventory.FirstStream, Values: []any{"id", "x", "userId", 5, "voucherId", voucherID},
	}).Err())
	testkit.Eventually(t, "unread orders have an age", func() bool {
		s := state().Streams[0]
		return s.Backlog == 4 && s.OldestAgeMs > 0
	})

	_ = stack.Redis.XGroupCreate(ctx, inventory.FirstStream, ingest.Group, "0").Err() // it may exist
	apptest.Must(t, stack.Redis.XReadGroup(ctx, &redis.XReadGroupArgs{
		Group: ingest.Group, Consumer: "stuck", Streams: []string{inventory.FirstStream, ">"}, Block: -1,
	}).Err())
	if s := state().Streams[0]; s.Pending != 4 || s.OldestAgeMs == 0 ||
		len(s.Workers) != 1 || s.Workers[0].Name != "stuck" || s.Workers[0].Pending != 4 {
		t.Fatalf("with a stuck worker: %+v", s)
	}

	if got := replay("pending", true); got.Stored != 3 || stack.Number(`SELECT COUNT(*) FROM tb_voucher_order`) != 0 {
		t.Fatalf("a dry run: %+v", got)
	}
	if got := replay(" Pending ", false); got.Found != 4 || got.Stored != 3 || got.Remaining != 1 {
		t.Fatalf("the replay: %+v", got)
	}
	after := state()
	if s := after.Streams[0]; s.Backlog+s.Pending+s.OldestAgeMs != 0 ||
		after.DeadCount != 1 || after.Dead[0].OrderID != "x" || after.Dead[0].Reason == "" {
		t.Fatalf("after the replay: %+v", after)
	}
	if got := replay("dead", false); got.Found != 1 || got.Remaining != 1 {
		t.Fatalf("replaying a letter that is no order: %+v", got)
	}
	api.Call(admin, "POST /admin/pipeline/replay", apptest.Fields{"what": "all"}).Refused(fault.Invalid, "what")
	api.Call(stack.Person(account.Merchant), "GET /admin/pipeline", nil).Refused(fault.Forbidden)
}

func TestReadinessFollowsRedisSettings(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	ready := func() apptest.Answer { return api.Call(apptest.Nobody, "GET /readyz", nil) }
	ready().OK()
	apptest.Must(t, stack.Redis.ConfigSet(t.Context(), "appendfsync", "everysec").Err())
	testkit.Eventually(t, "the API is not ready", func() bool {
		return strings.Contains(ready().ErrorMsg, "snapup doctor")
	})
	apptest.Must(t, stack.Redis.ConfigSet(t.Context(), "appendfsync", "always").Err())
	testkit.Eventually(t, "the API is ready again", func() bool { return ready().Success })
}
