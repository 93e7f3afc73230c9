package account_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

const password = "plum tea 4 two"

func tryPassword(api *apptest.API, phone, password string) apptest.Answer {
	return api.Call(nobody, "POST /user/login", fields{"phone": phone, "password": password})
}

func TestSettingAndChangingAPassword(t *testing.T) {
	stack, api := start(t)
	person := logIn(t, api, phone)
	set := func(body fields) apptest.Answer { return api.Call(person, "PUT /user/password", body) }
	for _, unfit := range []string{"", "1234567", "         ", strings.Repeat("密", 129)} {
		set(fields{"password": unfit}).Refused(fault.Invalid, "password", "8 to 128")
	}
	set(fields{"password": password}).OK()
	if !*me(api, person).HasPassword ||
		stack.Number(`SELECT COUNT(*) FROM tb_user WHERE password LIKE '$argon2id$%'`) != 1 {
		t.Error("no argon2id hash is stored")
	}
	elsewhere := apptest.Person{
		Token: apptest.Data[string](tryPassword(api, "+86 "+phone, "ｐｌｕｍ　ｔｅａ　４　ｔｗｏ")),
	}
	tryPassword(api, phone, strings.ToUpper(password)).Refused(fault.Invalid, "password")

	longest := strings.Repeat("密", 128)
	set(fields{"password": longest}).Refused(fault.Invalid, "oldPassword", "required")
	set(fields{"password": longest, "oldPassword": "not the one"}).Refused(fault.Invalid, "oldPassword", "wrong")
	set(fields{"password": longest, "code": "123456"}).Refused(fault.Invalid, "code")
	api.Call(elsewhere, "GET /user/me", nil).OK()
	set(fields{"password": longest, "oldPassword": password}).OK()
	api.Call(elsewhere, "GET /user/me", nil).Refused(fault.Unauthorized)
	tryPassword(api, phone, password).Refused(fault.Invalid)
	tryPassword(api, phone, longest).OK()

	set(fields{"password": password, "code": askCode(t, api, phone)}).OK()
	tryPassword(api, phone, password).OK()
}

func TestPasswordGuessesAreLimitedAndRevealNothing(t *testing.T) {
	stack, api := start(t)
	api.Call(logIn(t, api, phone), "PUT /user/password", fields{"password": password}).OK()
	stack.Exec(`INSERT INTO tb_user (phone, password) VALUES ('13700000001', NULL), ('13700000002', 'plain text')`)
	wrong := tryPassword(api, phone, "plain text").Refused(fault.Invalid).Body
	for _, other := range []string{"13700000001", "13700000002", "13700000003"} {
		if got := tryPassword(api, other, "plain text").Body; got != wrong {
			t.Errorf("%s is answered %s, a wrong password %s", other, got, wrong)
		}
	}
	counts := race(12, func(int) apptest.Answer { return tryPassword(api, phone, "a guess") })
	if counts[fault.Invalid] > 4 || counts[""] > 0 {
		t.Errorf("with four guesses left: %v", counts)
	}
	testkit.Eventually(t, "the guesses to run out", func() bool {
		return tryPassword(api, phone, "a guess").Code == fault.RateLimited
	})
	tryPassword(api, phone, password).Refused(fault.RateLimited)
	logIn(t, api, phone)
}

func TestTheSweepKeepsLiveSessionsListed(t *testing.T) {
	t.Parallel()
	client, ctx := testkit.Redis(t).Client(), t.Context()
	sessions, list := account.NewSessions(client), "login:tokens-of:7"
	live, err := sessions.Start(ctx, account.User{ID: 7})
	apptest.Must(t, err)
	expired, err := sessions.Start(ctx, account.User{ID: 7})
	apptest.Must(t, err)
	client.Del(ctx, "login:token:"+expired)
	client.Expire(ctx, list, time.Minute)

	apptest.Must(t, sessions.Sweep(ctx))
	listed, life := client.ZRange(ctx, list, 0, -1).Val(), client.TTL(ctx, list).Val()
	if fmt.Sprint(listed) != "["+live+"]" || life < time.Hour {
		t.Errorf("the list holds %v for %s", listed, life)
	}
}

func TestTheOldestOfTooManySessionsEnds(t *testing.T) {
	t.Parallel()
	sessions := account.NewSessions(testkit.Redis(t, "--appendonly", "no").Client())
	tokens := make([]string, 1001)
	for i := range tokens {
		var err error
		tokens[i], err = sessions.Start(t.Context(), account.User{ID: 7})
		apptest.Must(t, err)
	}
	_, oldest := sessions.UserID(tokens[0])
	if _, second := sessions.UserID(tokens[1]); fault.CodeOf(oldest) != fault.Unauthorized || second != nil {
		t.Errorf("the oldest: %v; the second: %v", oldest, second)
	}
}
