package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"snapup/internal/platform/orderid"
)

const (
	largeUsers = 1_000_000
	smallUsers = 10_000
	// seedChunk is the number of rows in one INSERT, and so in one disk sync.
	seedChunk      = 100_000
	historySeconds = 90 * 24 * 3600
)

// spareUses name the actions that use up an order. Each has an open sale of its own, in which each of the first
// dataSet.spare users has an order to act on.
var spareUses = []string{
	"toCancel", "toCancelAsStaff", "toMarkPaid", "toPay", "toRefund", "toRefundAsStaff", "toRedeem", "toUnredeem",
}

// dataSet describes the seeded data. All its sizes follow from the number of users.
//
// Voucher 1 is a sold-out sale with an order for every user; then come the open sales, the spare orders' sales,
// the finished sales and the ordinary vouchers. User 1 is the admin and the most followed author.
// Post 1 is the most liked.
type dataSet struct {
	users, shops, openSales, orders int
	// spare is the number of targets seeded for each write that uses its target up, such as a delete. Twice as many
	// users are logged in.
	spare                                    int
	firstSpareSale, firstOver, firstOrdinary int
	began                                    time.Time
}

func newDataSet(users int) dataSet {
	users = max(smallUsers, users/smallUsers*smallUsers)
	s := dataSet{
		users: users, shops: users / 10, openSales: users / 1000, orders: 10 * users, spare: max(1000, users/100),
	}
	s.firstSpareSale = 2 + s.openSales
	s.firstOver = s.firstSpareSale + len(spareUses)
	s.firstOrdinary = s.firstOver + s.orders/100*88/1000
	s.began = time.Now().Add(-time.Minute - historySeconds*time.Second)
	return s
}

func (s dataSet) allOrders() int { return s.orders + len(spareUses)*s.spare }

// orderID is the id that seeding gives to order n.
func (s dataSet) orderID(n int) int64 {
	return int64(orderid.First(s.began)) + int64(n*historySeconds/s.allOrders())<<32 + int64(n)
}

// tableSeed describes the rows to insert into a table: one for each n from 1 to count. values is SQL that may use n and
// the $names that dataSet.expand knows.
type tableSeed struct {
	table           string
	count           int
	columns, values string
}

func (s dataSet) orderSeeds() []tableSeed {
	const columns = "id, create_time, user_id, voucher_id, status, live"
	id := func(n string) string { return "$firstID + ((" + n + ") * $history DIV $allOrders << 32) + " + n }
	const placed = ", FROM_UNIXTIME($began + n * $history DIV $allOrders), "
	return []tableSeed{
		{"tb_voucher_order", s.allOrders(), columns, id("n") + placed + `
			IF(n <= $orders, n * 7919 % $users, (n - $orders - 1) % $spare) + 1,
			CASE WHEN n <= $over THEN $firstOver + (n - 1) DIV 1000 WHEN n <= $over + $users THEN 1
				WHEN n <= $orders THEN 2 + (n - $over - $users - 1) DIV 200
				ELSE $firstSpareSale + (n - $orders - 1) DIV $spare END,
			CASE WHEN n > $orders THEN ELT((n - $orders - 1) DIV $spare + 1, 1, 1, 1, 1, 2, 2, 2, 3)
				WHEN n <= $over AND n % 20 = 0 THEN 4 ELSE 2 + n % 2 END,
			IF(n <= $over AND n % 20 = 0, NULL, 1)`},
		{"tb_order_code", s.allOrders() - s.orders, "order_id, code",
			id("n + $orders") + ", LPAD(n + $orders, 12, '0')"},
	}
}

func (s dataSet) otherSeeds() []tableSeed {
	// skewed picks an id from 1 to count, such that the first hundredth of the ids get a fifth of the rows.
	skewed := func(count string) string { return "1 + FLOOR(" + count + " * POW(n * 7919 % 100003 / 100003e0, 3))" }
	// The first $crowd likes or comments belong to post 1. As many again belong to the next posts, ten to each.
	const onPost = "IF(n <= $crowd, 1, 2 + (n - $crowd - 1) DIV 10)"
	const perPost = "IF(n = 1, $crowd, IF(n <= 1 + $crowd DIV 10, 10, 0))"
	const thread = "IF(n > $crowd DIV 2 AND n <= $crowd, $crowd DIV 2, 0)"
	crowd := s.users / 10
	return []tableSeed{
		{"tb_user", s.users, "id, phone, nick_name, role",
			"n, " + adminPhone +
				" + n - 1, CONCAT('user_', n), IF(n = 1, 'admin', IF(n <= 1 + $shops DIV 100, 'merchant', 'shopper'))"},
		{"tb_shop", s.shops,
			"id, name, type_id, images, area, address, x, y, avg_price, sold, comments, score, changed_at", `
			n, CONCAT(ELT(1 + n % 7, '桂花', '运河', '西湖', '老街', '南山', '青石', '柳岸'), '小馆 ', n),
			1 + n % 10, '/imgs/shops/front.jpg', '运河边',
			CONCAT('桂花巷 ', n, ' 号'), 120 + n * 7919 % 10007 / 25000e0, 30 + n * 104729 % 10009 / 25000e0,
			80, n % 5000, n * 31 % 3000, n % 51, FROM_UNIXTIME($began + n)`},
		{"tb_shop_staff", s.shops / 100 * 3, "user_id, shop_id", "2 + (n - 1) DIV 3, n"},
		{"tb_voucher", s.firstOrdinary - 1 + s.shops + s.spare, "id, shop_id, title, pay_value, actual_value, type",
			"n, IF(n = 1, 1, IF(n < $firstOrdinary, " + skewed("$shops") +
				", 1 + n % $shops)), '100 元代金券', IF(n = $freeSale, 0, 8000), 10000, n < $firstOrdinary"},
		{"tb_seckill_voucher", s.firstOrdinary - 1, "voucher_id, stock, begin_time, end_time, state", `
			n, IF(n = 1 OR n >= $firstOver, 0, 100000), FROM_UNIXTIME($began),
			NOW() + INTERVAL IF(n < $firstOver, 1, -1) DAY,
			IF(n < $firstOver, 'loading', 'finished')`},
		{"tb_blog", s.users + s.spare,
			"id, shop_id, user_id, title, images, content, liked, comments, create_time, as_typed",
			"n, " + skewed("$shops") + ", " + skewed("$users") +
				", CONCAT('探店笔记 ', n), '/imgs/blogs/table.jpg', REPEAT('味道很好，下次再来。', 5), " +
				perPost + ", " + perPost + ", FROM_UNIXTIME($began + n * $history DIV ($users + $spare)), TRUE"},
		{"tb_blog_like", 2 * crowd, "blog_id, user_id", onPost + ", n"},
		{"tb_blog_comments", 2 * crowd, "id, user_id, blog_id, parent_id, answer_id, content, status",
			"n, n, " + onPost + ", " + thread + ", " + thread + ", '看起来不错', 0"},
		// $crowd users follow user 1, and everyone who is logged in follows 20 other busy authors.
		{"tb_follow", crowd + 40*s.spare, "user_id, follow_user_id", `
			IF(n <= $crowd, n + 1, 1 + (n - $crowd - 1) DIV 20),
			IF(n <= $crowd, 1, 10 + 10 * POW(n % 20, 2) + (2 + (n - $crowd - 1) DIV 20) % 10)`},
		{"tb_sign", crowd, "user_id, year, month, date, once", "n, YEAR($yesterday), MONTH($yesterday), $yesterday, 1"},
		{"tb_staff_log", crowd, "user_id, action, detail, result",
			"1 + n % ($shops DIV 100), 'POST /admin/redeem', '', 'ok'"},
	}
}

// updateCounts makes the stored counters agree with the seeded rows, and dates the redemptions of sale 1 today.
const updateCounts = `
	INSERT INTO tb_redemption (order_id, shop_id, cashier_id, use_time)
	SELECT id, 1, 2, NOW() FROM tb_voucher_order WHERE status = 3 AND voucher_id = 1;
	UPDATE tb_seckill_voucher s
	JOIN (SELECT voucher_id, COUNT(live) AS sold FROM tb_voucher_order GROUP BY voucher_id) o USING (voucher_id)
	SET s.total = s.stock + o.sold, s.update_time = NOW() - INTERVAL 1 DAY;
	INSERT INTO tb_user_info (user_id, fans, followee) SELECT id, SUM(fan), SUM(1 - fan) FROM (
		SELECT follow_user_id AS id, 1 AS fan FROM tb_follow UNION ALL SELECT user_id, 0 FROM tb_follow) f GROUP BY id`

func (s dataSet) expand(statement string) string {
	sizes := map[string]any{
		"users": s.users, "shops": s.shops, "orders": s.orders, "allOrders": s.allOrders(), "spare": s.spare,
		"crowd": s.users / 10, "over": s.orders / 100 * 88, "freeSale": s.firstSpareSale + 3,
		"firstSpareSale": s.firstSpareSale, "firstOver": s.firstOver, "firstOrdinary": s.firstOrdinary,
		"began": s.began.Unix(), "firstID": int64(orderid.First(s.began)),
		"history": historySeconds, "yesterday": "CURDATE() - INTERVAL 1 DAY",
	}
	return os.Expand(statement, func(name string) string { return fmt.Sprint(sizes[name]) })
}

// seed fills a migrated database that no program is using. The statements inside /*!80021 */ run on MySQL only; MariaDB
// skips them.
func (d *deployment) seed(ctx context.Context, s dataSet) error {
	statements := []string{`/*!80021 ALTER INSTANCE DISABLE INNODB REDO_LOG */`,
		`DELETE FROM tb_user; CREATE TABLE numbers (n BIGINT PRIMARY KEY); INSERT INTO numbers VALUES (1)`}
	for have := 1; have < seedChunk; have *= 2 {
		statements = append(statements, fmt.Sprintf(`INSERT INTO numbers SELECT n + %d FROM numbers`, have))
	}
	if err := d.execAll(ctx, statements); err != nil {
		return err
	}
	work, working := errgroup.WithContext(ctx)
	for _, seeds := range [][]tableSeed{s.orderSeeds(), s.otherSeeds()} {
		work.Go(func() error {
			for _, f := range seeds {
				if err := d.fill(working, s, f); err != nil {
					return fmt.Errorf("seeding %s: %w", f.table, err)
				}
			}
			return nil
		})
	}
	if err := work.Wait(); err != nil {
		return err
	}
	return d.execAll(ctx, []string{
		updateCounts, `DROP TABLE numbers`, `/*!80021 ALTER INSTANCE ENABLE INNODB REDO_LOG */`,
	})
}

var secondaryKey = regexp.MustCompile("(?:UNIQUE )?KEY (`\\w+`) \\(.*\\)")

// fill inserts a table's rows. It drops the secondary keys first and adds them back afterwards, because sorting each
// once is faster than updating it for every row.
func (d *deployment) fill(ctx context.Context, s dataSet, f tableSeed) error {
	var name, definition string
	if err := d.db.QueryRowContext(ctx, `SHOW CREATE TABLE `+f.table).Scan(&name, &definition); err != nil {
		return err
	}
	var drops, adds []string
	for _, key := range secondaryKey.FindAllStringSubmatch(definition, -1) {
		drops = append(drops, "DROP KEY "+key[1])
		adds = append(adds, "ADD "+key[0])
	}
	statements := []string{`ALTER TABLE ` + f.table + ` ` + strings.Join(drops, ", ")}
	for done := 0; done < f.count; done += seedChunk {
		statements = append(statements,
			fmt.Sprintf(`INSERT INTO %s (%s) SELECT %s FROM (SELECT n + %d AS n FROM numbers WHERE n <= %d) chunk`,
				f.table, f.columns, s.expand(f.values), done, min(seedChunk, f.count-done)))
	}
	return d.execAll(ctx,
		append(statements, `ALTER TABLE `+f.table+` `+strings.Join(adds, ", "), `ANALYZE TABLE `+f.table))
}
