package drill

import (
	"context"
	"fmt"
	"slices"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
)

// paidCheckout is a checkout at which a buyer has paid.
type paidCheckout struct {
	checkout
	order ident.Order
	fault int32
}

func (j *answerLog) noteCharge(id ident.Order, c checkout) {
	j.locked(func() { j.paidCheckouts = append(j.paidCheckouts, paidCheckout{c, id, j.fault}) })
}

// collectCharges reads what has become of the buyers' money from the providers' books. The buyers, not Snapup, say which
// order each charge was for.
func (d *drill) collectCharges(ctx context.Context) (map[ident.Order][]chargeFacts, error) {
	var returns []struct {
		PaymentID string `db:"payment_id"`
		Amount    int64  `db:"amount"`
	}
	if err := d.db.SelectContext(ctx, &returns, `SELECT payment_id, amount FROM tb_payment_return`); err != nil {
		return nil, err
	}
	recorded := map[string]int64{}
	for _, r := range returns {
		recorded[r.PaymentID] += r.Amount
	}
	charges := map[ident.Order][]chargeFacts{}
	for _, paid := range d.answerLog.paidCheckouts {
		booked, err := paid.provider.Checkout(paid.target)
		if err != nil {
			return nil, fmt.Errorf("reading the books of %s: %w", paid.provider.Name, err)
		}
		charges[paid.order] = append(charges[paid.order], chargeFacts{
			provider: paid.provider.Name, paymentID: booked.PaymentID, fault: paid.fault,
			amount: booked.Amount, refunded: booked.Refunded, recordedReturn: recorded[booked.PaymentID],
		})
	}
	return charges, nil
}

// awaitMoneyAtRest waits until each charge has ended as a voucher or a refund. If one never does, the verdict names it.
func (d *drill) awaitMoneyAtRest(ctx context.Context) error {
	d.healProviders()
	for _, provider := range d.providers {
		for _, complaint := range provider.Complaints() {
			d.answerLog.reportProblem("%s complains: %s", provider.Name, complaint)
		}
	}
	return await(ctx, "each charge ends as a voucher or a refund", func() (bool, error) {
		found := observations{faults: len(d.report.Faults), sales: d.answerLog.sales}
		var onlineSales []ident.Voucher
		for id, facts := range found.sales {
			if facts.isPaidOnline {
				onlineSales = append(onlineSales, id)
			}
		}
		err := d.readStores(ctx, &found, onlineSales...)
		if err != nil {
			return false, err
		}
		c := newChecker(found)
		c.indexRows()
		c.checkMoney()
		if slices.ContainsFunc(c.tallies, func(t Tally) bool { return t.Both+t.Neither+t.Untrue > 0 }) {
			loop.Sleep(ctx, pollPause)
			return false, nil
		}
		return true, nil
	})
}
