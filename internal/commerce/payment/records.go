package payment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

// Records are what a provider lists for a period.
type Records struct {
	// Checkouts has at least those that were paid. Their refunds are not filled in.
	Checkouts []Trace
	Refunds   []pastRefund
	// From is where the list begins, if the provider has no bills as old as the period.
	From time.Time
	// Until is where the list ends. That is before the period's end if the provider has no bill for its last days yet.
	Until time.Time
}

// Trace is what a provider knows of one checkout.
type Trace struct {
	// Reservation has as much as the provider keeps. The order's id may be left out, since the payment's id holds it.
	inventory.Reservation
	Receipt
	// price is what the buyer was asked to pay.
	price int64
	// returnURL is the checkout's ReturnURL, if the provider keeps that.
	returnURL string

	// The rest is filled in by the Service.
	provider string
	// standing adds up the listed refunds, and references names them.
	standing   Standing
	references []string
}

// pastRefund is a refund, or a lost dispute, as a provider lists it.
type pastRefund struct {
	// reference is as in Notification.
	reference, charge string
	amount            int64
	progress          progress
}

// IsKept reports whether money has arrived, and is not being given back.
func (t Trace) IsKept() bool { return t.Progress == succeeded && !t.IsRefunded() }

// IsRefunded reports whether money has arrived, and all of it has been given back or is on its way back.
func (t Trace) IsRefunded() bool {
	return t.Progress == succeeded && t.standing.Returned+t.standing.Returning >= max(1, t.Amount)
}

// addRefunds fills in each checkout's refunds.
func (r Records) addRefunds() {
	byCharge := map[string][]pastRefund{}
	for _, refund := range r.Refunds {
		byCharge[refund.charge] = append(byCharge[refund.charge], refund)
	}
	for i := range r.Checkouts {
		t := &r.Checkouts[i]
		for _, refund := range byCharge[t.Charge] {
			t.standing.add(refund.amount, refund.progress)
			t.references = append(t.references, refund.reference)
		}
	}
}

// records lists a provider's records, with each checkout's provider and, if Snapup may have opened it, its order.
func (s *Service) records(ctx context.Context, provider Provider, from, until time.Time) (Records, error) {
	records, err := provider.Records(ctx, from, until)
	if err != nil {
		return Records{}, fmt.Errorf("%s: %w", provider.Name(), err)
	}
	for i := range records.Checkouts {
		t := &records.Checkouts[i]
		t.provider = provider.Name()
		t.OrderID = cmp.Or(t.OrderID, s.storefront.orderOf(t.PaymentID))
	}
	return records, nil
}

// isOwn reports whether a checkout shows that this deployment opened it, and not another with the same account.
func (s *Service) isOwn(t Trace) bool {
	if t.returnURL != "" {
		return t.returnURL == s.storefront.pageOf(t.OrderID) && len(t.PaymentID) == paymentIDLength
	}
	return s.storefront.orderOf(t.PaymentID) != 0
}

// readWhereIn reads a provider's payments that have one of these values in a column.
func (s *Service) readWhereIn(ctx context.Context, provider, column string, values []string) (found []Payment, err error) {
	for chunk := range slices.Chunk(values, idsPerQuery) {
		var rows []Payment
		err := mysqlx.SelectIn(ctx, s.db, &rows, selectPayments+`WHERE provider = ? AND `+column+` IN (?)`, provider, chunk)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// refundedCharges lists the charges that have a refund among the records.
func (r Records) refundedCharges() []string {
	return slicex.Keys(r.Refunds, func(refund pastRefund) string { return refund.charge })
}
