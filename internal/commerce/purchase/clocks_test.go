package purchase_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"

	"snapup/internal/app/workerapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
	"snapup/lua"
)

// A test cannot set Redis's clock, so it calls the script as an API would whose clock differs from it.
func TestTheScriptSellsNothingLateOrOnOneClocksWord(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	id := stack.Sale(stack.StartAPI(), 1)
	epoch := stack.Number(`SELECT epoch FROM tb_order_stream`)
	send := func(lifeLeft, apiClockAhead time.Duration) (any, error) {
		now := time.Now()
		reply, err := lua.Script("purchase").Run(t.Context(), stack.Redis, inventory.NthStream(0).ScriptKeys(id),
			now.Add(lifeLeft).UnixMilli(), now.Add(apiClockAhead).UnixMilli(), epoch, 0, 100, 0, 0, 60, 0, 1,
			id, "", 0, 0, 1, 0, 0, 5, 77).Slice()
		if err != nil {
			return nil, err
		}
		return reply[len(reply)-2], nil
	}

	if result, err := send(-time.Second, 0); !redis.HasErrorPrefix(err, "LATE") {
		t.Fatalf("a sending past its deadline got %v, %v", result, err)
	}
	const busy, wonByUser5 = int64(6), "5"
	for _, c := range []struct {
		apiClockAhead time.Duration
		want          any
	}{{-time.Hour, busy}, {2 * time.Hour, busy}, {10 * time.Minute, wonByUser5}} {
		result, err := send(time.Minute, c.apiClockAhead)
		apptest.Must(t, err)
		testkit.Equal(t, "with the API's clock ahead by "+c.apiClockAhead.String(), result, c.want)
	}
}

func TestOneSlowClockDoesNotShortenTheTimeToPay(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	orderID := api.Win(stack.Buyers(1)[0], stack.Sale(api, 1, apptest.Fields{"payWithinSeconds": 900}))

	stack.StartWorker(func(settings *workerapp.Settings) {
		dsn, err := mysql.ParseDSN(settings.MySQLDSN)
		apptest.Must(t, err)
		dsn.Params = map[string]string{"timestamp": fmt.Sprint(time.Now().Add(-time.Hour).Unix())}
		settings.MySQLDSN = dsn.FormatDSN()
	})
	stack.AwaitStored()

	left := stack.Number(
		`SELECT TIMESTAMPDIFF(SECOND, NOW(), pay_by) FROM tb_order_deadline WHERE order_id = ?`, orderID)
	if left < 800 {
		t.Fatalf("%d s are left to pay, not 900", left)
	}
}
