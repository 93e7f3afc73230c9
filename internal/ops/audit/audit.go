// Package audit accounts for every unit of a sale across Redis, the order stream and MySQL, and names the orders on
// which they disagree. It can run during a sale.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/recovery"
	"snapup/internal/platform/ident"
)

const parallelSales = 4

// Auditor reads both stores. It needs no API to be running.
type Auditor struct {
	DB    *sqlx.DB
	Redis redis.UniversalClient
}

// Report is the result of an audit.
type Report struct {
	OK    bool         `json:"ok"`
	Sales []SaleReport `json:"sales"`
	// Gaps do not fail the audit. The stores agree, and they cannot tell whether anything was lost.
	Gaps        []recovery.Gap  `json:"gaps"`
	DeadLetters int64           `json:"deadLetters"`
	Repaired    []ident.Voucher `json:"repaired,omitempty"`
}

// Run audits one sale, or all of them if voucherID is 0. It changes nothing.
func (a Auditor) Run(ctx context.Context, voucherID ident.Voucher) (report Report, err error) {
	ids := []ident.Voucher{voucherID}
	if voucherID == 0 {
		ids, err = inventory.SaleIDs(ctx, a.DB)
		if err != nil {
			return report, err
		}
	}
	report.Sales = make([]SaleReport, len(ids))
	audits, auditing := errgroup.WithContext(ctx)
	audits.SetLimit(parallelSales)
	for i, id := range ids {
		audits.Go(func() (err error) {
			report.Sales[i], err = a.AuditSale(auditing, id)
			if errors.Is(err, inventory.ErrNoSuchSale) {
				return fmt.Errorf("--voucher: there is no flash sale %d", id)
			}
			return err
		})
	}
	if err := audits.Wait(); err != nil {
		return report, err
	}
	report.OK = !slices.ContainsFunc(report.Sales, func(s SaleReport) bool { return !s.OK })
	report.Gaps, err = recovery.Gaps(ctx, a.DB)
	if err != nil {
		return report, err
	}
	report.DeadLetters, err = ingest.CountDeadLetters(ctx, a.Redis)
	return report, err
}

// Repair rebuilds the sale named, or with 0 those that failed an audit, and audits again. A repair of all sales also
// clears the gaps that it reports. recovery.Upkeep must be running, in this process or in an API.
func (a Auditor) Repair(ctx context.Context, voucherID ident.Voucher, found Report) (Report, error) {
	var repaired []ident.Voucher
	var repairs errgroup.Group
	repairs.SetLimit(2 * parallelSales)
	for _, audited := range found.Sales {
		if !audited.OK || voucherID != 0 {
			repaired = append(repaired, audited.VoucherID)
			repairs.Go(func() error { return recovery.Repair(ctx, a.DB, a.redisStore(), audited.VoucherID) })
		}
	}
	if err := repairs.Wait(); err != nil {
		return found, err
	}
	report, err := a.Run(ctx, voucherID)
	report.Repaired = repaired
	if err != nil || voucherID != 0 {
		return report, err
	}
	return report, recovery.ForgetGaps(ctx, a.DB, report.Gaps)
}

func (a Auditor) redisStore() inventory.RedisStore { return inventory.NewRedisStore(a.Redis) }
