package metrics_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"snapup/internal/app/apiapp"
	"snapup/internal/app/workerapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/purchase"
	"snapup/internal/dev/localstack"
	"snapup/internal/ops/metrics"
	"snapup/internal/ops/metrics/apimetrics"
	"snapup/internal/ops/monitor"
	"snapup/internal/platform/config"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type listener struct {
	metrics.Settings
	*apptest.Client
	t *testing.T
}

func newListener(t *testing.T) listener {
	addr, err := localstack.FreeAddr()
	apptest.Must(t, err)
	return listener{metrics.Settings{MetricsListen: addr}, apptest.NewClient(t, "http://"+addr), t}
}

func (l listener) get(path string) apptest.Answer { return l.Call(apptest.Nobody, "GET "+path, nil) }

// await returns the first scrape that holds all of these lines.
func (l listener) await(lines ...string) (scrape string) {
	l.t.Helper()
	defer func() {
		if l.t.Failed() {
			l.t.Log(scrape)
		}
	}()
	testkit.Eventually(l.t, strings.Join(lines, ", "), func() bool {
		scrape = l.get("/metrics").Body
		return !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(scrape, "\n"+line+"\n") })
	})
	return scrape
}

func TestEveryAnswerIsCountedOnce(t *testing.T) {
	t.Parallel()
	stack, ofAPI, ofWorker := apptest.New(t), newListener(t), newListener(t)
	api := stack.StartAPI(func(s *apiapp.Settings) { s.Metrics, s.Purchases.BacklogLimit = ofAPI.Settings, 4 })
	small, large, buyers := stack.Sale(api, 3), stack.Sale(api, 100), stack.Buyers(5)
	told := map[fault.Code]int{}
	buy := func(who apptest.Person, voucherID ident.Voucher) {
		if answer := api.Buy(who, voucherID); answer.Success {
			told["won"]++
		} else {
			told[answer.Code]++
		}
	}
	for _, voucherID := range []ident.Voucher{small, small, large, 987654} {
		for _, buyer := range buyers {
			buy(buyer, voucherID)
		}
	}
	api.Buy(apptest.Person{Token: strings.Repeat("f", 32)}, large).Refused(fault.Unauthorized)
	// With no worker, a sale that has lost its key stays closed, and its buyer tries several batches.
	apptest.Must(t, stack.Redis.Del(t.Context(), fmt.Sprintf("{%s}:sale:%d", inventory.FirstStream, small)).Err())
	buy(buyers[4], small)
	if len(told) < 5 {
		t.Fatalf("too few kinds of answer: %v", told)
	}

	lines := []string{
		`snapup_backlog_orders{stream="stream.orders"} 4`,
		`snapup_live_workers{stream="stream.orders"} 0`, `snapup_closed_sales 1`,
		fmt.Sprintf(`snapup_sale_stock{voucher="%d"} 99`, large),
	}
	for outcome := range purchase.OutcomeCount {
		lines = append(lines,
			fmt.Sprintf(`snapup_purchases_total{outcome="%s"} %d`, outcome, told[fault.Code(outcome.String())]))
	}
	if scrape := ofAPI.await(lines...); strings.Contains(scrape, `"987654"`) {
		t.Error("a made-up voucher id has a series")
	}

	stack.StartWorker(func(s *workerapp.Settings) { s.Metrics = ofWorker.Settings })
	ofAPI.await(`snapup_backlog_orders{stream="stream.orders"} 0`, `snapup_closed_sales 0`,
		`snapup_live_workers{stream="stream.orders"} 1`, `snapup_remembered_orders{stream="stream.orders"} 0`)
	ofWorker.await(`snapup_worker_entries_total{result="stored"} 4`,
		`snapup_oldest_unstored_age_seconds{stream="stream.orders"} 0`)

	if ofWorker.get("/debug/pprof/profile?seconds=1").Status != http.StatusOK ||
		ofAPI.get("/debug/pprof/cmdline").Status != http.StatusNotFound {
		t.Error("want profiles served, and the command line not")
	}
}

func TestAScrapeTellsWhichStoreIsAtFault(t *testing.T) {
	t.Parallel()
	redisServer, ofAPI := testkit.Redis(t), newListener(t)
	mysqlServer, dsn := testkit.OwnMySQL(t)
	stack := apptest.On(t, config.Stores{RedisURL: redisServer.URL(), MySQLDSN: dsn})
	api := stack.StartAPI(func(s *apiapp.Settings) { s.Metrics, s.Catalogue.Streams = ofAPI.Settings, 2 })
	stack.Sale(api, 1)
	ofAPI.await("snapup_mysql_up 1", "snapup_redis_up 1", "snapup_redis_settings_safe 1")

	apptest.Must(t, stack.Redis.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	mysqlServer.Kill()
	ofAPI.await("snapup_mysql_up 0", "snapup_redis_up 1", "snapup_redis_settings_safe 0",
		`snapup_backlog_orders{stream="stream.orders.1"} 0`)

	redisServer.Kill()
	if scrape := ofAPI.await("snapup_redis_up 0"); strings.Contains(scrape, "snapup_backlog_orders") {
		t.Error("a backlog is reported that could not be read")
	}
}

func TestATakenAddressIsNamed(t *testing.T) {
	t.Parallel()
	stack, taken := apptest.New(t), newListener(t)
	stack.StartAPI(func(s *apiapp.Settings) { s.Metrics = taken.Settings })
	settings := config.Defaults[workerapp.Settings]()
	settings.Stores, settings.Metrics = stack.Settings, taken.Settings
	err := workerapp.Run(t.Context(), settings, stack.Log())
	if err == nil || !strings.Contains(err.Error(), "--metrics-listen") {
		t.Errorf("got %v", err)
	}
}

func TestCountingAllocatesNothing(t *testing.T) {
	stack := apptest.New(t)
	charts := monitor.NewCharts(nil, nil, nil, stack.Redis)
	defer charts.Close()
	observer := apimetrics.ObservePurchases(metrics.New("api", &ingest.Pipeline{DB: stack.DB, Redis: stack.Redis}),
		charts)
	allocations := testing.AllocsPerRun(1000, func() {
		observer.Batched(3, time.Millisecond)
		observer.Answered(123456, purchase.Answers{purchase.Won: 2, purchase.SoldOut: 1})
	})
	if allocations != 0 {
		t.Errorf("a batch allocates %v times", allocations)
	}
}

func TestHeadAnswersAtOnceAndRecordsNothing(t *testing.T) {
	t.Parallel()
	ofAPI := newListener(t)
	apptest.New(t).StartAPI(func(s *apiapp.Settings) { s.Metrics = ofAPI.Settings })
	paths := []string{"/metrics", "/healthz", "/debug/pprof/profile?seconds=3600", "/debug/pprof/trace?seconds=3600"}
	for _, path := range paths {
		testkit.Equal(t, path, ofAPI.Call(apptest.Nobody, "HEAD "+path, nil).Status, 200)
	}
}
