package ingest_test

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMySQLHoldsTheLimitWhateverTheStreamSays(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, buyer := stack.StartAPI(), stack.Buyers(1)[0]
	id := stack.Sale(api, 9, apptest.Fields{"limitPerUser": 3})
	stack.Exec(`ALTER TABLE tb_voucher_order ADD CONSTRAINT not_yet CHECK (id <> 105)`)
	user := buyer.ID.String()
	orders := "101:" + user + ",102:" + user + "#2,103:" + user + "#2,104:" + user + "#4,105:" + user + "#3"
	apptest.Must(t, stack.Redis.XAdd(t.Context(), &redis.XAddArgs{
		Stream: inventory.FirstStream, Values: []any{"voucherId", id.String(), "orders", orders},
	}).Err())

	stack.StartWorker()
	stack.AwaitStored()

	testkit.Equal(t, "live orders", stack.LiveOrders(id), []ident.Order{101, 102})
	testkit.Equal(t, "a unit that is held", api.Order(buyer, 103).Reason, "already_bought")
	testkit.Equal(t, "a unit above the limit", api.Order(buyer, 104).Reason, "over_limit")
	letters := stack.Redis.XRange(t.Context(), ingest.DeadStream, "-", "+").Val()
	testkit.Equal(t, "the dead letter's unit", letters[0].Values["unit"], any("3"))

	stack.Exec(`ALTER TABLE tb_voucher_order DROP CONSTRAINT not_yet`)
	replay, err := api.Replayer.ReplayDead(t.Context(), false, nil)
	apptest.Must(t, err)
	testkit.Equal(t, "replayed", replay.Stored, 1)
	testkit.Eventually(t, "Redis has the replayed order", func() bool {
		return stack.Redis.HGet(t.Context(), "{stream.orders}:sale:"+id.String()+":buyers", user+"#3").Val() == "105"
	})
	testkit.Equal(t, "asking for it again", api.BuyUnit(buyer, id, 3).OrderID(), 105)
	testkit.Equal(t, "units left", stack.Audit(id).Left, 6)
}
