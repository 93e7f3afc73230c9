package sale_test

import (
	"fmt"
	"math"
	"testing"

	"snapup/internal/platform/config"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMadeUpTokensAndIDsAndWatchersCostTheStoresNextToNothing(t *testing.T) {
	t.Parallel()
	_, dsn := testkit.OwnMySQL(t)
	stack := apptest.On(t, config.Stores{RedisURL: testkit.Redis(t).URL(), MySQLDSN: dsn})
	api := stack.StartAPI()
	id, buyer := stack.Sale(api, 1), stack.Buyers(1)[0]
	selects := func() (count int64) {
		var name string
		apptest.Must(t, stack.DB.QueryRowContext(t.Context(), `SHOW GLOBAL STATUS LIKE 'Com_select'`).Scan(&name, &count))
		return count
	}

	const rounds = 1000
	before := selects()
	for i := range int64(rounds) {
		madeUp := math.MaxInt32 + i
		api.Buy(apptest.Person{Token: fmt.Sprintf("made-up-%d", i)}, id).Refused(fault.Unauthorized)
		api.Buy(buyer, madeUp).Refused(fault.NotFound)
		api.Call(apptest.Nobody, fmt.Sprintf("GET /voucher/seckill/%d", madeUp), nil).Refused(fault.NotFound)
		api.Call(apptest.Nobody, fmt.Sprintf("GET /voucher/%d", madeUp), nil).Refused(fault.NotFound)
		watch(api, id)
	}

	// What is left is the background polling, of about twenty queries a second.
	if spent := selects() - before; spent >= rounds {
		t.Errorf("%d rounds cost MySQL %d queries", rounds, spent)
	}
	testkit.Equal(t, "keys of made-up sales", len(stack.Redis.Keys(t.Context(), "*:21474?????").Val()), 0)
}
