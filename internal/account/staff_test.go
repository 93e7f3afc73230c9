package account_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"snapup/internal/account"
	"snapup/internal/platform/config"
	"snapup/internal/platform/fault"
	"snapup/internal/reviews/shop"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestAppointingStaff(t *testing.T) {
	stack, api := start(t)
	other, admin, shops := stack.StartAPI(), stack.Person(account.Admin), []int64{stack.Shop(), stack.Shop()}
	appoint := func(body fields) apptest.Answer { return api.Call(admin, "PUT /admin/staff", body) }
	for mention, body := range map[string]fields{
		"role":                           {"phone": phone, "role": "owner"},
		"phone":                          {"role": "merchant"},
		"userId":                         {"phone": phone, "userId": admin.ID},
		"no shop 999":                    {"phone": phone, "role": "merchant", "shopIds": []int64{shops[0], 999}},
		"at most 1000":                   {"phone": phone, "role": "merchant", "shopIds": make([]int64, 1001)},
		"the roles merchant and cashier": {"phone": phone, "role": "admin", "shopIds": shops},
	} {
		appoint(body).Refused(fault.Invalid, mention)
	}
	appoint(fields{"userId": 999, "role": "admin"}).Refused(fault.NotFound)
	appoint(fields{"userId": admin.ID, "role": "shopper"}).Refused(fault.WrongState, "only admin")
	if stack.Number(`SELECT COUNT(*) FROM tb_user`) != 1 {
		t.Error("a refused appointment made an account")
	}

	user := apptest.Data[account.User](appoint(fields{
		"phone": "138-1234-5678", "role": " Merchant", "shopIds": append(shops, shops[0]),
	}))
	appoint(fields{"userId": user.ID, "role": "merchant"}).OK()
	want := []account.Member{
		{
			ID: admin.ID, NickName: me(api, admin).NickName, Phone: account.MaskPhone(admin.Phone), Role: account.Admin,
			ShopIDs: []int64{},
		},
		{ID: user.ID, NickName: user.NickName, Phone: "138****5678", Role: account.Merchant, ShopIDs: shops},
	}
	if diff := cmp.Diff(want, apptest.Data[[]account.Member](api.Call(admin, "GET /admin/staff", nil))); diff != "" {
		t.Error(diff)
	}
	for range 50 {
		stack.Person(account.Merchant, shops...)
	}
	last := apptest.Data[[]account.Member](api.Call(admin, "GET /admin/staff?current=2", nil))
	if len(last) != 2 || last[1].ID != user.ID {
		t.Errorf("the second page is %+v", last)
	}
	merchant := logIn(t, api, phone)
	if got := me(other, merchant); got.Role != account.Merchant || !slices.Equal(got.ShopIDs, shops) {
		t.Errorf("the merchant is %+v", got)
	}
	api.Call(merchant, "PUT /admin/staff", fields{"userId": merchant.ID, "role": "admin"}).Refused(fault.Forbidden)
	appoint(fields{"userId": merchant.ID, "role": "shopper"}).OK()
	testkit.Eventually(t, "the other instance to demote", func() bool {
		got := me(other, merchant)
		return got.Role == account.Shopper && len(got.ShopIDs) == 0
	})
}

func TestRacingAppointmentsMakeOneAccountAndLeaveOneAdmin(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	var running sync.WaitGroup
	for range 10 {
		running.Go(func() {
			_, err := account.Appoint(t.Context(), stack.DB, shop.ExistingIDs, account.Appointment{Phone: phone})
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if users := stack.Number(`SELECT COUNT(*) FROM tb_user`); users != 1 {
		t.Errorf("one phone has %d accounts", users)
	}
	for _, admin := range []apptest.Person{
		stack.Person(account.Admin), stack.Person(account.Admin), stack.Person(account.Admin),
	} {
		running.Go(func() {
			_, _ = account.Appoint(t.Context(), stack.DB, shop.ExistingIDs,
				account.Appointment{UserID: admin.ID, Role: account.Shopper})
		})
	}
	running.Wait()
	if admins := stack.Number(`SELECT COUNT(*) FROM tb_user WHERE role = 'admin'`); admins != 1 {
		t.Errorf("%d admins are left", admins)
	}
}

func TestTokenCommand(t *testing.T) {
	t.Parallel()
	stores := config.Stores{RedisURL: testkit.Redis(t).URL(), MySQLDSN: testkit.MySQLDSN(t)}
	run := func(args ...string) (string, error) {
		command := exec.CommandContext(t.Context(), filepath.Join(testkit.Binaries(t), "snapup"),
			append([]string{"token"}, args...)...)
		command.Env = append(os.Environ(), "SNAPUP_REDIS_URL="+stores.RedisURL, "SNAPUP_MYSQL_DSN="+stores.MySQLDSN)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	var token string
	for _, args := range [][]string{{"--phone", phone, "--role", "admin"}, {"--phone", "+86 " + phone}} {
		output, err := run(args...)
		if err != nil || !regexp.MustCompile(`^[0-9a-f]{32}\n$`).MatchString(output) {
			t.Fatalf("%v printed %q, %v", args, output, err)
		}
		token = strings.TrimSpace(output)
	}
	api := apptest.On(t, stores).StartAPI()
	if got := me(api, apptest.Person{Token: token}); got.Role != account.Admin {
		t.Errorf("the role did not stay: %+v", got)
	}
	output, err := run("--phone", phone, "--remember")
	apptest.Must(t, errors.Join(err, api.Redis.FlushAll(t.Context()).Err()))
	if got := me(api, apptest.Person{Token: strings.TrimSpace(output)}); got.Role != account.Shopper {
		t.Errorf("a remembered login after the loss of Redis: %+v", got)
	}
	output, err = run("--phone", "13700000001", "--role", "merchant", "--shop", "9")
	if err == nil || !strings.Contains(output, "no shop 9") {
		t.Errorf("an unknown shop: %q, %v", output, err)
	}
}
