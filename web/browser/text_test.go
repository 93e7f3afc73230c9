package browser_test

import (
	"fmt"
	"testing"

	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
)

func TestUsersTextStaysText(t *testing.T) {
	const markup = `"><u id=x>&amp;${1}</u><script>`
	w := newTown(t)
	admin, shopper := w.as(adminPhone), w.as(shopperPhone)
	create := func(who apptest.Person, route string, body apptest.Fields) int64 {
		return apptest.Data[int64](w.api.Call(who, route, body))
	}
	w.api.Call(shopper, "PUT /user/me", apptest.Fields{"nickName": markup, "introduce": markup, "city": markup}).OK()
	shop := create(admin, "POST /shop", apptest.Fields{
		"name": markup, "address": markup, "area": markup, "openHours": markup, "typeId": 1, "x": 120.15, "y": 30.33,
	})
	sale := create(admin, "POST /voucher/seckill",
		apptest.SaleBody(shop, 5, apptest.Fields{"title": markup, "subTitle": markup, "rules": markup}))
	post := create(shopper, "POST /blog", apptest.Fields{"shopId": shop, "title": markup, "content": markup})
	create(shopper, "POST /blog-comments", apptest.Fields{"blogId": post, "content": markup})
	order, _ := w.paidOrder(shopper, ident.Voucher(sale))

	b := newTab(t, w)
	b.remember("storefront", shopper)
	b.remember("console", admin)
	for page, places := range map[string][][2]string{
		"/": {
			{fmt.Sprint("/shops/", shop), "main:has(.post-card) .ticket h3"},
			{fmt.Sprint("/posts/", post), "main:has(.shop-card) .comment p"},
			{"/orders/" + order, ".order h2"},
			{"/me", ".profile .prose"},
		},
		"/console": {
			{fmt.Sprint("/sales/", sale), "h1"},
			{"/orders?id=" + order, "td a"},
			{"/orders/timeline?phone=" + shopperPhone, ".timeline"},
			{fmt.Sprint("/shops/", shop), "h1"},
		},
	} {
		b.open(page)
		for _, place := range places {
			b.goTo("%s", place[0])
			b.see(place[1], markup)
			if made := b.until(`() => String(document.querySelectorAll('body :is(u, script)').length)`); made != "0" {
				t.Errorf("%s#%s turned text into %s elements", page, place[0], made)
			}
		}
	}
}
