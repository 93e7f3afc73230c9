package courseimport_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/report"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/orderid"
	"snapup/internal/testing/apptest"
)

// courseID is the id that the course gives an order in China.
func courseID(at time.Time) ident.Order { return orderid.First(at.Add(8*time.Hour)) + 1 }

func TestTheCoursesOrdersAreCountedAndListedByWhenTheyWerePlaced(t *testing.T) {
	in := install(t)
	in.db.MustExec(`DELETE FROM tb_voucher_order`)
	in.db.MustExec(`INSERT INTO tb_voucher_order (id, user_id, voucher_id, create_time) VALUES (7, 2, 99, '0000-00-00')`)
	days := calendar.LastDays(4)
	start := calendar.StartOf(days[0], calendar.Zone())
	// One order an hour: 45 of the course's, which end at 20:00, and then 25 of Snapup's.
	var newestFirst []ident.Order
	const insert = `INSERT INTO tb_voucher_order (id, user_id, voucher_id, create_time) VALUES (?, 1, 1, FROM_UNIXTIME(?))`
	var stack *apptest.Stack
	for hour := range 70 {
		at := start.Add(time.Duration(hour) * time.Hour)
		id := courseID(at)
		if hour == 45 {
			in.db.MustExec(`UPDATE tb_voucher_order SET status = 4`)
			stack = in.upgrade()
		}
		if hour >= 45 {
			id = orderid.First(at)
		}
		in.db.MustExec(insert, id, at.Unix())
		if hour >= 45 {
			in.db.MustExec(`UPDATE tb_voucher_order SET status = 4, live = NULL`)
		}
		newestFirst = slices.Insert(newestFirst, 0, id)
	}
	api, admin := stack.StartAPI(), stack.Person(account.Admin)

	var perDay []int64
	for _, day := range apptest.Data[[]report.Day](api.Call(admin, "GET /admin/orders/daily?days=4", nil)) {
		perDay = append(perDay, day.Orders)
	}
	expect(t, "orders by day", perDay, []int64{24, 24, 22, 0})

	list := func(who apptest.Person, route func(page int, last ident.Order) string) (ids []ident.Order) {
		for page, last := 1, ident.Order(0); len(ids) < len(newestFirst) && page < 9; page++ {
			for _, found := range apptest.Data[[]order.Order](api.Call(who, route(page, last), nil)) {
				ids, last = append(ids, found.ID), found.ID
			}
		}
		return slices.DeleteFunc(ids, func(id ident.Order) bool { return id == 7 })
	}
	for _, filter := range []string{"", "voucherId=1", "state=cancelled", "shopId=1", "phone=13700000001"} {
		expect(t, "search by "+filter, list(admin, func(_ int, last ident.Order) string {
			return fmt.Sprintf("GET /admin/orders?before=%d&%s", last, filter)
		}), newestFirst)
	}
	expect(t, "the buyer's list", list(user(stack, 1), func(page int, _ ident.Order) string {
		return fmt.Sprint("GET /voucher-order/of/me?current=", page)
	}), newestFirst)

	rows, err := csv.NewReader(strings.NewReader(api.Call(admin, "GET /admin/orders/export?shopId=1", nil).Body)).ReadAll()
	apptest.Must(t, err)
	expect(t, "rows", len(rows), 71)
	for i, row := range rows[1:] {
		expect(t, "an exported order", []string{row[0], row[10], row[len(row)-1]}, []string{
			newestFirst[69-i].String() + "\t", start.Add(time.Duration(i) * time.Hour).Format(time.DateTime),
			calendar.Zone().String(),
		})
	}
}

func TestAnOrderThatTheCourseLeftQueuedSortsBelowANewerOne(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api, buyers := stack.StartAPI(), stack.Buyers(2)
	queuedIn, boughtIn := stack.Sale(api, 5), stack.Sale(api, 5)
	queued := courseID(time.Now())
	apptest.Must(t, stack.Redis.XAdd(t.Context(), &redis.XAddArgs{
		Stream: "stream.orders", Values: []any{"userId", int64(buyers[0].ID), "voucherId", int64(queuedIn), "id", int64(queued)},
	}).Err())
	stack.StartWorker()
	newer := api.Win(buyers[1], boughtIn)
	stack.AwaitStored()
	found := apptest.Data[[]order.Order](api.Call(stack.Person(account.Admin), "GET /admin/orders", nil))
	expect(t, "orders", []ident.Order{found[0].ID, found[1].ID}, []ident.Order{newer, queued})
}
