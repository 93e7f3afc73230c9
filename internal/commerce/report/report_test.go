package report_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/report"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/orderid"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// office has two shops with a sale each. The merchant works for the first.
type office struct {
	*apptest.Stack
	api                    *apptest.API
	admin, merchant, buyer apptest.Person
	shop, otherShop        int64
	mine, theirs           ident.Voucher
}

func newOffice(t *testing.T) office {
	t.Parallel()
	stack := apptest.New(t)
	o := office{Stack: stack, api: stack.StartAPI(apptest.Dev), shop: stack.Shop(), otherShop: stack.Shop()}
	o.admin = stack.Person(account.Admin)
	o.merchant = stack.Person(account.Merchant, o.shop)
	o.buyer = stack.Person(account.Shopper)
	o.mine = stack.Sale(o.api, 5, apptest.Fields{"shopId": o.shop})
	o.theirs = stack.Sale(o.api, 5, apptest.Fields{"shopId": o.otherShop})
	return o
}

// fill inserts orders with the ids from first on. Every third is paid.
func (o office) fill(voucherID ident.Voucher, first ident.Order, count int) (ids []ident.Order) {
	rows := make([]string, count)
	for i := range rows {
		id := first + ident.Order(i)
		ids = append(ids, id)
		rows[i] = fmt.Sprintf("(%d,%d,%d,%d)", id, id, voucherID, map[bool]int{false: 1, true: 2}[i%3 == 0])
	}
	o.Exec(`INSERT INTO tb_voucher_order (id, user_id, voucher_id, status) VALUES ` + strings.Join(rows, ","))
	return ids
}

// searchAll reads every page, and returns the ids oldest first.
func (o office) searchAll(who apptest.Person, query string) (ids []ident.Order) {
	for before := ident.Order(0); ; before = ids[0] {
		page := apptest.Data[[]order.Record](
			o.api.Call(who, fmt.Sprintf("GET /admin/orders?%s&before=%d", query, before), nil))
		for _, found := range page {
			ids = slices.Insert(ids, 0, found.ID)
		}
		if len(page) < 20 {
			return ids
		}
	}
}

func (o office) export(t *testing.T, who apptest.Person, query string, headers ...string) [][]string {
	t.Helper()
	return readCSV(t, o.api.Call(who, "GET /admin/orders/export?"+query, nil, headers...))
}

// exportedIDs returns the orders of an export.
func (o office) exportedIDs(t *testing.T, who apptest.Person, query string) (ids []ident.Order) {
	t.Helper()
	for _, row := range o.export(t, who, query)[1:] {
		id, err := strconv.ParseInt(strings.TrimSpace(row[0]), 10, 64)
		apptest.Must(t, err)
		ids = append(ids, ident.Order(id))
	}
	return ids
}

func readCSV(t *testing.T, answer apptest.Answer) [][]string {
	t.Helper()
	text, marked := strings.CutPrefix(answer.Body, "\uFEFF")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !marked || !strings.HasSuffix(text, "\r\n") ||
		!strings.HasPrefix(answer.Header.Get("Content-Type"), "text/csv") {
		t.Fatalf("not a file for Excel (%v): %.200q", err, answer.Body)
	}
	return rows
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func TestSearchAndExportAgreeThroughEitherKey(t *testing.T) {
	for _, few := range []int{30, 50_000} {
		t.Run(strconv.Itoa(few), func(t *testing.T) {
			o := newOffice(t)
			o.api.Reports.SetReadLimits(few)
			early := o.fill(o.mine, 100, 45)
			between := o.fill(o.theirs, 200, 70)
			late := o.fill(o.mine, 300, 9)
			last := o.fill(o.theirs, 400, 50)
			mine := slices.Concat(early, late)
			for query, ids := range map[string][]ident.Order{
				"": mine, fmt.Sprint("voucherId=", o.mine): mine, fmt.Sprint("shopId=", o.shop): mine,
			} {
				want(t, "search "+query, o.searchAll(o.merchant, query), ids)
				want(t, "export "+query, o.exportedIDs(t, o.merchant, query), ids)
			}
			paid := slices.DeleteFunc(slices.Clone(mine), func(id ident.Order) bool { return id%100%3 != 0 })
			want(t, "paid", o.searchAll(o.merchant, "state=+Paid"), paid)
			for _, who := range []apptest.Person{o.merchant, o.admin} {
				for _, query := range []string{
					"state=+Paid", "state=unpaid", "state=refunded", "id=103", "id=103&state=unpaid", "id=203",
					fmt.Sprintf("state=unpaid&shopId=%d", o.shop), fmt.Sprintf("shopId=%d&voucherId=%d", o.shop, o.mine),
				} {
					want(t, "export "+query, o.exportedIDs(t, who, query), o.searchAll(who, query))
				}
			}
			want(t, "everything", o.searchAll(o.admin, ""), slices.Concat(early, between, late, last))
			want(t, "everything exported", len(o.export(t, o.admin, "")), 1+45+70+9+50)
			want(t, "a voucher of another shop",
				o.searchAll(o.admin, fmt.Sprintf("shopId=%d&voucherId=%d", o.shop, o.theirs)), nil)
			want(t, "a merchant without a shop", o.searchAll(o.Person(account.Merchant), ""), nil)
		})
	}
}

func TestQueuedOrdersAreFoundByIDAndPhone(t *testing.T) {
	o := newOffice(t)
	cancelled := o.api.Win(o.buyer, o.mine)
	o.api.AsBuyer(o.buyer, "cancel", cancelled).OK()
	queued, elsewhere := o.api.Win(o.buyer, o.mine), o.api.Win(o.buyer, o.theirs)
	phone := "phone=" + url.QueryEscape("+86 "+o.buyer.Phone[:3]+"-"+o.buyer.Phone[3:])
	for query, ids := range map[string][]ident.Order{
		phone: {cancelled, queued}, phone + "&state=queued": {queued}, phone + "&state=cancelled": {cancelled},
		fmt.Sprintf("id=+%d%%09", queued): {queued}, fmt.Sprint("id=", cancelled): {cancelled},
		fmt.Sprint("id=", elsewhere): nil, "id=5": nil, "phone=13700000000": nil,
	} {
		want(t, query, o.searchAll(o.merchant, query), ids)
		want(t, "export "+query, o.exportedIDs(t, o.merchant, query), ids)
	}
	for _, found := range apptest.Data[[]order.Record](o.api.Call(o.admin, "GET /admin/orders?"+phone, nil)) {
		want(t, "phone", found.Phone, account.MaskPhone(o.buyer.Phone))
	}
	for query, field := range map[string]string{
		"id=1.2e17": "id", "phone=138": "phone", "state=lost": "state", "state=queued": "state",
	} {
		o.api.Call(o.merchant, "GET /admin/orders?"+query, nil).Refused(fault.Invalid, field)
		o.api.Call(o.merchant, "GET /admin/orders/export?"+query, nil).Refused(fault.Invalid, field)
	}
}

func TestTheTimelineSaysWhoDidWhatAndWhy(t *testing.T) {
	o := newOffice(t)
	first := o.api.Win(o.buyer, o.mine)
	o.api.PayDemo(o.buyer, first)
	o.api.Call(o.merchant, fmt.Sprintf("POST /admin/orders/%d/refund", first), apptest.Fields{"reason": "店里停电"}).OK()
	o.api.AwaitState(o.buyer, first, inventory.Refunded)
	// An id's counter can put an order in the second after its payment.
	o.Exec(`UPDATE tb_voucher_order SET create_time = NOW() + INTERVAL 1 SECOND WHERE id = ?`, first)
	o.api.Win(o.buyer, o.theirs)
	soldOut := o.Sale(o.api, 1, apptest.Fields{"shopId": o.shop})
	o.api.Win(o.admin, soldOut)
	o.api.Call(o.buyer, fmt.Sprintf("POST /voucher/seckill/%d/waiting", soldOut), nil).OK()

	read := func(who apptest.Person, query string, voucherID ident.Voucher) (lines []string) {
		for _, h := range apptest.Data[[]report.TimelineEvent](
			o.api.Call(who, "GET /admin/orders/timeline?"+query, nil)) {
			if h.VoucherID == voucherID {
				lines = append(lines,
					strings.TrimSpace(fmt.Sprint(h.Event, " ", h.Actor, " ", h.ActorName != "", " ", h.Reason)))
			}
		}
		return lines
	}
	phone := "phone=" + o.buyer.Phone
	want(t, "refunded", read(o.merchant, phone, o.mine),
		[]string{
			"refunded provider false", "refund_started staff true 店里停电",
			"paid provider false demo", "placed buyer false",
		})
	want(t, "waiting", read(o.merchant, phone, soldOut), []string{"waiting buyer false"})
	want(t, "another shop's", read(o.merchant, phone, o.theirs), nil)
	want(t, "queued", read(o.admin, fmt.Sprint("userId=", o.buyer.ID), o.theirs), []string{
		"queued system false", "placed buyer false",
	})
	o.api.Call(o.admin, "GET /admin/orders/timeline", nil).Refused(fault.Invalid, "userId")
}

func TestDailyFigures(t *testing.T) {
	o := newOffice(t)
	year, month, day := calendar.Now().Date()
	midnight := time.Date(year, month, day-1, 0, 0, 0, 0, calendar.Zone())
	o.fill(o.mine, orderid.First(midnight)-3, 7) // three before midnight
	o.fill(o.theirs, orderid.First(midnight)+100, 2)
	read := func(who apptest.Person, query string) []report.Day {
		days := apptest.Data[[]report.Day](o.api.Call(who, "GET /admin/orders/daily?"+query, nil))
		return slices.DeleteFunc(days, func(d report.Day) bool { return d.Orders == 0 })
	}
	before := report.Day{Date: midnight.Add(-time.Hour).Format(time.DateOnly), Orders: 3, Paid: 1, Revenue: 8000}
	date := midnight.Format(time.DateOnly)
	want(t, "the merchant's", read(o.merchant, ""), []report.Day{
		before, {Date: date, Orders: 4, Paid: 2, Revenue: 16000},
	})
	want(t, "everything", read(o.admin, "days=90"), []report.Day{
		before, {Date: date, Orders: 6, Paid: 3, Revenue: 24000},
	})
	want(t, "one shop", read(o.admin, fmt.Sprint("shopId=", o.otherShop)), []report.Day{
		{Date: date, Orders: 2, Paid: 1, Revenue: 8000},
	})
	o.api.Call(o.admin, "GET /admin/orders/daily?days=91", nil).Refused(fault.Invalid, "days")
}

func TestTheExportOpensRightInExcel(t *testing.T) {
	o := newOffice(t)
	o.Exec(`UPDATE tb_voucher SET title = '=HYPERLINK("x","套餐"),1', pay_value = 8005`)
	o.Exec(`UPDATE tb_shop SET name = ' ＋小馆'`)
	o.Exec(`UPDATE tb_user SET nick_name = '\t@阿青' WHERE id = ?`, o.buyer.ID)
	id := o.api.Win(o.buyer, o.mine)
	paid := o.api.PayDemo(o.buyer, id)
	var payment struct{ ID, Charge string }
	apptest.Must(t, o.DB.Get(&payment, `SELECT id, charge FROM tb_payment`))

	rows := o.export(t, o.merchant, fmt.Sprint("voucherId=", o.mine), "Accept-Language", "zh-CN")
	want(t, "heading", rows[0][0], "订单号")
	want(t, "rows", rows[1:], [][]string{{
		fmt.Sprint(id, "\t"), "已支付", "", fmt.Sprint(o.mine),
		`'=HYPERLINK("x","套餐"),1`, "' ＋小馆", "80.05", fmt.Sprint(o.buyer.ID), "'\t@阿青",
		account.MaskPhone(o.buyer.Phone), paid.CreateTime.In(calendar.Zone()).Format(time.DateTime),
		paid.PayTime.In(calendar.Zone()).Format(time.DateTime), "", "",
		"演示", payment.Charge, payment.ID, "0.00", "", "", "", "", calendar.Zone().String(),
	}})
	o.api.Call(o.merchant, "GET /admin/orders/export?voucherId=999", nil).Refused(fault.NotFound)
}

func TestAnExportIsWholeOrVisiblyBroken(t *testing.T) {
	o := newOffice(t)
	o.fill(o.mine, 1, 10_001)
	want(t, "rows over three pages", len(o.export(t, o.merchant, "")), 1+10_001)

	var waiting []*report.Download
	for len(waiting) < 4 {
		testkit.Eventually(t, "the last export has ended", func() bool {
			file, err := o.api.Reports.Export(t.Context(),
				account.Staff{Role: account.Admin}, report.Criteria{VoucherID: o.theirs}, report.English)
			if err == nil {
				waiting = append(waiting, file)
			}
			return err == nil
		})
	}
	o.api.Call(o.merchant, "GET /admin/orders/export", nil).Refused(fault.Busy, "4 exports")
	o.api.Call(o.merchant, fmt.Sprint("GET /admin/statement/export?shopId=", o.shop), nil).Refused(fault.Busy, "4 exports")
	for _, file := range waiting {
		file.Close()
	}

	o.Exec(`ALTER TABLE tb_voucher_order MODIFY status INT NOT NULL`)
	o.Exec(`UPDATE tb_voucher_order SET status = -1 WHERE id = 7000`) // the second page cannot be read
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, o.api.URL+"/admin/orders/export", nil)
	apptest.Must(t, err)
	request.Header.Set("Authorization", o.merchant.Token)
	response, err := o.api.HTTP.Do(request)
	apptest.Must(t, err)
	defer response.Body.Close()
	if text, err := io.ReadAll(response.Body); !errors.Is(err, io.ErrUnexpectedEOF) ||
		!strings.Contains(string(text), "file is incomplete") {
		t.Fatalf("the download ended with %v after %q", err, text[max(0, len(text)-100):])
	}
	testkit.Eventually(t, "the failure is in the staff log", func() bool {
		return o.Number(`SELECT COUNT(*) FROM tb_staff_log WHERE action LIKE '%export' AND result = 'internal'`) == 1
	})
}
