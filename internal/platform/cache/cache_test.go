package cache_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"
	"pgregory.net/rapid"

	"snapup/internal/dev/localstack"
	"snapup/internal/platform/cache"
	"snapup/internal/platform/redisx"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// table is the record behind a test's caches. Every positive key has the same value.
// The shop tests count real MySQL queries; these need to pause and fail a load at will.
type table struct {
	value, loads atomic.Int64
	broken       atomic.Bool
	// afterRead runs between reading the value and returning it.
	afterRead atomic.Pointer[func()]
}

func (r *table) load(_ context.Context, key int) (int64, bool, error) {
	if r.broken.Load() {
		return 0, false, errors.New("the database is down")
	}
	value := r.value.Load()
	r.loads.Add(1)
	if pause := r.afterRead.Load(); pause != nil {
		(*pause)()
	}
	return value, key > 0, nil
}

// pauseLoads holds every load until resume is called.
func (r *table) pauseLoads() (resume func()) {
	gate := make(chan struct{})
	r.afterRead.Store(new(func() { <-gate }))
	return func() { close(gate) }
}

type instance struct {
	*cache.Cache[int, int64]
	hub   *cache.Hub
	redis redis.UniversalClient
	t     *testing.T
}

func start(t *testing.T, url string, rows *table, options cache.Options[int, int64]) instance {
	t.Helper()
	client, err := redisx.Open(url, "")
	if err != nil {
		t.Fatal(err)
	}
	hub := cache.NewHub(client, zerolog.Nop())
	var running sync.WaitGroup
	running.Go(func() { hub.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		_ = client.Close()
	})
	options.Name, options.Load = "row", rows.load
	return instance{cache.New(hub, options), hub, client, t}
}

func pair(t *testing.T, options cache.Options[int, int64]) (server *localstack.Redis, rows *table, a, b instance) {
	t.Helper()
	t.Parallel()
	server, rows = testkit.Redis(t), &table{}
	return server, rows, start(t, server.URL(), rows, options), start(t, server.URL(), rows, options)
}

var lasting = cache.Options[int, int64]{Lifetime: time.Hour}

func (i instance) read(key int) int64 {
	i.t.Helper()
	value, found, err := i.Get(i.t.Context(), key)
	if err != nil || found != (key > 0) {
		i.t.Errorf("key %d: found %v, error %v", key, found, err)
	}
	return value
}

func (i instance) expect(key int, want int64) {
	i.t.Helper()
	if got := i.read(key); got != want {
		i.t.Errorf("key %d: got %d, want %d", key, got, want)
	}
}

func (i instance) await(key int, want int64) {
	i.t.Helper()
	testkit.Eventually(i.t, "the new value", func() bool { return i.read(key) == want })
}

func (i instance) reachesRedis() bool {
	ping := func(ctx context.Context, c redis.UniversalClient) error { return c.Ping(ctx).Err() }
	return i.hub.Redis(i.t.Context(), ping) == nil
}

func (i instance) awaitStored(key string) {
	i.t.Helper()
	testkit.Eventually(i.t, key+" in Redis", func() bool { return i.redis.HExists(i.t.Context(), key, "value").Val() })
}

func TestAbsenceIsCachedAndEveryKeyExpiresAtItsOwnTime(t *testing.T) {
	_, rows, a, b := pair(t, lasting)
	for key := -1; key <= 20; key++ {
		a.read(key)
		b.read(key)
	}
	if loads := rows.loads.Load(); loads != 22 {
		t.Errorf("22 keys cost %d loads", loads)
	}
	minutes := map[time.Duration]bool{}
	for _, key := range a.redis.Keys(t.Context(), "cached:*").Val() {
		left := a.redis.PTTL(t.Context(), key).Val()
		minutes[left/time.Minute] = true
		if left <= 0 {
			t.Errorf("%s does not expire", key)
		}
	}
	if len(minutes) < 6 {
		t.Errorf("lifetimes bunch together: %v", minutes)
	}
}

func TestSlowReaderCannotPutAnOldRowBack(t *testing.T) {
	server, rows, slow, writer := pair(t, lasting)
	resume := rows.pauseLoads()
	var readers sync.WaitGroup
	readers.Go(func() { slow.expect(1, 0) })
	testkit.Eventually(t, "the slow read", func() bool { return rows.loads.Load() == 1 })
	rows.value.Store(7)
	writer.Invalidate(t.Context(), 1)
	readers.Go(func() { writer.expect(1, 7) })
	resume()
	readers.Wait()
	start(t, server.URL(), rows, lasting).expect(1, 7)
	slow.await(1, 7)
}

func TestMissedMessageIsNoticed(t *testing.T) {
	_, rows, a, _ := pair(t, lasting)
	testkit.Eventually(t, "the sequence", func() bool {
		return a.redis.Exists(t.Context(), "cached:sequence").Val() == 1
	})
	a.expect(1, 0)
	a.awaitStored("cached:row:1")
	// What an invalidation does, but for the message.
	rows.value.Store(7)
	a.redis.Del(t.Context(), "cached:row:1")
	a.redis.Incr(t.Context(), "cached:sequence")
	a.await(1, 7)
}

func TestMutexWaitsForTheNewValue(t *testing.T) {
	_, rows, a, _ := pair(t, cache.Options[int, int64]{Lifetime: 50 * time.Millisecond})
	a.expect(1, 0)
	rows.value.Store(7)
	testkit.Eventually(t, "the expiry", func() bool { return a.redis.Exists(t.Context(), "cached:row:1").Val() == 0 })
	a.expect(1, 7)
}

func TestLogicalExpiryServesTheOldValueWhileOneLoads(t *testing.T) {
	_, rows, a, b := pair(t, cache.Options[int, int64]{Lifetime: time.Second, Strategy: cache.LogicalExpiry})
	a.expect(1, 0)
	b.expect(1, 0)
	loads, resume := rows.loads.Load(), rows.pauseLoads()
	rows.value.Store(7)
	testkit.Eventually(t, "the refresh", func() bool { return a.read(1)+b.read(1) == 0 && rows.loads.Load() > loads })
	for range 100 {
		a.expect(1, 0)
		b.expect(1, 0)
	}
	if refreshes := rows.loads.Load() - loads; refreshes != 1 {
		t.Errorf("%d refreshes", refreshes)
	}
	resume()
	a.await(1, 7)
	b.await(1, 7)
}

func TestExpiredValueOutlastsTheDatabaseButAnInvalidatedOneDoesNot(t *testing.T) {
	_, rows, a, _ := pair(t, cache.Options[int, int64]{Lifetime: time.Millisecond})
	rows.value.Store(7)
	a.expect(1, 7)
	rows.broken.Store(true)
	for range 100 {
		a.expect(1, 7)
	}
	a.Invalidate(t.Context(), 1)
	if _, _, err := a.Get(t.Context(), 1); err == nil {
		t.Error("served an invalidated value")
	}
}

func TestWriteWhileRedisIsAwayReachesEveryone(t *testing.T) {
	server, rows, writer, other := pair(t, lasting)
	other.expect(1, 0)
	other.awaitStored("cached:row:1")
	server.Kill()
	rows.value.Store(7)
	writer.Invalidate(t.Context(), 1)
	writer.expect(1, 7)
	other.await(1, 7)

	if err := server.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "Redis", writer.reachesRedis)
	start(t, server.URL(), rows, lasting).expect(1, 7)
}

func TestFrozenRedisLeavesReadsABoundedShareOfTheDatabase(t *testing.T) {
	server, rows, a, _ := pair(t, lasting)
	server.Freeze()
	defer server.Thaw()
	testkit.Eventually(t, "the outage to show", func() bool { return !a.reachesRedis() })
	var loading atomic.Int64
	rows.afterRead.Store(new(func() {
		defer loading.Add(-1)
		if now := loading.Add(1); now > 6 {
			t.Errorf("%d loads at once", now)
		}
		time.Sleep(time.Millisecond) // lets loads overlap
	}))
	var readers sync.WaitGroup
	for key := range 200 {
		readers.Go(func() { a.expect(key, 0) })
	}
	readers.Wait()
}

func TestGetManyLoadsWhatMemoryLacksAtOnce(t *testing.T) {
	_, _, a, _ := pair(t, lasting)
	var asked [][]int
	double := func(_ context.Context, keys []int) (map[int]int64, error) {
		asked = append(asked, keys)
		return map[int]int64{1: 2, 2: 4, 3: 6}, nil
	}
	values, err := a.GetMany(t.Context(), []int{3, 9, 1}, double)
	if err != nil || len(values) != 2 || values[0] != 6 || values[1] != 2 || len(asked) != 1 {
		t.Errorf("got %v, %v after loads of %v", values, err, asked)
	}
	a.Invalidate(t.Context(), 3)
	a.expect(3, 0)
}

func TestWriterReadsItsWritesAmidReadersOnEveryTopology(t *testing.T) {
	t.Parallel()
	for name, url := range map[string]func(t *testing.T) string{
		"single":   func(t *testing.T) string { return testkit.Redis(t).URL() },
		"sentinel": func(t *testing.T) string { return testkit.Sentinel(t, localstack.RedisSetOptions{}).URL() },
		"cluster":  func(t *testing.T) string { return testkit.Cluster(t, localstack.RedisSetOptions{}).URL() },
	} {
		t.Run(name, func(t *testing.T) {
			url, rows := url(t), &table{}
			writer, other := start(t, url, rows, lasting), start(t, url, rows, lasting)
			var readers sync.WaitGroup
			defer readers.Wait()
			for version := range int64(30) {
				readers.Go(func() { writer.read(1) })
				readers.Go(func() { other.read(1) })
				rows.value.Store(version)
				writer.Invalidate(t.Context(), 1, 2, 3)
				writer.expect(1, version)
			}
			other.await(1, 29)
			other.awaitStored("cached:row:1")
		})
	}
}

func TestFilterNeverHidesAnID(t *testing.T) {
	t.Parallel()
	var filter cache.Filter
	const count = 150_000 // past the first layer
	for id := range int64(count) {
		filter.Add(id)
	}
	strangers := 0
	for id := range int64(count) {
		if !filter.MayHold(id) {
			t.Fatalf("hid %d", id)
		}
		if filter.MayHold(count + id) {
			strangers++
		}
	}
	if strangers > count/1000 {
		t.Errorf("let %d strangers through", strangers)
	}
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.Int64().Draw(t, "id")
		if filter.Add(id); !filter.MayHold(id) {
			t.Fatal("hidden")
		}
	})
}

func TestALoadThatPanicsFailsOnlyItsOwnReaders(t *testing.T) {
	_, rows, a, b := pair(t, lasting)
	rows.value.Store(7)
	rows.afterRead.Store(new(func() { panic("in the load") }))
	// There are more panics than loads may run at once, so a share that was not released would block the rest.
	for range 20 {
		if _, _, err := a.Get(t.Context(), 1); err == nil || !strings.Contains(err.Error(), "in the load") {
			t.Fatalf("got %v, want the panic as an error", err)
		}
	}
	rows.afterRead.Store(nil)
	a.expect(1, 7)
	b.expect(1, 7)
}
