package reconcile_test

import (
	"testing"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestALimitRaisedAfterTheBackupComesBackWithItsOrders(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	api, buyer := s.StartAPI(), s.Person(account.Shopper)
	id := s.Sale(api, 5)
	dump := s.BackUp()
	edit(api, s.Person(account.Admin), id, apptest.Fields{"limitPerUser": 3}).OK()
	first, third := api.Win(buyer, id), api.BuyUnit(buyer, id, 3).OK().OrderID()
	api.Stop()
	s.Restore(dump)

	api = s.StartAPI()
	testkit.Equal(t, "orders recovered", s.Reconcile().OrdersRecovered, 2)
	api.AwaitHalted(false)

	testkit.Equal(t, "live orders", s.LiveOrders(id), []ident.Order{first, third})
	testkit.Equal(t, "the third unit", api.BuyUnit(buyer, id, 3).Refused(fault.AlreadyBought).OrderID(), third)
	api.BuyUnit(buyer, id, 2).Refused(fault.Paused)
}
