package purchase_test

import (
	"sync/atomic"
	"testing"
	"time"

	"snapup/internal/commerce/eligibility"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/purchase"
	"snapup/internal/commerce/recovery"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/config"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// panicsOnce is an observer that fails after the first batch has been decided, and before its buyers are answered.
type panicsOnce struct{ panicked atomic.Bool }

func (*panicsOnce) Answered(ident.Voucher, purchase.Answers) {}

func (o *panicsOnce) Batched(int, time.Duration) {
	if !o.panicked.Swap(true) {
		panic("a fault made by the test")
	}
}

func TestAPanicInABatchLeavesItsBuyerInDoubtAndTheNextOnesServed(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	id, buyers := stack.Sale(api, 2), stack.Buyers(2)

	store := inventory.NewRedisStore(stack.Redis)
	directory, err := sale.OpenDirectory(t.Context(), stack.DB, store)
	apptest.Must(t, err)
	purchases := purchase.New(config.Defaults[purchase.Settings](), purchase.Dependencies{
		DB:        stack.DB,
		Redis:     stack.Redis,
		Sessions:  api.Sessions,
		Directory: directory,
		Live:      api.LiveSales,
		Recovery:  recovery.Join(t.Context(), ingest.Store{DB: stack.DB}, store, directory, stack.Log()),
		Gate:      api.Gate,
		Observer:  &panicsOnce{},
	})
	buy := func(buyer apptest.Person) fault.Code {
		_, err := purchases.Buy(t.Context(), id, inventory.FirstUnit, buyer.Token, "", func() (none eligibility.Evidence) { return })
		return fault.CodeOf(err)
	}

	testkit.Equal(t, "the answers", []fault.Code{buy(buyers[0]), buy(buyers[0]), buy(buyers[1])},
		[]fault.Code{fault.OutcomeUnknown, fault.AlreadyBought, ""})
	testkit.Equal(t, "queued orders", stack.Audit(id).Queued, 2)
}
