package main

// route is a request to time. Each $name in it is replaced for every request; see placeholders.
type route struct {
	request string
	// as is the caller's user id, or empty for nobody.
	as, body, note string
	// spares limits the number of requests, in multiples of dataSet.spare, for a route that uses up its targets.
	spares int
	// refusal is set for a route that is timed being refused. An answer with this code then counts as a success.
	refusal string
}

func (r route) title() string {
	if r.note == "" {
		return "`" + r.request + "`"
	}
	return "`" + r.request + "` " + r.note
}

const (
	admin    = "1"
	merchant = "2"
	// passwordHolder has a password before any timing begins.
	passwordHolder = 3
	anyone         = "$visitor"
	uploadRequest  = "POST /upload/blog"
	voucherFields  = `"shopId":$anyShop,"title":"t","payValue":1,"actualValue":1`
)

var timedCommands = []string{
	"snapup token --phone 13700000000", "snapup audit", "snapup audit --voucher 1", "snapup doctor",
	"snapup key create --name bench --scope orders", "snapup key list",
	"snapup import-course --dry-run", "order-worker --replay-pending",
}

const untimedRoutes = "Not timed: `POST /payment/{provider}`, which only a provider calls; " +
	"the routes that set up keys and webhooks or remove a picture, and those that differ from a timed one only in their caller; " +
	"those of draws, groups and invited lists, which the scenario `draw` times; " +
	"and `GET` and `POST /payment/demo/{paymentId}` " +
	"and `/admin/sales/{id}/crowd`, which exist only under `snapup dev`.\n"

var timedRoutes = []route{
	{request: "GET /healthz"},
	{request: "GET /readyz"},
	{request: "GET /site"},
	{request: "GET /", note: "a page"},
	{request: "GET /imgs$picture"},

	{request: "POST /user/code?phone=$newPhone"},
	{request: "POST /user/login", note: "by code", body: `{"phone":"$nextPhone","code":"123456"}`, spares: 2},
	{request: "POST /user/login", note: "by password", body: `{"phone":"13800000002","password":"long enough"}`},
	{request: "POST /user/logout", as: "$leaver", spares: crowdSpares},
	{request: "PUT /user/password", as: "$laterUser", body: `{"password":"long enough"}`, spares: 1},
	{request: "GET /user/me", as: anyone},
	{request: "PUT /user/me", as: anyone, body: `{"nickName":"name $next","city":"杭州"}`},
	{request: "GET /user/$user", as: anyone},
	{request: "GET /user/info/$user", as: anyone},
	{request: "POST /user/sign", as: "$next", spares: 2},
	{request: "GET /user/sign/count", as: anyone},
	{request: "GET /user/sign/days", as: anyone},
	{request: "GET /admin/staff", as: admin},
	{request: "PUT /admin/staff", as: admin, body: `{"phone":"$newPhone","role":"shopper"}`},
	{request: uploadRequest, as: "$next", body: "$form", spares: 2},
	{request: "GET /upload/blog/delete?name=$uploaded", as: "$uploader"},

	{request: "GET /shop-type/list"},
	{request: "GET /shop/$shop"},
	{request: "GET /shop/of/type?typeId=$type"},
	{request: "GET /shop/of/type?typeId=$type&sortBy=score&current=$deep"},
	{request: "GET /shop/of/type?typeId=$type&x=$x&y=$y"},
	{request: "GET /shop/of/type?typeId=$type&x=$x&y=$y&sortBy=score"},
	{request: "GET /shop/of/name?name=$shop"},
	{request: "GET /shop/of/name?current=$deep"},
	{request: "POST /shop", as: admin, body: `{"name":"new $next","typeId":$type,"address":"a","x":$x,"y":$y}`},
	{request: "PUT /shop", as: admin, body: `{"id":$shop,"area":"area $next"}`},
	{request: "GET /admin/shops", as: merchant},
	{request: "GET /admin/shops?current=$deep", as: admin},
	{request: "GET /admin/shops/$shop/visitors", as: admin},

	{request: "GET /blog/hot"},
	{request: "GET /blog/hot?current=$deep", as: anyone},
	{request: "GET /blog/of/shop/$shop"},
	{request: "GET /blog/$post", as: anyone},
	{request: "GET /blog/likes/$post", as: anyone},
	{request: "GET /blog/of/me", as: anyone},
	{request: "GET /blog/of/user?id=$user", as: anyone},
	{request: "GET /blog/of/user?id=1&current=$deep", as: anyone},
	{request: "GET /blog/of/follow?lastId=$now", as: anyone, note: "mostly a first visit"},
	{request: "GET /blog/of/follow?lastId=$now", as: merchant, note: "again"},
	{request: "PUT /blog/like/$post", as: anyone},
	{request: "DELETE /blog/$sparePost", as: admin, spares: 1},
	{request: "GET /blog-comments/of/blog/$post"},
	{request: "GET /blog-comments/of/blog/1?current=$deep"},
	{request: "GET /blog-comments/$longThread/replies?current=$deep"},
	{request: "POST /blog-comments", as: anyone, body: `{"blogId":$post,"content":"好"}`},
	{request: "DELETE /blog-comments/$spareComment", as: admin, spares: 1},
	{request: "PUT /follow/$author/true", as: "$laterUser", spares: 1},
	{request: "PUT /follow/1/false", as: "$follower", spares: 1},
	{request: "GET /follow/or/not/$user", as: anyone},
	{request: "GET /follow/common/$visitor", as: anyone},

	{request: "GET /voucher/list/$shop"},
	{request: "GET /voucher/$sale"},
	{request: "GET /voucher/seckill"},
	{request: "GET /voucher/seckill/$sale"},
	{request: "GET /admin/vouchers", as: merchant},
	{request: "GET /admin/vouchers?current=$deep", as: admin},
	{request: "GET /admin/vouchers?type=0", as: admin},
	{request: "GET /admin/vouchers?type=1", as: admin},
	{request: "POST /voucher", as: admin, body: `{` + voucherFields + `}`},
	{request: "GET /admin/vouchers/$sale", as: admin},
	{request: "PUT /voucher/$sale", as: admin, body: `{"title":"title $next"}`, spares: 1},
	{request: "DELETE /voucher/$spareVoucher", as: admin, spares: 1},
	{request: "PUT /voucher/seckill/$sale", as: admin, body: `{"addStock":1}`},
	{request: "GET /voucher/seckill/$anySale/stock", as: admin},
	{request: "GET /voucher/seckill/1/stock", as: admin},
	{request: "GET /voucher/seckill/$anySale/audit", as: admin},
	{request: "GET /voucher/seckill/1/audit", as: admin},
	{request: "POST /voucher/seckill/1/waiting", as: "$buyer", spares: crowdSpares},
	{request: "GET /voucher/seckill/1/waiting", as: "$buyer", spares: crowdSpares},
	{request: "DELETE /voucher/seckill/1/waiting", as: "$buyer", spares: crowdSpares},
	{request: "GET /voucher/seckill/of/me", as: anyone},
	{request: "GET /voucher/seckill/$sale/eligibility", as: anyone},
	{request: "GET /voucher/seckill/$sale/challenge", as: anyone},
	{request: "GET /voucher/seckill/$sale/reminder", as: anyone},
	{request: "DELETE /voucher/seckill/$sale/reminder", as: anyone},
	{request: "GET /voucher/seckill/$sale/invited", as: admin},
	{request: "GET /sales/$sale", note: "a page"},
	{request: "GET /notices", as: anyone},
	{request: "PUT /notices/read", as: anyone, body: `{"upTo":1}`},
	{request: "GET /admin/bans", as: merchant},

	{request: "POST /voucher-order/seckill/$sale", as: "$buyer", spares: crowdSpares},
	{request: "POST /voucher-order/seckill/1", as: "$buyer", spares: crowdSpares,
		note: "sold out", refusal: "sold_out"},
	{request: "POST /voucher-order/voucher/$voucher", as: anyone},
	{request: "GET /voucher-order/of/me", as: anyone},
	{request: "GET /voucher-order/$toRefund", as: "$next", spares: 1},
	{request: "POST /voucher-order/$toCancel/cancel", as: "$next", spares: 1},
	{request: "POST /voucher-order/$toPay/pay", as: "$next", spares: 1, note: "free, so no provider"},
	{request: "POST /voucher-order/$toRefund/check-payment", as: "$next", spares: 1, note: "no open checkout"},
	{request: "POST /voucher-order/$toRefund/refund", as: "$next", spares: 1},

	{request: "GET /admin/orders", as: admin},
	{request: "GET /admin/orders", as: merchant, note: "as a merchant"},
	{request: "GET /admin/orders?phone=$phone", as: admin},
	{request: "GET /admin/orders?voucherId=$overSale", as: admin},
	{request: "GET /admin/orders?voucherId=1", as: admin},
	{request: "GET /admin/orders?state=refused", as: admin, note: "none has it"},
	{request: "GET /admin/orders?state=cancelled", as: admin, note: "many have it, all old"},
	{request: "GET /admin/orders?state=cancelled", as: merchant, note: "as a merchant"},
	{request: "GET /admin/orders?voucherId=1&state=paid", as: admin},
	{request: "GET /admin/orders/timeline?phone=$phone", as: admin},
	{request: "GET /admin/orders/daily?shopId=$shop", as: admin},
	{request: "GET /admin/orders/export?voucherId=$overSale", as: admin},
	{request: "GET /admin/orders/export?phone=$phone", as: admin},
	{request: "GET /admin/statement?shopId=$anyShop", as: admin},
	{request: "GET /admin/statement?shopId=1", as: admin, note: "with sale 1"},
	{request: "GET /admin/statement/export?shopId=1", as: admin, note: "with sale 1"},
	{request: "POST /admin/orders/$toMarkPaid/mark-paid", as: admin, spares: 1},
	{request: "POST /admin/orders/$toCancelAsStaff/cancel", as: admin, spares: 1},
	{request: "POST /admin/orders/$toRefundAsStaff/refund", as: admin, spares: 1},
	{request: "POST /admin/orders/$toUnredeem/undo-redeem", as: admin, spares: 1},
	{request: "POST /admin/redeem", as: admin, body: `{"code":"$code"}`, spares: 1},
	{request: "GET /admin/log", as: merchant},
	{request: "GET /admin/log?current=$deep", as: admin},
	{request: "GET /admin/sales/$sale/live", as: admin},
	{request: "GET /admin/pipeline", as: admin},
	{request: "POST /admin/pipeline/replay", as: admin, body: `{"what":"pending","dryRun":true}`},
	{request: "GET /admin/doctor", as: admin},

	{request: "POST /admin/sessions", as: admin, body: `{"externalId":"member-$next"}`, note: "a first login", spares: 1},
	{request: "POST /admin/sessions", as: admin, body: `{"externalId":"member-$next"}`, note: "again", spares: 1},
	{request: "GET /admin/events", as: admin},
	{request: "GET /admin/events?types=user.deleted", as: merchant, note: "none has it"},
	{request: "GET /admin/phones?userIds=$user", as: admin},
	{request: "GET /admin/keys", as: admin},
	{request: "GET /admin/webhooks", as: admin},
	{request: "GET /admin/users?phone=$phone", as: admin},
	{request: "GET /admin/users?current=$deep", as: admin},
	{request: "GET /admin/users?standing=banned", as: admin},
	{request: "GET /admin/users/$visitor/export", as: admin},
	{request: "PUT /admin/users/$laterUser", as: admin, body: `{"muteHours":0}`, spares: 1},
	{request: "POST /reports", as: "$next", body: `{"kind":"post","id":$post,"reason":"r"}`, spares: 1},
	{request: "GET /admin/reports", as: admin},
	{request: "POST /admin/reports/post/$post/restore", as: admin},
	{request: "DELETE /admin/users/$lastUser", as: admin, spares: 1, note: "refused if an order is open"},

	// These come last, since they leave work behind: more open sales, and posts to deliver.
	{request: "POST /voucher/seckill", as: admin,
		body: `{` + voucherFields + `,"stock":1,"beginTime":"2037-01-01 00:00","endTime":"2037-01-02 00:00"}`},
	{request: "POST /blog", as: anyone, body: `{"shopId":$shop,"title":"t","content":"c"}`},
	{request: "POST /blog", as: admin, body: `{"shopId":$shop,"title":"t","content":"c"}`,
		note: "as the most followed author"},
}
