package follow_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/reviews/follow"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func start(t *testing.T, people int) (*apptest.Stack, *apptest.API, []apptest.Person) {
	t.Parallel()
	stack := apptest.New(t)
	everyone := make([]apptest.Person, people)
	for i := range everyone {
		everyone[i] = stack.Person(account.Shopper)
	}
	return stack, stack.StartAPI(), everyone
}

func set(api *apptest.API, who apptest.Person, otherID ident.User, follows bool) apptest.Answer {
	return api.Call(who, fmt.Sprintf("PUT /follow/%d/%t", otherID, follows), nil)
}

func TestRules(t *testing.T) {
	stack, api, people := start(t, 3)
	me, other := people[0], people[1]
	set(api, me, me.ID, true).Refused(fault.Invalid, "yourself")
	set(api, me, 404, true).Refused(fault.NotFound)
	set(api, me, 404, false).OK()
	if rows := stack.Number(`SELECT COUNT(*) FROM tb_user_info`); rows != 0 {
		t.Fatalf("refusals left %d profile rows", rows)
	}
	for _, follows := range []bool{true, true, false, false, true} {
		set(api, me, other.ID, follows).OK()
		answer := apptest.Data[bool](api.Call(me, fmt.Sprint("GET /follow/or/not/", other.ID), nil))
		if rows := stack.Number(`SELECT COUNT(*) FROM tb_follow`); answer != follows || (rows == 1) != follows {
			t.Fatalf("after setting %t: the API says %t, with %d rows", follows, answer, rows)
		}
	}
	stack.Exec(`UPDATE tb_user_info SET followee = ? WHERE user_id = ?`, follow.MaxFollows, me.ID)
	set(api, me, other.ID, true).OK()
	set(api, me, people[2].ID, true).Refused(fault.Invalid, "at most 5000")
}

func TestCountsStayTrueUnderRaces(t *testing.T) {
	stack, api, people := start(t, 5)
	var clicks sync.WaitGroup
	for _, who := range people {
		for _, other := range people {
			for click := 0; click < 6 && who != other; click++ {
				clicks.Go(func() {
					if answer := set(api, who, other.ID, click%3 != 0); !answer.Success {
						t.Error(answer.Body)
					}
				})
			}
		}
	}
	clicks.Wait()
	right := stack.Number(`SELECT COUNT(*) FROM tb_user_info i
		WHERE fans = (SELECT COUNT(*) FROM tb_follow WHERE follow_user_id = i.user_id)
		AND followee = (SELECT COUNT(DISTINCT follow_user_id) FROM tb_follow WHERE user_id = i.user_id)`)
	if right != 5 {
		t.Fatalf("%d of 5 users have true counts", right)
	}
}

func TestCommonFollows(t *testing.T) {
	stack, api, people := start(t, 5)
	me, other := people[0], people[1]
	expect := func(with apptest.Person, want ...ident.User) {
		t.Helper()
		for range 2 { // rebuilt, then from the sets
			var got []ident.User
			answer := api.Call(me, fmt.Sprint("GET /follow/common/", with.ID), nil)
			for _, user := range apptest.Data[[]account.User](answer) {
				got = append(got, user.ID)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("want %v, got %v", want, got)
			}
		}
	}
	expect(other)
	for _, star := range people[2:] {
		set(api, me, star.ID, true).OK()
		set(api, other, star.ID, true).OK()
	}
	expect(other, people[2].ID, people[3].ID, people[4].ID)
	set(api, other, people[3].ID, false).OK()
	expect(other, people[2].ID, people[4].ID)
	expect(me, people[2].ID, people[3].ID, people[4].ID)

	apptest.Must(t, stack.Redis.FlushAll(t.Context()).Err())
	stack.LogIn(me)
	expect(other, people[2].ID, people[4].ID)
	if ttl := stack.Redis.TTL(t.Context(), fmt.Sprint("{following}:", me.ID)).Val(); ttl <= 0 {
		t.Fatalf("the set has the lifetime %v", ttl)
	}
}
