package sale

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"

	"snapup/internal/account"
)

const (
	// Counting reads every order, so the breakdown of a sale of more than bigSaleUnits is shared by all who watch it.
	// It is kept for keptCounts times as long as it took, which bounds its share of MySQL's time.
	bigSaleUnits = 50_000
	keptCounts   = 4
)

// Breakdown says where each of a sale's units is. All but Waiting add up to Total.
type Breakdown struct {
	Total     int64 `json:"total" db:"total"`
	Left      int64 `json:"left" db:"stock"`
	Offered   int64 `json:"offered" doc:"Held for people on the waiting list."`
	Queued    int64 `json:"queued"`
	Unpaid    int64 `json:"unpaid" db:"unpaid"`
	Paid      int64 `json:"paid" db:"paid"`
	Redeemed  int64 `json:"redeemed" db:"redeemed"`
	Refunding int64 `json:"refunding" db:"refunding"`
	Returning int64 `json:"returning" db:"returning_units" doc:"On their way back to the sale."`
	Waiting   int64 `json:"waiting" doc:"People on the waiting list."`
}

type keptBreakdown struct {
	Breakdown
	keptFor time.Duration
}

func newBreakdownCache() *otter.Cache[int64, keptBreakdown] {
	return otter.Must(&otter.Options[int64, keptBreakdown]{
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[int64, keptBreakdown]) time.Duration { return e.Value.keptFor }),
		Logger:           &otter.NoopLogger{},
	})
}

// Managed returns a sale if it belongs to one of this person's shops.
func (s *Service) Managed(ctx context.Context, by account.Staff, id int64) (Sale, error) {
	sale, err := s.known(ctx, id)
	if err != nil {
		return sale, err
	}
	return sale, by.MayManage(sale.ShopID)
}

// Breakdown counts a sale's units.
func (s *Service) Breakdown(ctx context.Context, sale Sale) (Breakdown, error) {
	if sale.Total <= bigSaleUnits {
		return s.countUnits(ctx, sale)
	}
	kept, err := s.breakdowns.Get(ctx, sale.ID, otter.LoaderFunc[int64, keptBreakdown](func(ctx context.Context, _ int64) (keptBreakdown, error) {
		began := time.Now()
		b, err := s.countUnits(context.WithoutCancel(ctx), sale) // other callers wait for the same count
		return keptBreakdown{b, keptCounts * time.Since(began)}, err
	}))
	return kept.Breakdown, err
}

func (s *Service) countUnits(ctx context.Context, sale Sale) (Breakdown, error) {
	var b Breakdown
	err := s.db.GetContext(ctx, &b, `
		SELECT s.total, s.stock, o.*, (SELECT COUNT(*) FROM tb_unit_return WHERE voucher_id = s.voucher_id) AS returning_units
		FROM tb_seckill_voucher s, (
			SELECT COALESCE(SUM(status = 1), 0) AS unpaid, COALESCE(SUM(status = 2), 0) AS paid,
				COALESCE(SUM(status = 3), 0) AS redeemed, COALESCE(SUM(status = 5), 0) AS refunding
			FROM tb_voucher_order WHERE voucher_id = ?) o
		WHERE s.voucher_id = ?`, sale.ID, sale.ID)
	if err != nil {
		return b, err
	}
	inRedis, err := s.status(ctx, sale)
	if err != nil || !inRedis.open {
		b.Returning = 0
		return b, err
	}
	// MySQL's stock still counts what Redis has given out since.
	underWay := max(0, b.Left+inRedis.total-b.Total-inRedis.stock-inRedis.offered)
	b.Total, b.Offered, b.Waiting = inRedis.total, inRedis.offered, inRedis.waiting
	b.Returning = min(b.Returning, underWay)
	b.Left, b.Queued = inRedis.stock, underWay-b.Returning
	return b, nil
}
