package orderid_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/orderid"
	"snapup/internal/platform/redisx"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestIDsAreUniqueWhateverHappensToTheCounter(t *testing.T) {
	client, err := redisx.Open(testkit.Redis(t).URL(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var mu sync.Mutex
	var taken [][2]ident.Order
	takeOnThreeInstances := func() {
		var instances sync.WaitGroup
		for range 3 {
			instances.Go(func() {
				generator := orderid.New(client)
				for _, count := range []int{1, 1000, orderid.MaxTake, 7, orderid.MaxTake - 10, 100} {
					first, err := generator.Take(t.Context(), count)
					if err != nil || first <= 0 {
						t.Errorf("took %d, %v", first, err)
					}
					mu.Lock()
					taken = append(taken, [2]ident.Order{first, first + ident.Order(count)})
					mu.Unlock()
				}
			})
		}
		instances.Wait()
	}

	before := time.Now().Truncate(time.Second)
	takeOnThreeInstances()
	if at := orderid.Time(taken[0][0]); at.Before(before) || at.After(time.Now()) {
		t.Errorf("an id taken after %s has the time %s", before, at)
	}
	snapshot := client.Get(t.Context(), orderid.CounterKey).Val()
	client.Del(t.Context(), orderid.CounterKey)
	takeOnThreeInstances()
	client.Set(t.Context(), orderid.CounterKey, snapshot, 0)
	takeOnThreeInstances()
	// A counter ahead of the clock is what a clock that stepped back leaves; this one then runs over midnight.
	client.Set(t.Context(), orderid.CounterKey, time.Now().Add(48*time.Hour).Truncate(24*time.Hour).UnixMicro()/16-5, 0)
	takeOnThreeInstances()
	takeOnThreeInstances()

	slices.SortFunc(taken, func(a, b [2]ident.Order) int { return slices.Compare(a[:], b[:]) })
	for i := 1; i < len(taken); i++ {
		if taken[i][0] < taken[i-1][1] {
			t.Fatalf("the ids %v overlap %v", taken[i], taken[i-1])
		}
	}
}
