// Package audit reports on every sale at once, for the operator.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"snapup/internal/commerce/sale"
)

const parallelSales = 4

// Report is the result of an audit.
type Report struct {
	OK    bool           `json:"ok"`
	Sales []sale.Verdict `json:"sales"`
	// Gaps do not fail the audit: the stores agree, and whether anything was lost cannot be told from them.
	Gaps        []sale.Gap `json:"gaps"`
	DeadLetters int64      `json:"deadLetters"`
	Repaired    []int64    `json:"repaired,omitempty"`
}

// Run audits one sale, or with 0 all of them.
func Run(ctx context.Context, auditor sale.Auditor, voucherID int64) (report Report, err error) {
	ids := []int64{voucherID}
	if voucherID == 0 {
		if ids, err = auditor.SaleIDs(ctx); err != nil {
			return report, err
		}
	}
	report.Sales = make([]sale.Verdict, len(ids))
	work, working := errgroup.WithContext(ctx)
	work.SetLimit(parallelSales)
	for i, id := range ids {
		work.Go(func() (err error) {
			if report.Sales[i], err = auditor.Audit(working, id); errors.Is(err, sale.ErrNotFound) {
				return fmt.Errorf("--voucher: there is no flash sale %d", id)
			}
			return err
		})
	}
	if err := work.Wait(); err != nil {
		return report, err
	}
	report.OK = !slices.ContainsFunc(report.Sales, func(v sale.Verdict) bool { return !v.OK })
	if report.Gaps, err = auditor.Gaps(ctx); err != nil {
		return report, err
	}
	report.DeadLetters, err = auditor.Redis.XLen(ctx, sale.DeadStream).Result()
	return report, err
}

// Repair rebuilds the sale named, or those that the report faults, and audits again.
func Repair(ctx context.Context, auditor sale.Auditor, sales *sale.Service, voucherID int64, found Report) (Report, error) {
	var repaired []int64
	var work errgroup.Group
	work.SetLimit(2 * parallelSales)
	for _, verdict := range found.Sales {
		if !verdict.OK || voucherID != 0 {
			repaired = append(repaired, verdict.VoucherID)
			work.Go(func() error { return sales.Repair(ctx, verdict.VoucherID) })
		}
	}
	if err := work.Wait(); err != nil {
		return found, err
	}
	report, err := Run(ctx, auditor, voucherID)
	if report.Repaired = repaired; err != nil || voucherID != 0 {
		return report, err
	}
	return report, auditor.ForgetGaps(ctx)
}
