package participant_test

import (
	"fmt"
	"testing"

	"snapup/internal/account"
	"snapup/internal/commerce/participant"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestSomeoneWithSeveralUnitsCountsOnceAndLosesAllTheUnpaidToABan(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, admin := stack.StartAPI(), stack.Person(account.Admin)
	id := stack.Sale(api, 9, fields{"limitPerUser": 3, "eligibility": fields{"perAddress": 1}})
	buyer, neighbour := stack.Person(account.Shopper), stack.Person(account.Shopper)
	const home = "203.0.113.7"
	buy := func(who apptest.Person, unit int) apptest.Answer {
		return api.BuyUnit(who, id, unit, "X-Forwarded-For", home)
	}
	buy(buyer, 1).OK()
	api.AsStaff(admin, "mark-paid", buy(buyer, 2).OK().OrderID()).OK()
	buy(buyer, 3).OK()
	buy(neighbour, 2).Refused(fault.NotEligible, "network address")

	groups := apptest.Data[participant.Groups](api.Call(admin, fmt.Sprintf("GET /admin/sales/%d/groups?by=address", id), nil))
	testkit.Equal(t, "groups", groups.Groups, []participant.Group{{Key: home, People: 1, Buyers: 1}})

	banned := api.Call(admin, fmt.Sprintf("POST /admin/sales/%d/bans", id), fields{"by": "address", "key": home})
	testkit.Equal(t, "the ban", apptest.Data[participant.BanResult](banned), participant.BanResult{People: 1, Cancelled: 2})
	testkit.Eventually(t, "the units are back", func() bool { return stack.Audit(id).Left == 8 })
	buy(buyer, 3).Refused(fault.NotEligible)
	buy(buyer, 2).Refused(fault.AlreadyBought)
}
