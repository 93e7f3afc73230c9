package shop_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"runtime"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/testing/apptest"
)

// seed spreads shops of ten types over one 10 km square, so that more shops also means denser ones.
func seed(stack *apptest.Stack, count int) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("拾光 杏花 老街 云间 山海 小满 南风 青禾 半山 临江")
	trades := strings.Fields("小馆 火锅 茶餐厅 KTV 咖啡 烧烤 面馆 Bar")
	for done := 0; done < count; done += 1000 {
		rows := make([]string, 1000)
		for i := range rows {
			rows[i] = fmt.Sprintf("('%s%s %d', %d, '/imgs/a.png', '杏花街', %f, %f, 0, %d, %d, '2026-01-01')",
				words[random.IntN(len(words))], trades[random.IntN(len(trades))], done+i, 1+i%10,
				120.1+random.Float64()/10, 30.28+random.Float64()/10, random.IntN(5000), random.IntN(51))
		}
		stack.Exec(`INSERT INTO tb_shop (name, type_id, images, address, x, y, sold, comments, score, changed_at)
			VALUES ` + strings.Join(rows, ","))
	}
}

// BenchmarkRoutes times one request after another on a small and a large town. In a route, # is a random shop,
// @ a random place and $ the page halfway down its list.
func BenchmarkRoutes(b *testing.B) {
	routes := [][2]string{
		{"shop", "GET /shop/7"}, {"random-shop", "GET /shop/#"}, {"unknown-shop", "GET /shop/9999999#"},
		{"type", "GET /shop/of/type?typeId=1&sortBy=score"},
		{"type-deep", "GET /shop/of/type?typeId=1&sortBy=score&current=$"},
		{"nearby", "GET /shop/of/type?typeId=1&@"}, {"nearby-page-10", "GET /shop/of/type?typeId=1&@&current=10"},
		{"nearby-deep", "GET /shop/of/type?typeId=1&x=120.15&y=30.33&current=$"},
		{"nearby-edge", "GET /shop/of/type?typeId=1&x=120.23&y=30.33"},
		{"nearby-by-score", "GET /shop/of/type?typeId=1&@&sortBy=score"},
		{"nearby-none-by-score", "GET /shop/of/type?typeId=1&x=121&y=30.33&sortBy=score"},
		{"name", "GET /shop/of/name?name=" + url.QueryEscape("火锅")},
		{"name-rare", "GET /shop/of/name?name=" + url.QueryEscape("茶餐厅 999")},
		{"name-none", "GET /shop/of/name?name=" + url.QueryEscape("火锅咖啡")},
		{"name-deep", "GET /shop/of/name?current=$"},
		{"update", "PUT /shop"}, {"create", "POST /shop"},
	}
	for _, count := range []int{1000, 100_000} {
		stack := apptest.New(b)
		seed(stack, count)
		api, admin := stack.StartAPI(), stack.Person(account.Admin)
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.Logf("%d shops: %d MB of heap at the start", count, memory.HeapAlloc>>20)
		for _, route := range routes {
			b.Run(fmt.Sprint(route[0], "/", count), func(b *testing.B) {
				for b.Loop() {
					id, x, y := 1+rand.IntN(count), 120.1+rand.Float64()/10, 30.28+rand.Float64()/10
					call := strings.NewReplacer(
						"#", fmt.Sprint(id), "@", fmt.Sprint("x=", x, "&y=", y), "$", fmt.Sprint(count/100),
					).Replace(route[1])
					who, body := apptest.Nobody, any(nil)
					if !strings.HasPrefix(call, "GET") {
						who, body = admin, newShop(fields{"id": id, "x": x, "y": y})
					}
					if answer := api.Call(who, call, body); answer.Success == (route[0] == "unknown-shop") {
						b.Fatal(answer.Body)
					}
				}
			})
		}
		api.Stop()
	}
}
