package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
	"snapup/lua"
)

func appendOrders(t *testing.T, stack *apptest.Stack, voucherID int, orders ...string) {
	t.Helper()
	values := []any{"voucherId", voucherID, "count", len(orders), "orders", strings.Join(orders, ",")}
	apptest.Must(t, stack.Redis.XAdd(t.Context(), &redis.XAddArgs{Stream: inventory.FirstStream, Values: values}).Err())
}

func TestABadOrderIsDeadLetteredWithoutItsNeighbours(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	saleRow(stack, 1, 10)
	stack.Exec(`ALTER TABLE tb_voucher_order ADD CONSTRAINT not_user_13 CHECK (user_id <> 13)`)
	appendEntry(t, stack, 100, 1, 1)
	appendOrders(t, stack, 1, "101:2", "102:oops", "100:3", "103:13:77", "104:4:55")
	appendOrders(t, stack, 404, "105:5", "106:6")

	stack.StartWorker()
	stack.AwaitStored()

	testkit.Equal(t, "orders", stack.LiveOrders(1), []ident.Order{100, 101, 104})
	testkit.Equal(t, "key", stack.Number(`SELECT request_key FROM tb_voucher_order WHERE id = 104`), 55)
	dead := map[any]string{}
	for _, letter := range stack.Redis.XRange(t.Context(), ingest.DeadStream, "-", "+").Val() {
		dead[letter.Values["id"]] = fmt.Sprintf("%v %v", letter.Values["userId"], letter.Values["voucherId"])
	}
	testkit.Equal(t, "dead letters", dead,
		map[any]string{"102": "oops 1", "100": "3 1", "103": "13 1", "105": "5 404", "106": "6 404"})
}

// winTogether calls the purchase script as an API does for one batch, which a crowd over HTTP could not promise to be.
func winTogether(t *testing.T, stack *apptest.Stack, id ident.Voucher, first, count int) {
	t.Helper()
	now := stack.Redis.Time(t.Context()).Val().UnixMilli()
	epoch := stack.Number(`SELECT epoch FROM tb_order_stream`)
	args := []any{now + 60_000, now, epoch, 0, 10_000, 0, 0, 60, 0, 1, id, "", 0, 0, count, 0, 0}
	for n := range 2 * count {
		args = append(args, first+n%count)
	}
	keys := inventory.NthStream(0).ScriptKeys(id)
	apptest.Must(t, lua.Script("purchase").Run(t.Context(), stack.Redis, keys, args...).Err())
}

func TestTheBacklogItsLimitAndAReplayCountOrders(t *testing.T) {
	t.Parallel()
	stack, ctx := apptest.New(t), t.Context()
	api := stack.StartAPI(func(s *apiapp.Settings) { s.Purchases.BacklogLimit = 600 })
	id := stack.Sale(api, 1000)
	counts := func() [3]int64 {
		state, err := (&ingest.Pipeline{Redis: stack.Redis}).StreamState(ctx, inventory.FirstStream)
		apptest.Must(t, err)
		return [3]int64{stack.Redis.XLen(ctx, inventory.FirstStream).Val(), state.Backlog, state.Pending}
	}

	winTogether(t, stack, id, 1, 520)
	abandon(t, stack)
	winTogether(t, stack, id, 1001, 80)
	testkit.Equal(t, "entries, backlog and pending", counts(), [3]int64{4, 600, 520})
	buyer := stack.Buyers(1)[0]
	api.Buy(buyer, id).Refused(fault.Busy)

	guard := deployment.NewGuard(stack.DB, stack.Redis, stack.Redis)
	apptest.Must(t, guard.Verify(ctx))
	worker := ingest.Worker{Settings: ingest.Settings{BatchSize: 100}, DB: stack.DB, Redis: stack.Redis, Guard: guard}
	replay, err := worker.ReplayPending(ctx, false, nil)
	apptest.Must(t, err)
	testkit.Equal(t, "replay", replay, ingest.Replay{Found: 520, Stored: 520})
	testkit.Equal(t, "entries, backlog and pending", counts(), [3]int64{1, 80, 0})
	api.Buy(buyer, id).OK()

	stack.StartWorker()
	stack.AwaitStored()
	testkit.Equal(t, "entries, backlog and pending", counts(), [3]int64{})
	testkit.Equal(t, "orders", len(stack.LiveOrders(id)), 601)
}

func TestASaleThatChangesWhileItsOrdersAreInsertedIsJudgedAgain(t *testing.T) {
	t.Parallel()
	for change, wantLive := range map[string]int{"stock = 1": 1, "epoch = 9": 0, "version = version + 1": 2} {
		stack := apptest.New(t)
		saleRow(stack, 1, 5)
		editing := stack.DB.MustBeginTx(t.Context(), nil)
		editing.MustExecContext(t.Context(), `UPDATE tb_seckill_voucher SET `+change)
		stack.StartWorker()
		values := []any{"voucherId", 1, "epoch", 1, "count", 2, "orders", "11:1,12:2"}
		entry := &redis.XAddArgs{Stream: inventory.FirstStream, Values: values}
		apptest.Must(t, stack.Redis.XAdd(t.Context(), entry).Err())
		testkit.Eventually(t, "the worker waits for the sale's row", func() bool {
			editing.MustExecContext(t.Context(), `SELECT 1`) // MySQL drops a transaction that is silent for long.
			return stack.Number(`SELECT COUNT(*) FROM information_schema.processlist
				WHERE db = DATABASE() AND info LIKE '%tb_seckill_voucher%FOR UPDATE'`) > 0
		})

		apptest.Must(t, editing.Commit())
		stack.AwaitStored()

		testkit.Equal(t, "live orders after "+change, len(stack.LiveOrders(1)), wantLive)
		testkit.Equal(t, "rows after "+change, stack.Number(`SELECT COUNT(*) FROM tb_voucher_order`), 2)
	}
}
