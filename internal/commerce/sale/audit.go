package sale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const (
	// maxNamedOrders bounds the ids in one problem; its count is always whole.
	maxNamedOrders = 1000
	// An edit or a load looks like a fault for a moment, so a sale gets this many readings to come right.
	auditReadings = 4
	auditPause    = 400 * time.Millisecond
)

// Verdict accounts for every unit of one sale.
type Verdict struct {
	VoucherID int64 `json:"voucherId"`
	OK        bool  `json:"ok"`
	// Total is Left + Offered + Stored + Queued + Returning.
	Total     int64     `json:"total"`
	Left      int64     `json:"left"`
	Offered   int64     `json:"offered"`
	Stored    int64     `json:"stored"`
	Queued    int64     `json:"queued"`
	Returning int64     `json:"returning"`
	Problems  []Problem `json:"problems"`
}

// Problem is one way in which the stores disagree.
type Problem struct {
	Kind     string   `json:"kind" enum:"mysql_stock,closed,redis_stock,lost,not_released,unknown_to_redis"`
	Detail   string   `json:"detail"`
	Orders   int      `json:"orders,omitempty"`
	OrderIDs []string `json:"orderIds,omitempty" doc:"The first 1,000."`
}

func (v *Verdict) report(kind, format string, args ...any) {
	v.Problems = append(v.Problems, Problem{Kind: kind, Detail: fmt.Sprintf(format, args...)})
}

func (v *Verdict) name(kind, detail string, orders []ticket) {
	if len(orders) == 0 {
		return
	}
	problem := Problem{Kind: kind, Detail: detail, Orders: len(orders)}
	slices.SortFunc(orders, byOrderID)
	for _, t := range orders[:min(len(orders), maxNamedOrders)] {
		problem.OrderIDs = append(problem.OrderIDs, strconv.FormatInt(t.id, 10))
	}
	v.Problems = append(v.Problems, problem)
}

func byOrderID(a, b ticket) int { return cmp.Compare(a.id, b.id) }

// Audit compares a sale across Redis, the stream and MySQL. It changes nothing, and may run during the sale.
func (s *Service) Audit(ctx context.Context, sale Sale) (Verdict, error) {
	return Auditor{s.db, s.redis}.Audit(ctx, sale.ID)
}

// Audit is Service.Audit without a running Service.
func (a Auditor) Audit(ctx context.Context, id int64) (Verdict, error) {
	for reading := 1; ; reading++ {
		verdict, steady, err := a.read(ctx, id)
		verdict.OK = len(verdict.Problems) == 0
		if err != nil || steady || verdict.OK || reading == auditReadings || !loop.Sleep(ctx, auditPause) {
			return verdict, err
		}
	}
}

// read takes one reading. It is steady unless the sale was being edited or loaded meanwhile.
func (a Auditor) read(ctx context.Context, id int64) (v Verdict, steady bool, err error) {
	v = Verdict{VoucherID: id, Problems: []Problem{}}
	var r record
	var beyondRule int64
	err = mysqlx.InSnapshot(ctx, a.DB, func(tx *sqlx.Tx) (err error) {
		if r, err = readRecord(ctx, tx, id); err != nil {
			return err
		}
		return tx.GetContext(ctx, &beyondRule, `
			SELECT COUNT(*) FROM tb_voucher_order WHERE voucher_id = ? AND live IS NULL AND status IN (1, 2, 3, 5)`, id)
	})
	if err != nil {
		return v, false, err
	}
	v.Total, v.Left, v.Stored = r.Total, r.Stock, int64(len(r.holders))+beyondRule
	if r.Stock+v.Stored != r.Total {
		v.report("mysql_stock", "MySQL has %d units left and %d live orders, but %d units were put on sale", r.Stock, v.Stored, r.Total)
	} else if r.Stock < 0 {
		v.report("mysql_stock", "MySQL has %d live orders for %d units", v.Stored, r.Total)
	}
	if r.Phase == finished {
		return v, true, nil
	}
	if err := a.compareOrders(ctx, r, &v); err != nil {
		return v, false, err
	}
	statuses, err := readStatuses(ctx, a.Redis, r.Stream, []int64{id})
	if err != nil {
		return v, false, err
	}
	inRedis := statuses[0]
	switch {
	case !inRedis.open:
		v.report("closed", "the sale is closed until an API has rebuilt it in Redis, which needs a worker to drain %s first", r.Stream)
	case inRedis.total != r.Total || (inRedis.outside != beyondRule && r.Stock >= 0):
		v.report("redis_stock", "Redis counts %d units, and MySQL %d", inRedis.total-inRedis.outside, r.Total-beyondRule)
	}
	if inRedis.open {
		v.Offered = inRedis.offered
	}
	v.Left -= v.Offered + v.Queued + v.Returning
	return v, inRedis.open && r.Phase == open && inRedis.epoch == r.Epoch && inRedis.version == r.Version, nil
}
