package ingest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// saleRow makes a sale that no API serves.
func saleRow(stack *apptest.Stack, id, stock int64) {
	stack.Exec(`INSERT INTO tb_seckill_voucher (voucher_id, stock, total, begin_time, end_time)
		VALUES (?, ?, ?, NOW(), NOW())`, id, stock, stock)
}

func appendEntry(t *testing.T, stack *apptest.Stack, id, userID, voucherID any) {
	t.Helper()
	values := []any{"id", id, "userId", userID, "voucherId", voucherID}
	apptest.Must(t, stack.Redis.XAdd(t.Context(), &redis.XAddArgs{Stream: inventory.FirstStream, Values: values}).Err())
}

// abandon leaves every entry pending with a consumer that will never come back.
func abandon(t *testing.T, stack *apptest.Stack) {
	t.Helper()
	apptest.Must(t, stack.Redis.XGroupCreate(t.Context(), inventory.FirstStream, ingest.Group, "0").Err())
	read := &redis.XReadGroupArgs{
		Group: ingest.Group, Consumer: "dead", Streams: []string{inventory.FirstStream, ">"}, Block: -1,
	}
	apptest.Must(t, stack.Redis.XReadGroup(t.Context(), read).Err())
}

func TestAnyMixOfEntriesKeepsTheStockEquationAndOneOrderABuyer(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	for range 3 {
		stack.StartWorker()
	}
	for seed := range 6 {
		id, stock := int64(seed+1), int64(3*seed)
		saleRow(stack, id, stock)
		// Order n is always buyer n%20's, so entries repeat both orders and buyers.
		orders := rapid.SliceOfN(rapid.Int64Range(1, 60), 1, 200).Example(seed)
		buyers := map[int64]bool{}
		for _, n := range orders {
			buyers[n%20] = true
			appendEntry(t, stack, id*1000+n, n%20+1, id)
		}
		stack.AwaitStored()

		slices.Sort(orders)
		sold := min(stock, int64(len(buyers)))
		testkit.Equal(t, "rows, live orders, their buyers, and stock", []int64{
			stack.Number(`SELECT COUNT(*) FROM tb_voucher_order WHERE voucher_id = ?`, id),
			stack.Number(`SELECT COUNT(*) FROM tb_voucher_order WHERE voucher_id = ? AND status <> 7`, id),
			stack.Number(`SELECT COUNT(DISTINCT user_id) FROM tb_voucher_order WHERE voucher_id = ? AND live = 1`, id),
			stack.Number(`SELECT stock FROM tb_seckill_voucher WHERE voucher_id = ?`, id),
		}, []int64{int64(len(slices.Compact(orders))), sold, sold, stock - sold})
	}
	testkit.Equal(t, "dead letters", stack.Redis.XLen(t.Context(), ingest.DeadStream).Val(), 0)
}

func TestAnOrderThatMySQLTurnsDownIsShownAsRefused(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	id, buyers := stack.Sale(api, 5), stack.Buyers(2)
	orderID := api.Win(buyers[0], id)
	stack.Exec(`UPDATE tb_seckill_voucher SET stock = 0`)
	stack.StartWorker()

	testkit.Equal(t, "reason", api.AwaitState(buyers[0], orderID, inventory.Refused).Reason, "sold_out")
	testkit.Eventually(t, "Redis follows MySQL", func() bool { return api.Buy(buyers[0], id).Code == "sold_out" })
}

func TestRowsThatBreakAnOperatorsOwnRuleHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	saleRow(stack, 1, 100)
	stack.Exec(`ALTER TABLE tb_voucher_order ADD CONSTRAINT not_seven CHECK (user_id <> 7),
		ADD COLUMN pair BIGINT AS (user_id % 40) STORED UNIQUE`)
	stack.Exec(`CREATE TRIGGER not_nine BEFORE INSERT ON tb_voucher_order FOR EACH ROW
		IF NEW.user_id = 9 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not nine'; END IF`)
	for buyer := 1; buyer <= 41; buyer++ {
		appendEntry(t, stack, buyer, buyer, 1)
	}
	stack.StartWorker()
	stack.AwaitStored()

	testkit.Equal(t, "orders and stock", []int64{
		stack.Number(`SELECT COUNT(*) FROM tb_voucher_order`), stack.Number(`SELECT stock FROM tb_seckill_voucher`),
	}, []int64{38, 62})
	letters := stack.Redis.XRange(t.Context(), ingest.DeadStream, "-", "+").Val()
	testkit.Equal(t, "dead letters", len(letters), 3)
	for i, cause := range []string{"not_seven", "not nine", "pair"} {
		if reason := letters[i].Values["reason"].(string); !strings.Contains(reason, cause) {
			t.Errorf("want a reason with %q, got %q", cause, reason)
		}
	}
}

func TestADeadWorkersEntriesAreTakenOverAndNothingUnstoredIsTrimmed(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	saleRow(stack, 1, 10)
	appendEntry(t, stack, 1, 1, 1)
	abandon(t, stack)
	appendEntry(t, stack, 2, 2, 1)
	stop := stack.StartWorker()

	stack.AwaitStored()
	testkit.Equal(t, "orders", stack.Number(`SELECT COUNT(*) FROM tb_voucher_order`), 2)
	stop()
	for _, consumer := range stack.Redis.XInfoConsumers(t.Context(), inventory.FirstStream, ingest.Group).Val() {
		testkit.Equal(t, "a consumer left behind", consumer.Name, "dead")
	}
}

func TestReplayFlags(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	replay := func(wantExit int, wantSummary string, flags ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), filepath.Join(testkit.Binaries(t), "order-worker"), flags...)
		command.Env = append(os.Environ(), "SNAPUP_REDIS_URL="+stack.Settings.RedisURL,
			"SNAPUP_MYSQL_DSN="+stack.Settings.MySQLDSN)
		output, _ := command.CombinedOutput()
		if command.ProcessState.ExitCode() != wantExit || !strings.Contains(string(output), wantSummary) {
			t.Fatalf("%v: want exit %d and %q, got %d:\n%s",
				flags, wantExit, wantSummary, command.ProcessState.ExitCode(), output)
		}
	}
	counts := func() []int64 {
		return []int64{
			stack.Number(`SELECT COUNT(*) FROM tb_voucher_order`),
			stack.Redis.XLen(t.Context(), inventory.FirstStream).Val(),
			stack.Redis.XLen(t.Context(), ingest.DeadStream).Val(),
		}
	}
	replay(0, "0 found", "--replay-pending", "--replay-dead")
	replay(1, "--dry-run needs", "--dry-run")

	saleRow(stack, 1, 10)
	for _, entry := range [][3]any{{1, 1, 1}, {"x", 2, 1}, {1, 1, 1}, {3, 3, 2}, {1, 4, 1}, {5, 5, 1}} {
		appendEntry(t, stack, entry[0], entry[1], entry[2])
	}
	abandon(t, stack)
	const pending = "6 found, 2 stored, 1 in MySQL already, 0 refused, 3 remaining"
	replay(0, pending, "--replay-pending", "--dry-run")
	testkit.Equal(t, "after a dry run", counts(), []int64{0, 6, 0})
	replay(1, pending, "--replay-pending")
	testkit.Equal(t, "after the replay", counts(), []int64{2, 0, 3})

	var reasons []string
	for _, letter := range stack.Redis.XRange(t.Context(), ingest.DeadStream, "-", "+").Val() {
		reasons = append(reasons, letter.Values["reason"].(string))
	}
	testkit.Equal(t, "reasons", reasons, []string{
		`id is "x", not a positive 64-bit integer`, "voucher 2 is not a flash sale",
		"id 1 belongs to the order of user 1 for voucher 1",
	})

	saleRow(stack, 2, 1)
	const dead = "3 found, 1 stored, 0 in MySQL already, 0 refused, 2 remaining"
	replay(0, dead, "--replay-dead", "--dry-run")
	testkit.Equal(t, "after a dry run", counts(), []int64{2, 0, 3})
	replay(1, dead, "--replay-dead")
	testkit.Equal(t, "after the replay", counts(), []int64{3, 0, 2})
}
