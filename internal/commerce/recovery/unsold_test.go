package recovery_test

import (
	"errors"
	"testing"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/recovery"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestASaleThatIsClosedAsUnsoldGetsNoOrderAndHadNone(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, buyer := stack.StartAPI(), stack.Buyers(1)[0]
	id := stack.Sale(api, 5)
	errRolledBack := errors.New("the edit was given up")
	closeUnsold := func() error {
		return mysqlx.InTx(t.Context(), stack.DB, func(tx *sqlx.Tx) error {
			row, err := inventory.LockSale(t.Context(), tx, id)
			apptest.Must(t, err)
			if err := api.Editor.Loader.CloseUnsold(t.Context(), tx, &row); err != nil {
				return err
			}
			api.Buy(buyer, id).Refused(fault.Busy)
			return errRolledBack
		})
	}
	expect := func(when string, want error) {
		t.Helper()
		var err error
		testkit.Eventually(t, "Redis can tell", func() bool {
			err = closeUnsold()
			return !errors.Is(err, inventory.ErrNotLoaded)
		})
		if !errors.Is(err, want) {
			t.Fatalf("%s: got %v, want %v", when, err, want)
		}
	}

	expect("with no order", errRolledBack)
	won := api.Win(buyer, id)
	expect("with a queued order", recovery.ErrHasOrders)

	apptest.Must(t, stack.Redis.FlushAll(t.Context()).Err())
	expect("with an order that only the API remembers", recovery.ErrHasOrders)

	stack.LogIn(buyer)
	api.AsBuyer(buyer, "cancel", won).OK()
	expect("with a cancelled order", recovery.ErrHasOrders)
}
