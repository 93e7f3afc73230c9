package recovery_test

import (
	"context"
	"testing"

	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/app"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/lookup"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// beforePipelines is a Redis hook that runs, before each pipeline, the func() that its context holds under this key.
type beforePipelines struct{}

func (beforePipelines) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (beforePipelines) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (key beforePipelines) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if interfere, ok := ctx.Value(key).(func()); ok && cmds[0].Name() != "client" {
			interfere()
		}
		return next(ctx, cmds)
	}
}

func TestAWipeHalfwayThroughALookupDoesNotDenyTheOrder(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, buyer := stack.StartAPI(), stack.Buyers(1)[0]
	orderID := api.BuyPatiently(buyer, stack.Sale(api, 1)).OK().OrderID()

	hooked, err := app.OpenStores(stack.Settings)
	apptest.Must(t, err)
	defer hooked.Close()
	hooked.Redis.AddHook(beforePipelines{})
	store := inventory.NewRedisStore(hooked.Redis)
	directory, err := sale.OpenDirectory(t.Context(), stack.DB, store)
	apptest.Must(t, err)
	finder := lookup.NewFinder(stack.DB, store, directory)
	defer finder.Close()

	var wipes int
	wiping := context.WithValue(t.Context(), beforePipelines{}, func() {
		wipes++
		apptest.Must(t, stack.Redis.FlushAll(t.Context()).Err())
	})
	found, err := finder.Get(wiping, buyer.ID, orderID)

	testkit.Equal(t, "wipes during the lookup", wipes, 1)
	// The API may hand the order back so quickly that the lookup still finds it.
	if fault.CodeOf(err) != fault.OutcomeUnknown && (err != nil || found.ID != orderID) {
		t.Fatalf("want the order, or to be told that it cannot be looked up; got %+v, %v", found, err)
	}
}

func TestStaffAreNotToldThatThereIsNoSuchOrderDuringARebuild(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, admin := stack.StartAPI(), stack.Person(account.Admin)
	orderID := api.Win(stack.Buyers(1)[0], stack.Sale(api, 1))
	apptest.Must(t, stack.Redis.Del(t.Context(), inventory.FirstStream).Err())

	// Nothing tells an id that was never given out from one whose entry was handed back long after its time.
	api.AsStaff(admin, "mark-paid", orderID+1).Refused(fault.Busy)
	stack.StartWorker()
	testkit.Eventually(t, "the id is known to be unknown", func() bool {
		return api.AsStaff(admin, "mark-paid", orderID+1).Code == fault.NotFound
	})
	api.AsStaff(admin, "mark-paid", orderID).OK()
}

// A row at epoch 0 is what registering anew leaves when its reply is lost. Rebuilds wait for such a row.
func TestAnInstanceConfirmsAgainIfItsRowSaysItHasNot(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	stack.StartAPI()
	stack.Exec(`UPDATE tb_api_instance SET epoch = 0`)
	testkit.Eventually(t, "the instance has confirmed", func() bool {
		return stack.Number(`SELECT MIN(epoch) FROM tb_api_instance`) > 0
	})
}
