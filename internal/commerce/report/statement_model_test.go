package report_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/report"
	"snapup/internal/platform/calendar"
	"snapup/internal/testing/apptest"
)

// trade writes random lives of orders to MySQL, on a clock of its own.
type trade struct {
	office
	random *rand.Rand
	now    time.Time
	orders []*tradedOrder
}

type tradedOrder struct {
	id, ownShop, price, returned int64
	state                        inventory.OrderState
	isOnline                     bool
}

func (o *tradedOrder) paymentID(nth int) string { return fmt.Sprintf("P%024d%d", o.id, nth) }

// sell adds a paid order.
func (tr *trade) sell(voucherID, shop, price int64) {
	o := &tradedOrder{id: int64(len(tr.orders) + 1), ownShop: shop, price: price, state: inventory.Paid}
	tr.orders = append(tr.orders, o)
	tr.Exec(`INSERT INTO tb_voucher_order (id, user_id, voucher_id, status) VALUES (?, ?, ?, 2)`, o.id, o.id, voucherID)
	if o.isOnline = price > 0 && tr.random.IntN(3) > 0; o.isOnline {
		tr.charge(o, o.paymentID(0), false)
	}
}

func (tr *trade) charge(o *tradedOrder, paymentID string, isUnwanted bool) {
	tr.Exec(`INSERT INTO tb_payment (id, order_id, provider, amount, state, unwanted, session, url, charge)
		VALUES (?, ?, ?, ?, 'paid', ?, '', '', ?)`,
		paymentID, o.id, []string{"alipay", "wechatpay", "stripe"}[tr.random.IntN(3)], o.price, isUnwanted, "of "+paymentID)
}

func (tr *trade) giveBack(o *tradedOrder, paymentID string, amount int64, isUnwanted bool) {
	tr.Exec(`UPDATE tb_payment SET returned = returned + ? WHERE id = ?`, amount, paymentID)
	tr.Exec(`INSERT INTO tb_payment_return (payment_id, order_id, amount, unwanted, return_time) VALUES (?, ?, ?, ?, ?)`,
		paymentID, o.id, amount, isUnwanted, tr.now)
	if !isUnwanted {
		o.returned += amount
	}
}

func (tr *trade) move(o *tradedOrder, state inventory.OrderState, timeColumn string, at any) {
	o.state = state
	tr.Exec(`UPDATE tb_voucher_order SET status = ?, update_time = ?, `+timeColumn+` = ? WHERE id = ?`,
		int(state), tr.now.Truncate(time.Second), at, o.id)
}

// step lets something happen to an order.
func (tr *trade) step(o *tradedOrder) {
	second := tr.now.Truncate(time.Second)
	left := o.price - o.returned
	switch choice := tr.random.IntN(12); {
	case o.state == inventory.Refunded:
	case choice < 5 && o.state == inventory.Paid:
		tr.move(o, inventory.Redeemed, "use_time", second)
		tr.Exec(`INSERT INTO tb_redemption (order_id, shop_id, cashier_id, use_time) VALUES (?, ?, ?, ?)`,
			o.id, []int64{tr.shop, tr.otherShop}[tr.random.IntN(2)], tr.merchant.ID, second)
	case choice == 5 && o.state == inventory.Paid: // Another program redeems it, and may leave the time out.
		tr.move(o, inventory.Redeemed, "use_time", []any{second, nil}[tr.random.IntN(2)])
	case choice == 6 && o.state == inventory.Paid && left > 0:
		if o.isOnline {
			tr.giveBack(o, o.paymentID(0), left, false)
		}
		tr.move(o, inventory.Refunded, "refund_time", second)
	case choice < 4 && left > 0:
		tr.Exec(`INSERT INTO tb_undone_redemption (order_id, shop_id, cashier_id, use_time, undone_by, undo_time)
			SELECT o.id, COALESCE(r.shop_id, ?), COALESCE(r.cashier_id, 0), COALESCE(o.use_time, o.update_time), ?, ?
			FROM tb_voucher_order o LEFT JOIN tb_redemption r ON r.order_id = o.id WHERE o.id = ?`, o.ownShop, tr.admin.ID, second, o.id)
		tr.Exec(`DELETE FROM tb_redemption WHERE order_id = ?`, o.id)
		tr.move(o, inventory.Paid, "use_time", nil)
	case choice < 10 && o.isOnline && left > 1: // A part goes back through the provider's dashboard.
		tr.giveBack(o, o.paymentID(0), 1+tr.random.Int64N(left-1), false)
	case choice == 10 && o.returned > 0: // The bank turns those refunds down.
		tr.giveBack(o, o.paymentID(0), -o.returned, false)
	case choice == 11 && o.price > 0 && tr.Number(`SELECT COUNT(*) FROM tb_payment WHERE id = ?`, o.paymentID(1)) == 0:
		tr.charge(o, o.paymentID(1), true)
		tr.giveBack(o, o.paymentID(1), o.price, true)
	}
}

// earned is a shop's income of all time, by the orders as they stand now.
func (tr *trade) earned(shop int64) int64 {
	return tr.Number(`
		SELECT COALESCE(SUM(v.pay_value - COALESCE(p.returned, 0)), 0)
		FROM tb_voucher_order o JOIN tb_voucher v ON v.id = o.voucher_id LEFT JOIN tb_redemption r ON r.order_id = o.id
		LEFT JOIN tb_payment p ON p.order_id = o.id AND NOT p.unwanted
		WHERE o.status = 3 AND COALESCE(r.shop_id, v.shop_id) = ?`, shop)
}

// returned is all the money that buyers have had back.
func (tr *trade) returned() int64 {
	return tr.Number(`SELECT COALESCE(SUM(returned), 0) FROM tb_payment`) + tr.Number(`
		SELECT COALESCE(SUM(v.pay_value), 0) FROM tb_voucher_order o JOIN tb_voucher v ON v.id = o.voucher_id
		WHERE o.status = 6 AND o.id NOT IN (SELECT order_id FROM tb_payment WHERE NOT unwanted)`)
}

// tradeForADay lets orders change at some moments of a day, its first and last among them. Several changes of one order
// often share a second.
func (tr *trade) tradeForADay(midnight time.Time) {
	const day = 24 * time.Hour
	moments := []time.Duration{0, day - time.Millisecond}
	for range 14 {
		moments = append(moments, time.Duration(tr.random.Int64N(int64(day))).Truncate(time.Millisecond))
	}
	slices.Sort(moments)
	for _, moment := range moments {
		tr.now = midnight.Add(moment)
		o := tr.orders[tr.random.IntN(len(tr.orders))]
		for range 1 + tr.random.IntN(4) {
			tr.step(o)
		}
	}
}

func TestStatementsMatchTheOrdersToTheFenAndStayAsTheyWere(t *testing.T) {
	tr := &trade{office: newOffice(t), random: rand.New(rand.NewPCG(16, 1))}
	shops := []int64{tr.shop, tr.otherShop}
	for i, price := range []int64{0, 1, 1999, 8005, 12345, 99999} {
		shop := shops[i%2]
		voucherID := tr.Exec(`INSERT INTO tb_voucher (shop_id, title, pay_value, actual_value) VALUES (?, 'x', ?, 1)`, shop, price)
		for range 7 {
			tr.sell(voucherID, shop, price)
		}
	}
	const days = 12
	read := func(shop int64, from, to int) report.Statement {
		return tr.statement(tr.admin, shop, fmt.Sprintf("from=2026-03-%d&to=2026-03-%d", from, to))
	}

	// At the end of each day, its statements must account for all that the orders say has changed since the last.
	asFirstRead := map[int64][]report.Statement{}
	earned, returned := map[int64]int64{}, int64(0)
	for day := 1; day <= days; day++ {
		tr.tradeForADay(time.Date(2026, time.March, day, 0, 0, 0, 0, calendar.Zone()))
		for _, shop := range shops {
			s := read(shop, day, day)
			asFirstRead[shop] = append(asFirstRead[shop], s)
			earned[shop] += s.Totals.Income
			returned += s.Totals.TakenBack.Amount + s.Totals.Refunded.Amount + s.Totals.Unwanted.Amount
			want(t, fmt.Sprintf("the income of shop %d after day %d", shop, day), earned[shop], tr.earned(shop))
		}
		want(t, fmt.Sprint("the money returned after day ", day), returned, tr.returned())
	}

	for _, shop := range shops {
		whole := read(shop, 1, days)
		var wantedDays []report.DayTotals
		for i, first := range asFirstRead[shop] {
			again := read(shop, i+1, i+1)
			want(t, "a past day's totals", again.Totals, first.Totals)
			want(t, "a past day's channels", again.Channels, first.Channels)
			wantedDays = append(wantedDays, first.Days...)
			checkTransactions(t, tr.Stack, again.Lines)
		}
		want(t, "the days of the whole period", whole.Days, wantedDays)
		totals := whole.Totals
		want(t, "its income", []int64{totals.Income, totals.Redeemed.Amount - totals.Undone.Amount - totals.TakenBack.Amount},
			[]int64{earned[shop], earned[shop]})
		var byChannel int64
		for _, channel := range whole.Channels {
			byChannel += channel.Income
		}
		want(t, "its channels", byChannel, earned[shop])
		if min(totals.Redeemed.Count, totals.Undone.Count, totals.TakenBack.Count, totals.Refunded.Count, totals.Unwanted.Count) == 0 {
			t.Errorf("a kind of line never came up: %+v", totals)
		}
	}
}

// checkTransactions checks that each line names the charge whose money it is about.
func checkTransactions(t *testing.T, s *apptest.Stack, lines []report.StatementLine) {
	t.Helper()
	for _, line := range lines {
		var wanted report.Transaction
		apptest.Must(t, s.DB.Get(&wanted, `
			SELECT COALESCE(p.provider, IF(v.pay_value = 0, 'free', 'counter')) AS provider,
				COALESCE(p.charge, '') AS charge, COALESCE(p.id, '') AS id
			FROM tb_voucher_order o JOIN tb_voucher v ON v.id = o.voucher_id
			LEFT JOIN tb_payment p ON p.order_id = o.id AND p.unwanted = ? WHERE o.id = ?`,
			line.Kind == report.LineUnwanted, line.OrderID))
		want(t, fmt.Sprintf("%+v", line), line.Transaction, wanted)
	}
}
