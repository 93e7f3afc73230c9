package order

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/platform/deployment"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const (
	uptimeEvery = time.Second
	// shortestOutage is the least gap in the uptime that is given back. selectOutageStart has the same number.
	shortestOutage    = 5 * time.Second
	selectOutageStart = `SELECT mysql_time + INTERVAL 5 SECOND FROM tb_order_uptime WHERE id = 1`
	deadlinesPerMove  = 2000
)

// Uptime stops the time to pay while nobody can pay. Paying needs an API, MySQL, and Redis for the login, so each API
// notes every second that it reaches both. The first to do so after a gap moves the deadlines on by that gap.
type Uptime struct {
	DB    *sqlx.DB
	Redis redis.UniversalClient
	Guard *deployment.Guard
	Log   zerolog.Logger
}

// Run works until ctx ends.
func (u Uptime) Run(ctx context.Context) {
	loop.Every(ctx, u.Log, "keeping the time to pay", uptimeEvery, u.note)
}

func (u Uptime) note(ctx context.Context) error {
	if err := u.Redis.Ping(ctx).Err(); err != nil {
		return err
	}
	if err := u.Guard.Check(ctx, u.DB); err != nil {
		return err
	}
	var last struct {
		ByMySQL  time.Time `db:"mysql_time"`
		ByAPI    time.Time `db:"api_time"`
		MySQLNow time.Time `db:"mysql_now"`
	}
	err := u.DB.GetContext(ctx, &last, `SELECT mysql_time, api_time, NOW(3) AS mysql_now FROM tb_order_uptime`)
	if err != nil {
		return err
	}
	// A gap that only one of the clocks shows is a jump of that clock.
	if outage := min(last.MySQLNow.Sub(last.ByMySQL), time.Since(last.ByAPI)); outage >= shortestOutage {
		if err := u.giveBack(ctx, last.ByMySQL, last.MySQLNow, outage); err != nil {
			return err
		}
	}
	_, err = u.DB.ExecContext(ctx, `UPDATE tb_order_uptime SET mysql_time = NOW(3), api_time = ?`, time.Now())
	return err
}

// giveBack moves on each deadline that had not passed when an outage began. Each row remembers how far it has been made
// up for, so neither a second API nor a second attempt gives the same time twice.
func (u Uptime) giveBack(ctx context.Context, began, ended time.Time, outage time.Duration) error {
	var after ident.Order
	for {
		var ids []ident.Order
		err := u.DB.SelectContext(ctx, &ids, `
			SELECT order_id FROM tb_order_deadline FORCE INDEX (PRIMARY)
			WHERE order_id > ? AND pay_by > ? ORDER BY order_id LIMIT ?`, after, began, deadlinesPerMove)
		if err != nil || len(ids) == 0 {
			return err
		}
		if after == 0 {
			u.Log.Info().Stringer("outage", outage).Msg("giving unpaid orders back the time in which nobody could pay")
		}
		_, err = u.DB.ExecContext(ctx, `
			UPDATE tb_order_deadline
			SET pay_by = pay_by + INTERVAL LEAST(?, TIMESTAMPDIFF(MICROSECOND, counted_from, ?)) MICROSECOND,
				counted_from = ?
			WHERE counted_from < ? AND order_id IN `+mysqlx.List(ids), outage.Microseconds(), ended, ended, ended)
		if err != nil {
			return err
		}
		after = ids[len(ids)-1]
	}
}
