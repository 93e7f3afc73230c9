package purchase_test

import (
	"math"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestThePurchaseScriptReadsAndRenewsLogins(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	stack.StartWorker()
	id := stack.Sale(api, 2)

	stack.Redis.Set(t.Context(), account.SessionKey("not-a-hash"), "1", 0)
	api.Buy(apptest.Person{Token: "not-a-hash"}, id).Refused(fault.Unauthorized)
	for _, userID := range []string{"", "0", "-1", "007", "1e3", "7 ", "9223372036854775808", "99999999999999999999"} {
		stack.Redis.HSet(t.Context(), account.SessionKey("odd"), "id", userID)
		api.Buy(apptest.Person{Token: "odd"}, id).Refused(fault.Unauthorized)
	}

	// Lua's numbers could not tell these apart.
	buyers := []apptest.Person{
		{ID: math.MaxInt64, Token: "a"}, {ID: math.MaxInt64 - 1, Token: "b"}, {ID: 3, Token: "too-late"},
	}
	stack.LogIn(buyers...)
	for _, buyer := range buyers {
		stack.Redis.Expire(t.Context(), account.SessionKey(buyer.Token), time.Minute)
		api.BuyPatiently(buyer, id)
		left := stack.Redis.TTL(t.Context(), account.SessionKey(buyer.Token)).Val()
		if left < 29*time.Minute || left > 30*time.Minute {
			t.Errorf("the login of %s has %s left", buyer.Token, left)
		}
	}
	stack.AwaitStored()
	testkit.Equal(t, "buyers",
		stack.Number(`SELECT COUNT(DISTINCT user_id) FROM tb_voucher_order WHERE user_id >= ?`, buyers[1].ID), 2)
}
