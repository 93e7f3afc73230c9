package formats_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"

	"snapup/internal/app/apiapp"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/config"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const format1Dir = "testdata/1"

// format1 is contents.json, and an API that runs on the loaded stores.
type format1 struct {
	MadeAt                  time.Time
	Shop                    int64
	Sale, SoldOutSale       ident.Voucher
	Voucher                 ident.Voucher
	Post, UndeliveredPost   int64
	RefusedOrder, DeadOrder string
	RedeemCode, Password    string
	Picture                 string
	// People are keyed by nickname. Most are named after the state of their order.
	People map[string]struct {
		apptest.Person
		Order string
	}

	t     *testing.T
	stack *apptest.Stack
	api   *apptest.API
}

// The ledger of format 1 names no server that is known now, so the sales are rebuilt as after a restart of Redis.
func TestFormat1Opens(t *testing.T) {
	t.Parallel()
	f := openFormat1(t)
	f.runWorker()

	f.checkAccounts()
	f.checkPosts()
	f.checkOrders()
	f.checkMoney()
	f.checkSales()
	f.checkPipeline()
	f.checkEachOrderIsStoredOnce()
	f.checkStaffLog()

	f.sellWhatIsLeft()
	f.takeUpTheOffer()
	f.finishOrders()
}

// loadFormat1 fills new stores, and leaves them as they are.
func loadFormat1(t *testing.T) (*format1, config.Stores) {
	f := &format1{t: t}
	apptest.Must(t, json.Unmarshal(f.file("contents.json"), f))

	server, dsn := testkit.Redis(t), testkit.MySQLDSN(t)
	client := server.Client()
	defer client.Close()
	f.loadMySQL(dsn)
	f.loadRedis(client)
	return f, config.Stores{RedisURL: server.URL(), MySQLDSN: dsn}
}

func openFormat1(t *testing.T) *format1 {
	f, stores := loadFormat1(t)
	uploads := t.TempDir()
	apptest.Must(t, os.CopyFS(uploads, os.DirFS(filepath.Join(format1Dir, "imgs"))))

	f.stack = apptest.On(t, stores)
	// The demo checkout, which took one of the payments, exists only in development mode.
	f.api = f.stack.StartAPI(apptest.Dev, func(settings *apiapp.Settings) { settings.Uploads.Dir = uploads })
	return f
}

func (f *format1) file(name string) []byte {
	content, err := os.ReadFile(filepath.Join(format1Dir, name))
	apptest.Must(f.t, err)
	return content
}

func (f *format1) loadMySQL(dsn string) {
	settings, err := mysql.ParseDSN(dsn)
	apptest.Must(f.t, err)
	settings.MultiStatements = true
	db, err := sql.Open("mysql", settings.FormatDSN())
	apptest.Must(f.t, err)
	defer db.Close()
	exec := func(statements string, args ...any) {
		_, err := db.ExecContext(f.t.Context(), statements, args...)
		apptest.Must(f.t, err)
	}
	exec(string(f.file("mysql.sql")))

	// A payment deadline is a point in time, so it moves on by the fixture's age to leave the hour that it had.
	exec(`UPDATE tb_order_deadline SET pay_by = pay_by + INTERVAL ? SECOND`, int64(time.Since(f.MadeAt).Seconds()))
	// The API shows only this month's check-ins, so the one in the fixture moves to today.
	today := time.Now()
	exec(`UPDATE tb_sign SET year = ?, month = ?, date = ?`,
		today.Year(), int(today.Month()), today.Format(time.DateOnly))
}

func (f *format1) loadRedis(client *redis.Client) {
	ctx := f.t.Context()
	var keys []struct {
		Key       string
		TTLMillis int64
		Dump      []byte
	}
	apptest.Must(f.t, json.Unmarshal(f.file("redis.json"), &keys))
	for _, key := range keys {
		lifetime := time.Duration(key.TTLMillis) * time.Millisecond
		apptest.Must(f.t, client.Restore(ctx, key.Key, lifetime, string(key.Dump)).Err())
	}

	// An offer's score is its deadline in milliseconds, which moves on like the payment deadline.
	offers := fmt.Sprintf("{stream.orders}:sale:%d:offers", f.SoldOutSale)
	age := float64(time.Since(f.MadeAt).Milliseconds())
	apptest.Must(f.t, client.ZIncrBy(ctx, offers, age, fmt.Sprint(f.People["offered"].ID)).Err())
	// This cached copy has the check-in on its old day.
	checkIns := fmt.Sprintf("cache:sign:%d:%s", f.People["reader"].ID, f.MadeAt.Format("200601"))
	apptest.Must(f.t, client.Del(ctx, checkIns).Err())
}

// call sends a request without a body as the person of that nickname, or as nobody if it is empty.
func (f *format1) call(who, route string, args ...any) apptest.Answer {
	f.t.Helper()
	return f.api.Call(f.People[who].Person, fmt.Sprintf(route, args...), nil)
}

// expect compares the fields that T names with those of the answer, and ignores the answer's other fields.
func expect[T any](t *testing.T, what string, answer apptest.Answer, want T) {
	t.Helper()
	testkit.Equal(t, what, apptest.Data[T](answer), want)
}

func (f *format1) runWorker() {
	f.stack.StartWorker()
	f.stack.AwaitStored()
	// These wait until both sales are open, because a closed sale answers "busy".
	f.api.BuyPatiently(f.People["paid"].Person, f.Sale).Refused(fault.AlreadyBought)
	f.api.BuyPatiently(f.People["holder"].Person, f.SoldOutSale).Refused(fault.AlreadyBought)
	testkit.Eventually(f.t, "the post from the outbox is in the feed", func() bool {
		return slices.Equal(f.feed(), []int64{f.UndeliveredPost, f.Post})
	})
}

func (f *format1) checkAccounts() {
	type user struct {
		ID             ident.User
		NickName, Role string
		HasPassword    bool
	}
	for name, person := range f.People {
		want := user{ID: person.ID, NickName: name, Role: "shopper", HasPassword: name == "reader"}
		if name == "admin" || name == "merchant" {
			want.Role = name
		}
		expect(f.t, "the login of "+name, f.call(name, "GET /user/me"), want)
	}
	expect(f.t, "the merchant's shops", f.call("merchant", "GET /user/me"), struct{ ShopIDs []int64 }{[]int64{f.Shop}})

	reader := f.People["reader"]
	credentials := apptest.Fields{"phone": reader.Phone, "password": f.Password}
	login := f.api.Call(apptest.Nobody, "POST /user/login", credentials)
	again := apptest.Person{Token: apptest.Data[string](login)}
	expect(f.t, "the login by password", f.api.Call(again, "GET /user/me", nil), identified{int64(reader.ID)})

	type profile struct {
		City           string
		Fans, Followee int
	}
	expect(f.t, "the reader", f.call("reader", "GET /user/info/%d", reader.ID), profile{City: "杭州", Followee: 1})
	expect(f.t, "the author", f.call("reader", "GET /user/info/%d", f.People["author"].ID), profile{Fans: 2})
	checkIns := apptest.Data[[]int](f.call("reader", "GET /user/sign/days"))
	testkit.Equal(f.t, "check-ins", len(checkIns), 1)
}

type identified struct{ ID int64 }

func (f *format1) feed() (ids []int64) {
	answer := f.call("reader", "GET /blog/of/follow?lastId=%d", f.MadeAt.Add(time.Minute).UnixMilli())
	for _, post := range apptest.Data[struct{ List []identified }](answer).List {
		ids = append(ids, post.ID)
	}
	return ids
}

func (f *format1) checkPosts() {
	author, reader := f.People["author"].ID, f.People["reader"].ID
	type shop struct{ Name, Address string }
	expect(f.t, "the shop", f.call("", "GET /shop/%d", f.Shop), shop{"拾光小馆", "杏花街 1 号"})

	type post struct {
		UserID                         ident.User
		TitleText, ContentText, Images string
		Liked, Comments                int
		IsLike                         bool
	}
	expect(f.t, "the post", f.call("reader", "GET /blog/%d", f.Post), post{
		UserID: author, TitleText: "晚餐 🍜", ContentText: "Good noodles.\n1 < 2", Images: "/imgs" + f.Picture,
		Liked: 1, Comments: 1, IsLike: true,
	})
	expect(f.t, "its likes", f.call("reader", "GET /blog/likes/%d", f.Post), []identified{{int64(reader)}})
	type comment struct {
		UserID  ident.User
		Content string
	}
	expect(f.t, "its comments", f.call("reader", "GET /blog-comments/of/blog/%d", f.Post), []comment{{reader, "看起来不错"}})

	expect(f.t, "the follow", f.call("reader", "GET /follow/or/not/%d", author), true)
	common := f.call("reader", "GET /follow/common/%d", f.People["merchant"].ID)
	expect(f.t, "common follows", common, []identified{{int64(author)}})
	testkit.Equal(f.t, "the post is in the feed", slices.Contains(f.feed(), f.Post), true)

	picture := f.call("", "GET /imgs%s", f.Picture)
	testkit.Equal(f.t, "the picture's status", picture.Status, http.StatusOK)
	testkit.Equal(f.t, "the picture", picture.Body, string(f.file("imgs"+f.Picture)))
}

type order struct {
	ID, State, Reason string
	VoucherID         ident.Voucher
}

func (f *format1) orderOf(who string) apptest.Answer {
	return f.call(who, "GET /voucher-order/%s", f.People[who].Order)
}

// checkOrders reads every order. "unpaid" is the state of the two that the fixture has only in the stream.
func (f *format1) checkOrders() {
	for who, want := range map[string]order{
		"queued":     {VoucherID: f.Sale, State: "unpaid"},
		"pending":    {VoucherID: f.Sale, State: "unpaid"},
		"unpaid":     {VoucherID: f.Sale, State: "unpaid"},
		"paid":       {VoucherID: f.Sale, State: "paid"},
		"paidOnline": {VoucherID: f.Sale, State: "paid"},
		"redeemed":   {VoucherID: f.Sale, State: "redeemed"},
		"cancelled":  {VoucherID: f.Sale, State: "cancelled", Reason: "buyer"},
		"refunding":  {VoucherID: f.Sale, State: "refunding"},
		"refunded":   {VoucherID: f.Sale, State: "refunded"},
		"holder":     {VoucherID: f.SoldOutSale, State: "unpaid"},
		"leaver":     {VoucherID: f.SoldOutSale, State: "cancelled", Reason: "buyer"},
		"reader":     {VoucherID: f.Voucher, State: "unpaid"},
	} {
		want.ID = f.People[who].Order
		expect(f.t, "the order of "+who, f.orderOf(who), want)
	}
	expect(f.t, "the refused order", f.call("paid", "GET /voucher-order/%s", f.RefusedOrder),
		order{ID: f.RefusedOrder, VoucherID: f.Sale, State: "refused", Reason: "already_bought"})
	expect(f.t, "the code", f.orderOf("paid"), struct{ RedeemCode string }{f.RedeemCode})

	left := time.Until(apptest.Data[struct{ PayBy time.Time }](f.orderOf("unpaid")).PayBy)
	if left < 30*time.Minute || left > time.Hour {
		f.t.Fatalf("the unpaid order has %s left, want nearly an hour", left)
	}
}

// checkMoney reads what the migrations have worked out for payments and redemptions.
func (f *format1) checkMoney() {
	type money struct {
		State            string
		Amount, Returned int64
	}
	expect(f.t, "the payment", f.orderOf("paidOnline"), struct{ Payments []money }{[]money{{State: "paid", Amount: 8000}}})
	testkit.Equal(f.t, "payments with a time", f.stack.Number(`SELECT COUNT(pay_time) FROM tb_payment`), 1)

	type line struct {
		Kind, OrderID string
		Income        int64
		CashierID     ident.User
	}
	day := f.MadeAt.In(calendar.Zone()).Format(time.DateOnly)
	statement := f.call("merchant", "GET /admin/statement?shopId=%d&from=%s&to=%s", f.Shop, day, day)
	lines := apptest.Data[struct{ Lines []line }](statement).Lines
	testkit.Equal(f.t, "the redemptions", slices.DeleteFunc(lines, func(l line) bool { return l.Kind != "redeemed" }),
		[]line{{"redeemed", f.People["redeemed"].Order, 8000, f.People["merchant"].ID}})
}

type stock struct{ Total, Left, Offered, Waiting, Queued, Unpaid, Paid, Redeemed, Refunding int }

type place struct {
	State string
	Place int
}

func (f *format1) stockOf(sale ident.Voucher) apptest.Answer {
	return f.call("merchant", "GET /voucher/seckill/%d/stock", sale)
}

func (f *format1) placeOf(who string) apptest.Answer {
	return f.call(who, "GET /voucher/seckill/%d/waiting", f.SoldOutSale)
}

func (f *format1) checkSales() {
	expect(f.t, "the open sale", f.stockOf(f.Sale),
		stock{Total: 10, Left: 3, Unpaid: 3, Paid: 2, Redeemed: 1, Refunding: 1})
	expect(f.t, "the sold-out sale", f.stockOf(f.SoldOutSale), stock{Total: 2, Offered: 1, Waiting: 1, Unpaid: 1})
	expect(f.t, "the offer", f.placeOf("offered"), place{State: "offered"})
	expect(f.t, "the next person", f.placeOf("next"), place{State: "waiting", Place: 1})
	f.checkAudits()
}

func (f *format1) checkAudits() {
	for _, sale := range []ident.Voucher{f.Sale, f.SoldOutSale} {
		answer := f.call("admin", "GET /voucher/seckill/%d/audit", sale)
		if !apptest.Data[struct{ OK bool }](answer).OK {
			f.t.Fatalf("the audit of sale %d failed: %s", sale, answer.Body)
		}
	}
}

func (f *format1) checkPipeline() {
	type stream struct{ Backlog, Pending int }
	type deadLetter struct{ OrderID, Reason string }
	type pipeline struct {
		Streams []stream
		Dead    []deadLetter
	}
	expect(f.t, "the pipeline", f.call("admin", "GET /admin/pipeline"), pipeline{
		Streams: []stream{{Backlog: 0, Pending: 0}},
		Dead:    []deadLetter{{f.DeadOrder, "voucher 999 is not a flash sale"}},
	})
}

func (f *format1) checkEachOrderIsStoredOnce() {
	want := []string{f.RefusedOrder}
	for _, who := range []string{
		"queued", "pending", "unpaid", "paid", "paidOnline", "redeemed", "cancelled", "refunding", "refunded",
	} {
		want = append(want, f.People[who].Order)
	}
	var got []string
	for _, found := range apptest.Data[[]order](f.call("merchant", "GET /admin/orders?voucherId=%d", f.Sale)) {
		got = append(got, found.ID)
	}
	slices.Sort(got)
	slices.Sort(want)
	testkit.Equal(f.t, "the sale's orders", got, want)
}

func (f *format1) checkStaffLog() {
	type entry struct {
		UserID                  ident.User
		Action, Subject, Result string
	}
	redemption := entry{f.People["merchant"].ID, "POST /admin/redeem", f.People["redeemed"].Order, "ok"}
	log := f.call("admin", "GET /admin/log")
	if !slices.Contains(apptest.Data[[]entry](log), redemption) {
		f.t.Fatalf("the staff log lacks %+v: %s", redemption, log.Body)
	}
}

func (f *format1) sellWhatIsLeft() {
	for _, who := range []string{"queued", "pending", "unpaid"} {
		held := f.api.BuyPatiently(f.People[who].Person, f.Sale).Refused(fault.AlreadyBought)
		testkit.Equal(f.t, "the order that "+who+" holds", fmt.Sprint(held.OrderID()), f.People[who].Order)
	}
	// The first two gave their units back, so they may buy again.
	for _, who := range []string{"cancelled", "refunded", "author"} {
		f.api.Win(f.People[who].Person, f.Sale)
	}
	f.api.BuyPatiently(f.People["reader"].Person, f.Sale).Refused(fault.SoldOut)
	f.stack.AwaitStored()
	expect(f.t, "the sale", f.stockOf(f.Sale), stock{Total: 10, Unpaid: 6, Paid: 2, Redeemed: 1, Refunding: 1})
}

func (f *format1) takeUpTheOffer() {
	f.api.BuyPatiently(f.People["next"].Person, f.SoldOutSale).Refused(fault.SoldOut)
	f.api.Win(f.People["offered"].Person, f.SoldOutSale)
	expect(f.t, "the next person", f.placeOf("next"), place{State: "waiting", Place: 1})

	f.call("holder", "POST /voucher-order/%s/cancel", f.People["holder"].Order).OK()
	testkit.Eventually(f.t, "the returned unit is offered to the next person", func() bool {
		return apptest.Data[place](f.placeOf("next")).State == "offered"
	})
}

// finishOrders takes the next step in the life of each order that the old programs began.
func (f *format1) finishOrders() {
	f.api.Redeem(f.People["merchant"].Person, f.RedeemCode).OK()
	f.call("merchant", "POST /admin/orders/%s/mark-paid", f.People["unpaid"].Order).OK()
	f.call("merchant", "POST /admin/orders/%s/refund", f.People["refunding"].Order).OK()
	// Unlike a payment at the counter, this one is refunded without the staff, which proves that its record was read.
	f.call("paidOnline", "POST /voucher-order/%s/refund", f.People["paidOnline"].Order).OK()
	for who, want := range map[string]string{
		"paid": "redeemed", "unpaid": "paid", "refunding": "refunded", "paidOnline": "refunded",
	} {
		testkit.Eventually(f.t, "the order of "+who+" is "+want, func() bool {
			return apptest.Data[order](f.orderOf(who)).State == want
		})
	}
	testkit.Eventually(f.t, "the refunded units are on sale", func() bool {
		return apptest.Data[struct{ Stock int }](f.call("", "GET /voucher/seckill/%d", f.Sale)).Stock == 2
	})
	f.stack.AwaitStored()
	f.checkAudits()
}
