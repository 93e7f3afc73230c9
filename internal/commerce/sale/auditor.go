package sale

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/stream"
)

// Auditor reads the stores without joining the instances.
type Auditor struct {
	DB    *sqlx.DB
	Redis redis.UniversalClient
}

// SaleIDs lists every sale.
func (a Auditor) SaleIDs(ctx context.Context) (ids []int64, err error) {
	err = a.DB.SelectContext(ctx, &ids, `SELECT voucher_id FROM tb_seckill_voucher ORDER BY voucher_id`)
	return ids, err
}

// Gap is an API instance that went away before Redis lost its data, so that neither copy of its last orders may be left.
type Gap struct {
	Instance string    `json:"instance" db:"name"`
	Stream   string    `json:"stream" db:"stream"`
	LastSeen time.Time `json:"lastSeen" db:"seen_time"`
	// Unstored is how many orders it remembered then. It may have acknowledged another second's worth.
	Unstored int64 `json:"unstored" db:"unstored"`
}

const fromGaps = ` FROM tb_api_instance i JOIN tb_order_stream s ON s.name = i.stream WHERE i.gone_at IS NOT NULL AND i.epoch BETWEEN 1 AND s.epoch - 1`

// Gaps lists the double failures that have happened since the last repair.
func (a Auditor) Gaps(ctx context.Context) ([]Gap, error) {
	gaps := []Gap{}
	err := a.DB.SelectContext(ctx, &gaps, `SELECT i.name, i.stream, i.seen_time, i.unstored`+fromGaps+` ORDER BY i.seen_time`)
	return gaps, err
}

// compareOrders names the orders on which Redis and the record disagree. No two stores can be read at one moment,
// so a suspect is followed along the way that orders travel, and named only if it is nowhere on it.
func (a Auditor) compareOrders(ctx context.Context, r record, v *Verdict) error {
	held, err := buyersInRedis(ctx, a.Redis, r.Sale)
	if err != nil {
		return err
	}
	matched := make([]bool, len(r.holders))
	var onlyRedis, onlyMySQL []ticket
	for _, t := range held {
		if at, found := r.holderAt(t.userID); found && r.holders[at].id == t.id {
			matched[at] = true
		} else {
			onlyRedis = append(onlyRedis, t)
		}
	}
	for at, t := range r.holders {
		if !matched[at] {
			onlyMySQL = append(onlyMySQL, t)
		}
	}
	// Redis lets go of an order only after MySQL has ended it.
	if onlyMySQL, err = a.whereTrue(ctx, onlyMySQL, `SELECT id FROM tb_voucher_order WHERE live = 1 AND id IN (?)`); err != nil {
		return err
	}
	v.name("unknown_to_redis", "live in MySQL, but Redis would sell to these buyers again", onlyMySQL)

	slices.SortFunc(onlyRedis, byOrderID)
	return a.followSuspects(ctx, r.Sale, slices.Compact(onlyRedis), v) // a scan may return a buyer twice
}

// followSuspects accounts for the orders that Redis holds and the record lacks.
func (a Auditor) followSuspects(ctx context.Context, sale Sale, suspects []ticket, v *Verdict) error {
	notQueued, err := a.withoutQueued(ctx, sale, slices.Clone(suspects))
	if err != nil {
		return err
	}
	lost, err := notInMySQL(ctx, a.DB, notQueued)
	if err != nil {
		return err
	}
	v.name("lost", "accepted by Redis, but in neither the stream nor MySQL; look in "+DeadStream, lost)

	const ended = `SELECT id FROM tb_voucher_order o WHERE live IS NULL AND id IN (?) AND `
	const noted = `EXISTS (SELECT 1 FROM tb_unit_return r WHERE r.voucher_id = o.voucher_id AND r.order_id = o.id)`
	returning, err := a.whereTrue(ctx, notQueued, ended+noted)
	if err != nil {
		return err
	}
	v.Queued, v.Returning = int64(len(suspects)-len(lost)-len(returning)), int64(len(returning))
	stranded, err := a.whereTrue(ctx, notQueued, ended+`NOT `+noted)
	if err == nil {
		stranded, err = a.stillHeld(ctx, sale, stranded)
	}
	v.name("not_released", "ended in MySQL, but Redis still holds their units", stranded)
	return err
}

func (a Auditor) withoutQueued(ctx context.Context, sale Sale, suspects []ticket) ([]ticket, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	queued := make([]bool, len(suspects))
	err := stream.Scan(ctx, a.Redis, string(sale.Stream), 5*chunkSize, func(entries []redis.XMessage) error {
		for _, entry := range entries {
			text, _ := entry.Values["id"].(string)
			if at, found := slices.BinarySearchFunc(suspects, ticket{id: number(text)}, byOrderID); found {
				queued[at] = true
			}
		}
		return nil
	})
	var rest []ticket
	for at, t := range suspects {
		if !queued[at] {
			rest = append(rest, t)
		}
	}
	return rest, err
}

// whereTrue returns the orders whose ids a query with one IN list gives back.
func (a Auditor) whereTrue(ctx context.Context, orders []ticket, query string) (found []ticket, err error) {
	for chunk := range slices.Chunk(orders, 5*chunkSize) {
		ids, matches := make([]int64, len(chunk)), []int64(nil)
		for i, t := range chunk {
			ids[i] = t.id
		}
		if err := mysqlx.SelectIn(ctx, a.DB, &matches, query, ids); err != nil {
			return nil, err
		}
		slices.Sort(matches)
		for _, t := range chunk {
			if _, match := slices.BinarySearch(matches, t.id); match {
				found = append(found, t)
			}
		}
	}
	return found, nil
}

func (a Auditor) stillHeld(ctx context.Context, sale Sale, orders []ticket) (held []ticket, err error) {
	for chunk := range slices.Chunk(orders, chunkSize) {
		buyers := make([]string, len(chunk))
		for i, t := range chunk {
			buyers[i] = strconv.FormatInt(t.userID, 10)
		}
		ids, err := a.Redis.HMGet(ctx, sale.Stream.buyers(sale.ID), buyers...).Result()
		if err != nil {
			return nil, err
		}
		for i, t := range chunk {
			if ids[i] == strconv.FormatInt(t.id, 10) {
				held = append(held, t)
			}
		}
	}
	return held, nil
}
