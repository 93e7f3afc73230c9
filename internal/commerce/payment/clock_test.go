package payment_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// setMySQLsClock makes MySQL show a wrong time to the programs that start from now on.
func setMySQLsClock(t *testing.T, s *apptest.Stack, offset time.Duration) {
	dsn, err := mysql.ParseDSN(s.Settings.MySQLDSN)
	apptest.Must(t, err)
	dsn.Params = map[string]string{"timestamp": fmt.Sprint(time.Now().Add(offset).Unix())}
	s.Settings.MySQLDSN = dsn.FormatDSN()
}

func TestMySQLsClockAloneExpiresNoOrderAndClosesNoCheckout(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	api := s.StartAPI(apptest.Dev)
	sale := s.Sale(api, 2, apptest.Fields{"payWithinSeconds": 600})
	buyer, idler := s.Person(account.Shopper), s.Person(account.Shopper)
	id, lapsed := api.Win(buyer, sale), api.Win(idler, sale)
	api.DemoCheckout(buyer, id)
	api.DemoCheckout(idler, lapsed)
	api.Stop()
	s.Lapse(lapsed)

	// Each loop takes all that is due at once, so the order that has lapsed shows that the other was passed over.
	setMySQLsClock(t, s, 50*time.Minute)
	api = s.StartAPI(apptest.Dev)
	s.StartWorker()
	api.AwaitState(idler, lapsed, inventory.Cancelled)
	testkit.Eventually(t, "the checkout that is due by both clocks is closed", func() bool {
		return s.Number(`SELECT state = 'closed' FROM tb_payment WHERE order_id = ?`, lapsed) == 1
	})
	testkit.Equal(t, "checks of the other", s.Number(`SELECT checks FROM tb_payment WHERE order_id = ?`, id), 0)
	testkit.Equal(t, "its order", api.PayDemo(buyer, id).State, inventory.Paid)
}

func TestTheProgramsClockAloneExpiresNoOrder(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	setMySQLsClock(t, s, -time.Minute)
	api := s.StartAPI(apptest.Dev)
	buyer := s.Person(account.Shopper)
	id := api.Win(buyer, s.Sale(api, 1, apptest.Fields{"payWithinSeconds": 600}))
	api.DemoCheckout(buyer, id)
	s.Lapse(id)
	testkit.Equal(t, "the order", api.PayDemo(buyer, id).State, inventory.Paid)
}

func TestAnOutageIsGivenBackOnce(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	api := s.StartAPI(apptest.Dev)
	s.StartWorker()
	sale := s.Sale(api, 3, apptest.Fields{"payWithinSeconds": 600})
	people := []apptest.Person{s.Person(account.Shopper), s.Person(account.Shopper), s.Person(account.Shopper)}
	before, during, newcomer := api.Win(people[0], sale), api.Win(people[1], sale), api.Win(people[2], sale)
	s.AwaitStored()
	api.Stop()

	// Nobody has been able to pay for an hour. One deadline fell before that, and one five minutes into it.
	s.Exec(`UPDATE tb_order_uptime SET mysql_time = NOW(3) - INTERVAL 1 HOUR, api_time = NOW(3) - INTERVAL 1 HOUR`)
	const age = `UPDATE tb_order_deadline SET counted_from = NOW(3) - INTERVAL 2 HOUR, pay_by = NOW(3) - INTERVAL ? MINUTE WHERE order_id = ?`
	s.Exec(age, 55, during)
	s.Exec(age, 61, before)
	testkit.Eventually(t, "the earlier order has expired", func() bool {
		return s.Number(`SELECT status FROM tb_voucher_order WHERE id = ?`, before) == int64(inventory.Cancelled)
	})

	api = s.StartAPI(apptest.Dev)
	s.StartAPI(apptest.Dev)
	testkit.Eventually(t, "the outage is over", func() bool {
		return s.Number(`SELECT mysql_time > NOW() - INTERVAL 1 MINUTE FROM tb_order_uptime`) == 1
	})
	const minutesLeft = `SELECT ROUND(TIMESTAMPDIFF(SECOND, NOW(), pay_by) / 60) FROM tb_order_deadline WHERE order_id = ?`
	testkit.Equal(t, "minutes left of a deadline in the outage", s.Number(minutesLeft, during), 5)
	testkit.Equal(t, "minutes left of an order stored at its end", s.Number(minutesLeft, newcomer), 10)
	testkit.Equal(t, "the order", api.PayDemo(people[1], during).State, inventory.Paid)
}
