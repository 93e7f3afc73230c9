package shop_test

import (
	"fmt"
	"slices"
	"testing"

	"snapup/internal/account"
	"snapup/internal/dev/localstack"
	"snapup/internal/platform/config"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func nearby(typeID int, x, y float64) string {
	return fmt.Sprintf("/shop/of/type?typeId=%d&x=%v&y=%v", typeID, x, y)
}

// awaitGeo searches until a type's GEO set has been built with this many shops.
func (w town) awaitGeo(typeID int, count int64) {
	w.t.Helper()
	testkit.Eventually(w.t, "the GEO set", func() bool {
		w.list(nearby(typeID, 0, 0))
		return w.Redis.ZCard(w.t.Context(), fmt.Sprint("shop:nearby:", typeID)).Val() == count
	})
}

func TestNearbyWorksAnywhereOnEarth(t *testing.T) {
	w := newTown(t)
	cases := [][4]float64{
		{-58.38, -34.6, -58.39, -34.61}, {0, 0, 0.01, -0.01}, {179.99, -16.8, -179.99, -16.8}, {180, 10, -180, 10.01},
		{10, 90, -170, 89.98}, {60, -86, 60.1, -86.01}, {20, 85.06, 20, 85.04}, {179.2, 79.99, 179, 80},
	}
	var ids []int64
	for _, c := range cases {
		ids = append(ids, w.create(fields{"x": c[0], "y": c[1]}))
	}
	w.awaitGeo(1, 3)
	for i, c := range cases {
		w.expect(nearby(1, c[2], c[3]), ids[i])
		w.expect(nearby(1, c[2], c[3])+"&sortBy=score", ids[i])
	}
}

func TestNearbyFollowsChangesAndRebuildsOnACluster(t *testing.T) {
	t.Parallel()
	cluster := testkit.Cluster(t, localstack.RedisSetOptions{})
	stack := apptest.On(t, config.Stores{RedisURL: cluster.URL(), MySQLDSN: testkit.MySQLDSN(t)})
	w := town{stack, stack.StartAPI(), stack.Person(account.Admin), t}
	mover, stayer := w.create(nil), w.create(fields{"y": 30.34})
	w.awaitGeo(1, 2)

	w.api.Call(w.admin, "PUT /shop", fields{"id": mover, "x": 121}).OK()
	if at := w.Redis.GeoPos(t.Context(), "shop:nearby:1", fmt.Sprint(mover)).Val(); at[0].Longitude < 120.9 {
		t.Errorf("Redis still has the shop at %v", at[0])
	}
	w.expect(nearby(1, 120.15, 30.33), stayer)
	w.expect(nearby(1, 121, 30.33), mover)
	w.api.Call(w.admin, "PUT /shop", fields{"id": mover, "typeId": 2}).OK()
	w.expect(nearby(1, 121, 30.33))
	w.expect(nearby(2, 121, 30.33), mover)

	w.Redis.Del(t.Context(), "shop:nearby:1")
	w.expect(nearby(1, 120.15, 30.33), stayer)
	w.awaitGeo(1, 1)
}

func TestPagesNeitherRepeatNorSkipShopsAtOneAddress(t *testing.T) {
	w := newTown(t)
	var want, got []int64
	for i := range 80 {
		// Forty in one mall, then a street leading away from it.
		want = append(want, w.create(fields{"y": 30.331 + 0.001*float64(max(0, i-39))}))
	}
	w.awaitGeo(1, 80)
	for page := 1; page <= 17; page++ {
		got = append(got, w.list(fmt.Sprint(nearby(1, 120.15, 30.33), "&current=", page))...)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
