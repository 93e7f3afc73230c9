package blog_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/reviews/blog"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// site is a running API with one shop and one author.
type site struct {
	*apptest.Stack
	api    *apptest.API
	shopID int64
	author apptest.Person
}

func newSite(t *testing.T) site {
	t.Parallel()
	stack := apptest.New(t)
	return site{Stack: stack, shopID: stack.Shop(), author: stack.Person(account.Shopper), api: stack.StartAPI()}
}

func (s site) call(who apptest.Person, route string, args ...any) apptest.Answer {
	return s.api.Call(who, fmt.Sprintf(route, args...), nil)
}

func (s site) publish(title, content string) int64 {
	return apptest.Data[int64](s.api.Call(s.author, "POST /blog",
		blog.Draft{ShopID: s.shopID, Title: title, Content: content}))
}

func (s site) read(who apptest.Person, id int64) blog.Post {
	return apptest.Data[blog.Post](s.call(who, "GET /blog/%d", id))
}

func idsIn(answer apptest.Answer) []int64 {
	ids := []int64{}
	for _, item := range apptest.Data[[]struct{ ID int64 }](answer) {
		ids = append(ids, item.ID)
	}
	return ids
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAPostReadsAsTyped(t *testing.T) {
	s := newSite(t)
	post := s.read(s.author, s.publish(" a < b & c 🍜 <b>", "one\r\ntwo <br> <script>x</script>"))
	expect(t, "title", []string{post.TitleText, post.Title}, []string{"a < b & c 🍜 <b>", "a < b & c 🍜 <\u2060b>"})
	expect(t, "body", []string{post.ContentText, post.Content},
		[]string{"one\ntwo <br> <script>x</script>", "one<br>two &lt;br&gt; &lt;script&gt;x&lt;/script&gt;"})
	expect(t, "author", post.UserID, s.author.ID)
	expect(t, "has a name", post.Name != "", true)

	longest := strings.Repeat("<", 2048)
	expect(t, "the longest body", s.read(s.author, s.publish(strings.Repeat("🍜", 255), longest)).ContentText, longest)
}

func TestRowsOfTheCourseAreSafe(t *testing.T) {
	s := newSite(t)
	id := s.Exec(`INSERT INTO tb_blog (shop_id, user_id, title, images, content, liked)
		VALUES (1, 999, ?, '', ?, NULL)`,
		"<img src=x onerror=alert(1)>", "one<br/>\r\ntwo<BR>three<svg onload=alert(1)>")
	for _, post := range []blog.Post{
		s.read(s.author, id), apptest.Data[[]blog.Post](s.call(apptest.Nobody, "GET /blog/hot"))[0],
	} {
		expect(t, "title", post.Title, "<\u2060img src=x onerror=alert(1)>")
		expect(t, "body", post.Content, "one<br>two<br>three&lt;svg onload=alert(1)&gt;")
	}
	s.call(s.author, "PUT /blog/like/%d", id).OK()
	expect(t, "likes", s.read(s.author, id).Liked, 1)
}

func TestBadDraftsChangeNothing(t *testing.T) {
	s := newSite(t)
	for field, draft := range map[string]blog.Draft{
		"title: is required":   {ShopID: s.shopID, Title: " ", Content: "c"},
		"title: may have":      {ShopID: s.shopID, Title: strings.Repeat("t", 256), Content: "c"},
		"content: is required": {ShopID: s.shopID, Title: "t"},
		"content: holds":       {ShopID: s.shopID, Title: "t", Content: "\x00"},
		"shopId":               {Title: "t", Content: "c"},
		"images: picture 2": {
			ShopID: s.shopID, Title: "t", Content: "c", Images: "/imgs/a.png, JavaScript:alert(1)",
		},
		"images: may name": {ShopID: s.shopID, Title: "t", Content: "c", Images: strings.Repeat("/a.png,", 10)},
	} {
		s.api.Call(s.author, "POST /blog", draft).Refused(fault.Invalid, field)
	}
	s.api.Call(s.author, "POST /blog", blog.Draft{ShopID: 404, Title: "t", Content: "c"}).
		Refused(fault.NotFound, "shop")
	expect(t, "rows", s.Number(`SELECT COUNT(*) FROM tb_blog`)+s.Number(`SELECT COUNT(*) FROM tb_feed_outbox`), 0)
}

func TestListsShowAWriteAtOnce(t *testing.T) {
	s := newSite(t)
	reader := s.Person(account.Shopper)
	expect(t, "no posts", idsIn(s.call(apptest.Nobody, "GET /blog/hot")), []int64{})
	for range 12 {
		s.publish("t", "c")
	}
	for _, list := range []string{
		"hot?", "of/me?", fmt.Sprintf("of/user?&id=%d&", s.author.ID), fmt.Sprintf("of/shop/%d?", s.shopID),
	} {
		expect(t, list, idsIn(s.call(s.author, "GET /blog/%scurrent=1", list)),
			[]int64{12, 11, 10, 9, 8, 7, 6, 5, 4, 3})
		expect(t, list, idsIn(s.call(s.author, "GET /blog/%scurrent=2", list)), []int64{2, 1})
		expect(t, list, idsIn(s.call(s.author, "GET /blog/%scurrent=9999", list)), []int64{})
		s.call(s.author, "GET /blog/%scurrent=-1", list).Refused(fault.Invalid, "current")
	}
	s.call(reader, "PUT /blog/like/1").OK()
	for who, isLike := range map[apptest.Person]*bool{reader: new(true), s.author: new(false), apptest.Nobody: nil} {
		top := apptest.Data[[]blog.Post](s.call(who, "GET /blog/hot"))[0]
		expect(t, "the top post", []any{top.ID, top.Liked, top.IsLike}, []any{int64(1), int64(1), isLike})
	}
	s.call(s.author, "DELETE /blog/1").OK()
	expect(t, "after deleting", idsIn(s.call(apptest.Nobody, "GET /blog/hot"))[0], 12)
}

func TestOnlyItsAuthorOrAnAdminDeletesAPost(t *testing.T) {
	s := newSite(t)
	other, id := s.Person(account.Merchant, s.shopID), s.publish("t", "c")
	s.call(other, "PUT /blog/like/%d", id).OK()
	s.comment(other, id, 0)
	s.call(other, "DELETE /blog/%d", id).Refused(fault.Forbidden)
	s.call(s.Person(account.Admin), "DELETE /blog/%d", id).OK()
	for _, route := range []string{"GET /blog/%d", "DELETE /blog/%d", "PUT /blog/like/%d"} {
		s.call(s.author, route, id).Refused(fault.NotFound)
	}
	expect(t, "likers", idsIn(s.call(other, "GET /blog/likes/%d", id)), []int64{})
	expect(t, "rows left",
		s.Number(`SELECT COUNT(*) FROM tb_blog_like`)+s.Number(`SELECT COUNT(*) FROM tb_blog_comments`), 0)
}

func TestLikesToggleWithoutRaces(t *testing.T) {
	s := newSite(t)
	id, second := s.publish("t", "c"), s.StartAPI()
	people := s.Buyers(20)
	var clicks sync.WaitGroup
	for i, person := range people {
		for click := range 4 + i%2 {
			api := []*apptest.API{s.api, second}[click%2]
			clicks.Go(func() {
				if answer := api.Call(person, fmt.Sprint("PUT /blog/like/", id), nil); !answer.Success {
					t.Error(answer.Body)
				}
			})
		}
	}
	clicks.Wait()
	for i, person := range people {
		post := s.read(person, id)
		expect(t, "likes", []any{post.Liked, *post.IsLike}, []any{int64(10), i%2 == 1})
	}
}

func TestFirstLikersOutliveRedis(t *testing.T) {
	s := newSite(t)
	id := s.publish("t", "c")
	var people []apptest.Person
	for range 7 {
		people = append([]apptest.Person{s.Person(account.Shopper)}, people...)
	}
	var order []int64
	check := func(what string) {
		t.Helper()
		for range 2 { // rebuilt, then from the set
			expect(t, what, idsIn(s.call(s.author, "GET /blog/likes/%d", id)), order[:min(5, len(order))])
		}
	}
	for _, person := range people {
		s.call(person, "PUT /blog/like/%d", id).OK()
		order = append(order, int64(person.ID))
		check("after a like")
	}
	s.call(people[0], "PUT /blog/like/%d", id).OK()
	order = order[1:]
	check("after an unlike")
	apptest.Must(t, s.Redis.FlushAll(t.Context()).Err())
	s.LogIn(s.author)
	check("after a wipe")
	expect(t, "the set expires", s.Redis.TTL(t.Context(), fmt.Sprint("likers:", id)).Val() > 0, true)
}
