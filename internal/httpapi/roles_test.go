package httpapi_test

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/account/apikey"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
)

// audience is who a route is for.
type audience int

const (
	public audience = iota
	users
	// owner routes name something of the shopper's, which nobody else finds.
	owner
	// staff routes admit any merchant, and must show another shop's merchant nothing of this shop.
	staff
	// shopStaff routes name something of the shop's.
	shopStaff
	admins
)

// trial is a route's audience, with the values of its path's parameters in order, its query and its body.
// $shop, $sale, $order, $payment, $code, $phone, $user, $post, $picture, $ban and $receiver stand for the test's own.
type trial struct {
	audience          audience
	path, query, body string
}

const voucherBody = `{"shopId":$shop,"title":"t","payValue":1,"actualValue":1,"stock":1,` +
	`"beginTime":"2030-01-01 00:00","endTime":"2030-01-02 00:00"}`

var trials = map[string]trial{
	"GET /healthz": {}, "GET /readyz": {}, "GET /site": {},

	"POST /user/code": {}, "POST /user/login": {body: "{}"},
	"POST /user/logout": {audience: users}, "PUT /user/password": {audience: users, body: "{}"},
	"GET /user/me": {audience: users}, "PUT /user/me": {audience: users, body: "{}"},
	"GET /user/{id}": {audience: users, path: "$user"}, "GET /user/info/{id}": {audience: users, path: "$user"},
	"POST /user/sign":      {audience: users},
	"GET /user/sign/count": {audience: users},
	"GET /user/sign/days":  {audience: users},
	"GET /admin/staff":     {audience: admins},
	"PUT /admin/staff":     {audience: admins, body: `{"phone":"13700000000","role":"admin"}`},
	"POST /upload/blog":    {audience: users}, "GET /upload/blog/delete": {audience: users},

	"GET /shop-type/list":            {},
	"GET /shop/{id}":                 {path: "$shop"},
	"GET /shop/of/type":              {query: "typeId=1"},
	"GET /shop/of/name":              {},
	"POST /shop":                     {audience: admins, body: `{"name":"n","typeId":1,"address":"a","x":120,"y":30}`},
	"PUT /shop":                      {audience: shopStaff, body: `{"id":$shop,"area":"a"}`},
	"GET /admin/shops":               {audience: staff},
	"GET /admin/shops/{id}/visitors": {audience: shopStaff, path: "$shop"},

	"GET /blog/hot": {}, "GET /blog/of/shop/{id}": {path: "$shop"},
	"POST /blog":          {audience: users, body: "{}"},
	"GET /blog/{id}":      {audience: users, path: "1"},
	"DELETE /blog/{id}":   {audience: users, path: "1"},
	"PUT /blog/like/{id}": {audience: users, path: "1"}, "GET /blog/likes/{id}": {audience: users, path: "1"},
	"GET /blog/of/me":                 {audience: users},
	"GET /blog/of/user":               {audience: users, query: "id=$user"},
	"GET /blog/of/follow":             {audience: users},
	"GET /blog-comments/of/blog/{id}": {path: "1"}, "GET /blog-comments/{id}/replies": {path: "1"},
	"POST /blog-comments": {audience: users, body: "{}"}, "DELETE /blog-comments/{id}": {audience: users, path: "1"},
	"PUT /follow/{id}/{isFollow}": {audience: users, path: "$user true"},
	"GET /follow/or/not/{id}":     {audience: users, path: "$user"},
	"GET /follow/common/{id}":     {audience: users, path: "$user"},

	"GET /voucher/list/{shopId}": {path: "$shop"}, "GET /voucher/{id}": {path: "$sale"},
	"GET /voucher/seckill": {}, "GET /voucher/seckill/{id}": {path: "$sale"},
	"GET /admin/vouchers": {audience: staff},
	"POST /voucher": {
		audience: shopStaff, body: `{"shopId":$shop,"title":"t","payValue":1,"actualValue":1}`,
	},
	"POST /voucher/seckill":                {audience: shopStaff, body: voucherBody},
	"GET /admin/vouchers/{id}":             {audience: shopStaff, path: "$sale"},
	"PUT /voucher/{id}":                    {audience: shopStaff, path: "$sale", body: `{"subTitle":"s"}`},
	"DELETE /voucher/{id}":                 {audience: shopStaff, path: "$sale"},
	"PUT /voucher/seckill/{id}":            {audience: shopStaff, path: "$sale", body: `{"addStock":1}`},
	"GET /voucher/seckill/{id}/stock":      {audience: shopStaff, path: "$sale"},
	"GET /voucher/seckill/{id}/audit":      {audience: shopStaff, path: "$sale"},
	"GET /voucher/seckill/{id}/waiting":    {audience: users, path: "$sale"},
	"POST /voucher/seckill/{id}/waiting":   {audience: users, path: "$sale"},
	"DELETE /voucher/seckill/{id}/waiting": {audience: users, path: "$sale"},

	"GET /user/code/challenge":               {query: "phone=$phone"},
	"GET /voucher/seckill/{id}/draw":         {path: "$sale"},
	"GET /voucher/seckill/{id}/draw/tickets": {path: "$sale"},
	"GET /voucher/seckill/of/me":             {audience: users},
	"GET /voucher/seckill/{id}/eligibility":  {audience: users, path: "$sale"},
	"GET /voucher/seckill/{id}/challenge":    {audience: users, path: "$sale"},
	"GET /voucher/seckill/{id}/reminder":     {audience: users, path: "$sale"},
	"POST /voucher/seckill/{id}/reminder":    {audience: users, path: "$sale"},
	"DELETE /voucher/seckill/{id}/reminder":  {audience: users, path: "$sale"},
	"GET /notices":                           {audience: users},
	"PUT /notices/read":                      {audience: users, body: `{"upTo":1}`},
	"GET /voucher/seckill/{id}/invited":      {audience: shopStaff, path: "$sale"},
	"PUT /voucher/seckill/{id}/invited":      {audience: shopStaff, path: "$sale", body: "$phone"},
	"GET /admin/sales/{id}/groups":           {audience: shopStaff, path: "$sale", query: "by=age"},
	"POST /admin/sales/{id}/bans":            {audience: shopStaff, path: "$sale", body: `{"by":"age","key":"hour"}`},
	"GET /admin/bans":                        {audience: staff},
	"DELETE /admin/bans/{id}":                {audience: staff, path: "$ban"},
	"GET /admin/sales/{id}/crowd":            {audience: shopStaff, path: "$sale"},

	"POST /voucher-order/seckill/{id}": {audience: users, path: "$sale"},
	"POST /voucher-order/voucher/{id}": {audience: users, path: "$sale"},
	"GET /voucher-order/of/me":         {audience: users},
	"GET /voucher-order/{id}":          {audience: owner, path: "$order"},
	"POST /voucher-order/{id}/cancel":  {audience: owner, path: "$order"},
	"POST /voucher-order/{id}/pay":     {audience: owner, path: "$order"},
	"POST /voucher-order/{id}/refund":  {audience: owner, path: "$order"},
	"GET /payment/demo/{paymentId}":    {audience: owner, path: "$payment"},
	"POST /payment/demo/{paymentId}":   {audience: owner, path: "$payment"},
	"POST /payment/{provider}":         {path: "stripe", body: "{}"},

	"POST /voucher-order/{id}/check-payment": {audience: owner, path: "$order"},

	"GET /admin/orders":                   {audience: staff, query: "phone=$phone"},
	"GET /admin/orders/timeline":          {audience: staff, query: "phone=$phone"},
	"GET /admin/orders/daily":             {audience: shopStaff, query: "shopId=$shop"},
	"GET /admin/orders/export":            {audience: shopStaff, query: "voucherId=$sale"},
	"GET /admin/statement":                {audience: shopStaff, query: "shopId=$shop"},
	"GET /admin/statement/export":         {audience: shopStaff, query: "shopId=$shop"},
	"POST /admin/orders/{id}/mark-paid":   {audience: shopStaff, path: "$order"},
	"POST /admin/orders/{id}/cancel":      {audience: shopStaff, path: "$order"},
	"POST /admin/orders/{id}/refund":      {audience: shopStaff, path: "$order"},
	"POST /admin/orders/{id}/undo-redeem": {audience: shopStaff, path: "$order"},
	"POST /admin/redeem":                  {audience: staff, body: `{"code":"$code"}`},
	"GET /admin/log":                      {audience: staff},

	"GET /admin/sales/{id}/live":   {audience: shopStaff, path: "$sale"},
	"POST /admin/sales/{id}/crowd": {audience: shopStaff, path: "$sale", body: `{"buyers":1}`},
	"GET /admin/pipeline":          {audience: admins},
	"POST /admin/pipeline/replay":  {audience: admins, body: `{"what":"dead","dryRun":true}`},
	"GET /admin/doctor":            {audience: admins},

	"GET /admin/keys":                     {audience: admins},
	"POST /admin/keys":                    {audience: admins, body: `{"name":"n","scopes":["events"]}`},
	"DELETE /admin/keys/{id}":             {audience: admins, path: "1"},
	"POST /admin/sessions":                {audience: admins, body: `{"externalId":"e"}`},
	"GET /admin/events":                   {audience: staff},
	"GET /admin/phones":                   {audience: admins, query: "userIds=$user"},
	"GET /admin/webhooks":                 {audience: admins},
	"POST /admin/webhooks":                {audience: admins, body: `{"url":"$receiver"}`},
	"PUT /admin/webhooks/{id}":            {audience: admins, path: "1", body: `{"paused":true}`},
	"DELETE /admin/webhooks/{id}":         {audience: admins, path: "2"},
	"POST /admin/webhooks/{id}/test":      {audience: admins, path: "1"},
	"POST /admin/webhooks/{id}/replay":    {audience: admins, path: "1", body: `{"after":"now"}`},
	"GET /admin/webhooks/{id}/deliveries": {audience: admins, path: "1"},

	"GET /user/me/export": {audience: users}, "DELETE /user/me": {audience: users},
	"GET /admin/users":                        {audience: admins},
	"PUT /admin/users/{id}":                   {audience: admins, path: "$user", body: `{"muteHours":0}`},
	"GET /admin/users/{id}/export":            {audience: admins, path: "$user"},
	"DELETE /admin/users/{id}":                {audience: admins, path: "$user"},
	"POST /reports":                           {audience: users, body: `{"kind":"profile","id":$user,"reason":"r"}`},
	"GET /admin/reports":                      {audience: admins},
	"POST /admin/reports/{kind}/{id}/hide":    {audience: admins, path: "post $post"},
	"POST /admin/reports/{kind}/{id}/restore": {audience: admins, path: "post $post"},
	"POST /admin/reports/{kind}/{id}/close":   {audience: admins, path: "profile $user"},
	"DELETE /admin/pictures":                  {audience: admins, query: "name=$picture"},
}

// routesOfScope has every route that takes an API key. Any other turns all keys away.
var routesOfScope = map[string][]string{
	"sales": {
		"GET /admin/shops", "GET /admin/vouchers", "POST /voucher", "POST /voucher/seckill", "PUT /voucher/seckill/{id}",
		"DELETE /voucher/{id}", "GET /voucher/seckill/{id}/stock", "GET /voucher/seckill/{id}/audit", "GET /admin/sales/{id}/live",
		"GET /voucher/seckill/{id}/invited", "PUT /voucher/seckill/{id}/invited", "GET /admin/vouchers/{id}", "PUT /voucher/{id}",
	},
	"orders": {
		"GET /admin/orders", "GET /admin/orders/timeline", "GET /admin/orders/daily", "GET /admin/orders/export",
		"GET /admin/statement", "GET /admin/statement/export",
		"POST /admin/orders/{id}/mark-paid", "POST /admin/orders/{id}/cancel", "POST /admin/orders/{id}/refund",
		"POST /admin/orders/{id}/undo-redeem", "POST /admin/redeem",
	},
	"sessions": {"POST /admin/sessions"},
	"events":   {"GET /admin/events"},
	"phones":   {"GET /admin/phones"},
}

// refusalFor is the code that turns a caller away from a route, or "" if they are let in.
// A key is named by its scope, which is followed by " of merchant" or " of stranger" if it is limited to their shop.
func refusalFor(route, caller string) fault.Code {
	audience := trials[route].audience
	scope, shopOwner, _ := strings.Cut(caller, " of ")
	switch {
	case caller == "cashier" && audience >= staff && route != "POST /admin/redeem":
		return fault.Forbidden
	case routesOfScope[scope] == nil || audience == public:
		return audience.refusalFor(caller)
	case audience < staff:
		return fault.Unauthorized
	case !slices.Contains(routesOfScope[scope], route), audience == shopStaff && shopOwner == "stranger":
		return fault.Forbidden
	}
	return ""
}

// refusalFor is the code that turns a caller away, or "" if they are let in.
func (a audience) refusalFor(caller string) fault.Code {
	switch {
	case a == public:
		return ""
	case caller == "anonymous":
		return fault.Unauthorized
	case a == owner && caller != "shopper":
		return fault.NotFound
	case a >= staff && caller == "shopper", a >= shopStaff && caller == "stranger", a == admins && caller == "merchant":
		return fault.Forbidden
	}
	return ""
}

func (tr trial) request(route string) string {
	for value := range strings.FieldsSeq(tr.path) {
		route = route[:strings.Index(route, "{")] + value + route[strings.Index(route, "}")+1:]
	}
	return route + "?" + tr.query
}

type checksum struct {
	Table string `db:"Table"`
	Sum   string `db:"Checksum"`
}

func TestEveryRouteAsEveryRole(t *testing.T) {
	const ours = "独家" // in the name of the shop and of its voucher
	stack := apptest.New(t)
	api, shop, otherShop := stack.StartAPI(apptest.Dev, keepingToItself(t)), stack.Shop(), stack.Shop()
	stack.Exec(`UPDATE tb_shop SET name = ? WHERE id = ?`, ours, shop)
	shopper := stack.Person(account.Shopper)
	callers := map[string]apptest.Person{
		"anonymous": apptest.Nobody, "shopper": shopper, "admin": stack.Person(account.Admin),
		"merchant": stack.Person(account.Merchant, shop), "stranger": stack.Person(account.Merchant, otherShop),
		"cashier": stack.Person(account.Cashier, shop),
	}
	stack.Key("events") // This is the one that gets revoked.
	for _, scope := range apikey.Scopes {
		callers[scope] = stack.Key(scope)
		if scope != apikey.Sessions {
			callers[scope+" of merchant"], callers[scope+" of stranger"] = stack.Key(scope, shop), stack.Key(scope, otherShop)
		}
	}
	receiver := newReceiver(t)
	for range 2 {
		api.Call(callers["admin"], "POST /admin/webhooks", apptest.Fields{"url": receiver}).OK()
	}
	api.Post(shopper, shop) // This is the one that gets deleted.
	saleBody := apptest.SaleBody(shop, 9, apptest.Fields{"title": ours})
	voucher := apptest.Data[ident.Voucher](api.Call(callers["merchant"], "POST /voucher/seckill", saleBody))
	order := api.Win(shopper, voucher)
	payment := path.Base(api.DemoCheckout(shopper, order))
	ownValues := strings.NewReplacer(
		"$shop", fmt.Sprint(shop), "$sale", fmt.Sprint(voucher), "$order", fmt.Sprint(order), "$payment", payment,
		"$code", api.PayDemo(shopper, order).RedeemCode, "$phone", shopper.Phone, "$user", fmt.Sprint(shopper.ID),
		"$post", fmt.Sprint(api.Post(shopper, shop)), "$picture", api.Upload(shopper), "$receiver", receiver)
	// An order that stays open keeps the shopper's account from being deleted.
	api.Win(shopper, stack.Sale(api, 1))
	try := func(route, caller string) apptest.Answer {
		request := ownValues.Replace(trials[route].request(route))
		if strings.Contains(request, "$ban") { // Each caller needs a ban of their own to lift.
			ban := stack.Exec(`INSERT INTO tb_ban (shop_id, voucher_id, grouped_by, group_key, people, reason)
				VALUES (?, ?, 'age', 'day', 0, ?)`, shop, voucher, ours)
			request = strings.Replace(request, "$ban", fmt.Sprint(ban), 1)
		}
		return api.Call(callers[caller], request, ownValues.Replace(trials[route].body))
	}

	var routes []string
	for _, route := range api.Routes() {
		routes = append(routes, route.Method+" "+route.Path)
		if _, listed := trials[routes[len(routes)-1]]; !listed {
			t.Fatalf("add %s %s to the table, with who may call it", route.Method, route.Path)
		}
	}
	if len(routes) != len(trials) {
		exists := func(r string) bool { return slices.Contains(routes, r) }
		t.Fatalf("the table has routes that are gone: %v", slices.DeleteFunc(slices.Collect(maps.Keys(trials)), exists))
	}

	checksums := func() (sums []checksum) {
		apptest.Must(t, stack.DB.Select(&sums,
			`CHECKSUM TABLE tb_user, tb_shop, tb_voucher, tb_seckill_voucher, tb_voucher_order, tb_payment,
				tb_user_standing, tb_blog, tb_upload`))
		return sums
	}
	before := checksums()
	for _, route := range routes {
		for caller := range callers {
			if want := refusalFor(route, caller); want != "" {
				if answer := try(route, caller); answer.Code != want || answer.Data != nil {
					t.Errorf("%s as %s: got %.200s, want %s", route, caller, answer.Body, want)
				}
			}
		}
		for _, stranger := range []string{"stranger", "sales of stranger", "orders of stranger"} {
			if trials[route].audience == staff && strings.Contains(try(route, stranger).Body, ours) {
				t.Errorf("%s shows the shop to %s", route, stranger)
			}
		}
	}
	if after := checksums(); !slices.Equal(before, after) {
		t.Errorf("refused calls changed something: %v became %v", before, after)
	}

	const logOut = "POST /user/logout"
	for _, route := range append(slices.DeleteFunc(routes, func(r string) bool { return r == logOut }), logOut) {
		audience := trials[route].audience
		// The admin comes first and deletes the post, which the merchants would be forbidden to do.
		for _, caller := range slices.Sorted(maps.Keys(callers)) {
			if refusalFor(route, caller) != "" {
				continue
			}
			answer := try(route, caller)
			turnedAway := answer.Status != http.StatusOK && answer.Status != http.StatusBadRequest
			// Where the table names something, the request must have been good enough to reach it.
			missed := audience >= owner && !strings.HasSuffix(caller, "stranger") &&
				(answer.Code == fault.Invalid || answer.Code == fault.NotFound)
			if turnedAway || missed {
				t.Errorf("%s as %s: got %d %.200s", route, caller, answer.Status, answer.Body)
			}
		}
	}
}
