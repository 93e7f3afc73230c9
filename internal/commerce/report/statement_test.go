package report_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/report"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
)

func (o office) statement(who apptest.Person, shop int64, query string) report.Statement {
	return apptest.Data[report.Statement](o.api.Call(who, fmt.Sprintf("GET /admin/statement?shopId=%d&%s", shop, query), nil))
}

// sinceYesterday is a period that holds all that a test does, even across midnight.
func sinceYesterday() string { return "from=" + calendar.LastDays(2)[0].Format(time.DateOnly) }

// buyAtCounter gives a new buyer an order that staff have taken the money for.
func (o office) buyAtCounter(voucherID ident.Voucher) (apptest.Person, ident.Order) {
	buyer := o.Person(account.Shopper)
	id := o.api.Win(buyer, voucherID)
	o.api.AsStaff(o.admin, "mark-paid", id).OK()
	return buyer, id
}

func TestAStatementAndAnExportTellWhatHappenedInTheShop(t *testing.T) {
	o := newOffice(t)
	shared := o.Sale(o.api, 5, apptest.Fields{"shopId": o.shop, "shopIds": []int64{o.shop, o.otherShop}})
	neighbour := o.Person(account.Merchant, o.otherShop)
	o.Exec(`UPDATE tb_shop SET name = 'Next door' WHERE id = ?`, o.otherShop)
	o.Exec(`UPDATE tb_user SET nick_name = 'Mei' WHERE id = ?`, o.merchant.ID)
	till := o.Key("orders", o.otherShop)

	used := o.api.Win(o.buyer, shared)
	o.api.PayDemo(o.buyer, used)
	code := o.api.Order(o.buyer, used).RedeemCode
	o.api.Redeem(o.merchant, code).OK()
	o.api.AsStaff(o.merchant, "undo-redeem", used).OK()
	o.api.Redeem(till, code).OK()

	buyer, handedBack := o.buyAtCounter(shared)
	o.api.AsBuyer(buyer, "refund", handedBack).OK()
	o.api.Call(o.merchant, fmt.Sprintf("POST /admin/orders/%d/refund", handedBack), apptest.Fields{"reason": "不想要了"}).OK()

	sentBack := o.api.Win(buyer, shared)
	o.api.PayDemo(buyer, sentBack)
	o.api.Call(o.merchant, fmt.Sprintf("POST /admin/orders/%d/refund", sentBack), apptest.Fields{"reason": "停电"}).OK()
	o.api.AwaitState(buyer, sentBack, inventory.Refunded)

	linesOf := func(s report.Statement) map[string]bool {
		lines := map[string]bool{}
		for _, l := range s.Lines {
			lines[strings.Join(strings.Fields(fmt.Sprintln(l.OrderID, l.Kind, l.Amount, l.Income, l.Channel, l.Cashier, l.By, l.Reason)), " ")] = true
		}
		return lines
	}
	var keyName string
	apptest.Must(t, o.DB.Get(&keyName, `SELECT name FROM tb_api_key`))
	mine, theirs := o.statement(o.merchant, o.shop, sinceYesterday()), o.statement(neighbour, o.otherShop, sinceYesterday())
	want(t, "the voucher's own shop", linesOf(mine), map[string]bool{
		fmt.Sprint(used, " redeemed 8000 8000 demo Mei"):              true,
		fmt.Sprint(used, " undone 8000 -8000 demo Mei"):               true,
		fmt.Sprint(handedBack, " refunded 8000 0 counter buyer 不想要了"): true,
		fmt.Sprint(sentBack, " refunded 8000 0 demo staff 停电"):        true,
	})
	one := report.LineSum{Count: 1, Amount: 8000}
	want(t, "its totals", mine.Totals,
		report.StatementTotals{Redeemed: one, Undone: one, Refunded: report.LineSum{Count: 2, Amount: 16000}})
	want(t, "the redeeming shop", linesOf(theirs), map[string]bool{fmt.Sprint(used, " redeemed 8000 8000 demo ", keyName): true})
	want(t, "whether today is over", mine.IsOver, false)

	var ends [][]string
	for _, row := range o.export(t, o.merchant, "", "Accept-Language", "en")[1:] {
		ends = append(ends, append([]string{row[14]}, row[17:22]...))
	}
	want(t, "the export", ends, [][]string{
		{"Demo", "0.00", "", "", "Next door", keyName},
		{"Counter", "80.00", "Buyer", "不想要了", "", ""},
		{"Demo", "80.00", "Staff", "停电", "", ""},
	})
}

func TestAStatementsPeriodIsReadAsTypedOrRefused(t *testing.T) {
	o := newOffice(t)
	for _, typed := range []string{"2026-02-03", " 2026/2/3 ", "2026年2月3日", "２０２６．２．３", "20260203"} {
		s := o.statement(o.merchant, o.shop, "to="+url.QueryEscape(typed))
		want(t, typed, []any{s.From, s.To, s.IsOver}, []any{"2026-02-01", "2026-02-03", true})
	}
	want(t, "a leap year", o.statement(o.merchant, o.shop, "from=2024-01-01&to=2024-12-31").LineCount, 0)

	o.fill(o.mine, 1, 3)
	o.Exec(`UPDATE tb_voucher_order SET status = 3`)
	o.api.Reports.SetReadLimits(2)
	for _, route := range []string{"GET /admin/statement", "GET /admin/statement/export"} {
		for query, cause := range map[string]string{
			"from=03/02/2026": "from: write the date", "to=2026-02-30": "to: is no real date",
			"to=2026-02-03T10:00": "to: write the date", "from=2026-02-04&to=2026-02-03": "after the last day",
			"from=2024-01-01&to=2025-01-01": "366 days", sinceYesterday(): "over 2 lines",
		} {
			o.api.Call(o.merchant, fmt.Sprintf("%s?shopId=%d&%s", route, o.shop, query), nil).Refused(fault.Invalid, cause)
		}
		o.api.Call(o.merchant, route, nil).Refused(fault.Invalid, "shopId")
		o.api.Call(o.merchant, fmt.Sprint(route, "?shopId=", o.otherShop), nil).Refused(fault.Forbidden)
		o.api.Call(o.admin, route+"?shopId=999", nil).Refused(fault.NotFound)
	}
}

func TestALongStatementIsWhole(t *testing.T) {
	o := newOffice(t)
	const orders = 5001
	o.fill(o.mine, 1, orders)
	o.Exec(`UPDATE tb_voucher_order SET status = 3, use_time = NOW()`)
	last := o.statement(o.merchant, o.shop, sinceYesterday()+"&current=51")
	want(t, "the last page", []int64{int64(last.LineCount), int64(len(last.Lines)), int64(last.Lines[0].OrderID), last.Totals.Income},
		[]int64{orders, 1, orders, orders * 8000})
	rows := readCSV(t, o.api.Call(o.merchant, fmt.Sprintf("GET /admin/statement/export?shopId=%d&%s", o.shop, sinceYesterday()), nil))
	want(t, "the total", rows[1+orders][1:4], []string{"Total", "400080.00", "0.00"})
}
