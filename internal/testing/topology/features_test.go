package topology_test

import (
	"fmt"
	"math"
	"regexp"
	"testing"

	"snapup/internal/account"
	"snapup/internal/dev/localstack"
	"snapup/internal/platform/fault"
	"snapup/internal/reviews/blog"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// shows waits until a page matches a regular expression.
func (s *site) shows(who apptest.Person, path, pattern string) {
	s.t.Helper()
	testkit.Eventually(s.t, fmt.Sprintf("%s shows %s", path, pattern), func() bool {
		return regexp.MustCompile(pattern).MatchString(s.apis[1].Call(who, "GET "+path, nil).OK().Body)
	})
}

func (s *site) do(who apptest.Person, route string, body any) apptest.Answer {
	s.t.Helper()
	return s.apis[0].Call(who, route, body).OK()
}

// Each change is made on one API and read on the other.
func TestEveryFeatureWorksOnACluster(t *testing.T) {
	t.Parallel()
	s := onCluster(t)
	s.open(1, 1)
	s.StartWorker()
	admin, author := s.Person(account.Admin), s.Person(account.Shopper)

	const phone = "13812345678"
	s.do(apptest.Nobody, "POST /user/code?phone="+phone, nil)
	code := s.Redis.Get(t.Context(), "login:code:"+phone).Val()
	reader := apptest.Person{
		Token: apptest.Data[string](
			s.do(apptest.Nobody, "POST /user/login", apptest.Fields{"phone": phone, "code": code})),
	}
	s.do(reader, "PUT /user/me", apptest.Fields{"nickName": "小满"})
	s.shows(reader, "/user/me", "小满")
	s.do(reader, "POST /user/sign", nil)
	s.shows(reader, "/user/sign/count", `"data":1`)

	shopID := apptest.Data[int64](s.do(admin, "POST /shop", apptest.Fields{
		"name": "山雨茶室", "typeId": 2, "address": "松风路 3 号", "x": 116.4, "y": 39.9,
	}))
	s.shows(reader, fmt.Sprint("/shop/", shopID), "山雨茶室")
	s.do(admin, "PUT /shop", apptest.Fields{"id": shopID, "name": "晚晴茶室"})
	s.shows(reader, fmt.Sprint("/shop/", shopID), "晚晴茶室")
	s.shows(reader, "/shop/of/type?typeId=2&x=116.401&y=39.9", `"distance":`)
	s.shows(reader, "/shop-type/list", "KTV")
	s.shows(admin, fmt.Sprintf("/admin/shops/%d/visitors", shopID), `"visitors":1`)

	s.do(reader, fmt.Sprintf("PUT /follow/%d/true", author.ID), nil)
	s.do(admin, fmt.Sprintf("PUT /follow/%d/true", author.ID), nil)
	s.shows(reader, fmt.Sprint("/follow/common/", admin.ID), fmt.Sprintf(`"id":%d`, author.ID))
	postID := apptest.Data[int64](s.do(author, "POST /blog", blog.Draft{ShopID: shopID, Title: "一壶春茶", Content: "好喝"}))
	s.shows(reader, fmt.Sprint("/blog/of/follow?lastId=", math.MaxInt32*1000), "一壶春茶")
	s.do(reader, fmt.Sprint("PUT /blog/like/", postID), nil)
	s.shows(author, fmt.Sprint("/blog/likes/", postID), "小满")
	s.shows(author, "/blog/hot", "一壶春茶")

	shards := map[*localstack.Redis]bool{}
	for _, id := range s.sales {
		shards[s.masterOfSale(id)] = true
		orderID := s.buyUntil(s.apis[0], reader, id, success, fault.AlreadyBought).OrderID()
		s.shows(reader, fmt.Sprint("/voucher-order/", orderID), `"unpaid"`)
		waiting := fmt.Sprintf("/voucher/seckill/%d/waiting", id)
		s.do(author, "POST "+waiting, nil)
		s.do(reader, fmt.Sprintf("POST /voucher-order/%d/cancel", orderID), nil)
		s.shows(author, waiting, `"offered"`)
		s.buyUntil(s.apis[1], author, id, success, fault.AlreadyBought)
		s.shows(admin, fmt.Sprintf("/voucher/seckill/%d/audit", id), `"ok":true`)
		s.shows(admin, fmt.Sprintf("/admin/sales/%d/live", id), `"won":[12]`)
		s.shows(admin, "/admin/pipeline", `"`+s.streamOf(id)+`"`)
	}
	if len(shards) != 3 {
		t.Errorf("three sales lie on %d shards", len(shards))
	}
	s.shows(admin, "/admin/doctor", `"level":"ok"`)

	s.do(reader, "POST /user/logout", nil)
	s.apis[1].Call(reader, "GET /user/me", nil).Refused(fault.Unauthorized)
}
