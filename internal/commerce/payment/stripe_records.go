package payment

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v87"

	"snapup/internal/platform/ident"
)

// stripePageSize is the most that Stripe lists at once.
const stripePageSize = 100

func (s *stripeCheckout) Records(ctx context.Context, from, until time.Time) (records Records, err error) {
	page := stripe.ListParams{Limit: new(int64(stripePageSize))}
	period := &stripe.RangeQueryParams{GreaterThanOrEqual: from.Unix(), LesserThan: until.Unix()}
	sessions := &stripe.CheckoutSessionListParams{ListParams: page, CreatedRange: period}
	sessions.AddExpand("data.payment_intent")
	for session, err := range s.client.V1CheckoutSessions.List(ctx, sessions).All(ctx) {
		if err != nil {
			return Records{}, fmt.Errorf("listing checkouts: %w", err)
		}
		records.Checkouts = append(records.Checkouts, traceOfSession(session))
	}
	refunds := &stripe.RefundListParams{ListParams: page, CreatedRange: period}
	for refund, err := range s.client.V1Refunds.List(ctx, refunds).All(ctx) {
		if err != nil {
			return Records{}, fmt.Errorf("listing refunds: %w", err)
		}
		if refund.PaymentIntent != nil {
			records.Refunds = append(records.Refunds, pastRefund{
				reference: refund.ID, charge: refund.PaymentIntent.ID,
				amount: refund.Amount, progress: refundOf(refund).Progress,
			})
		}
	}
	disputes := &stripe.DisputeListParams{ListParams: page, CreatedRange: period}
	for dispute, err := range s.client.V1Disputes.List(ctx, disputes).All(ctx) {
		if err != nil {
			return Records{}, fmt.Errorf("listing disputes: %w", err)
		}
		if dispute.PaymentIntent != nil {
			records.Refunds = append(records.Refunds, pastRefund{
				reference: dispute.ID, charge: dispute.PaymentIntent.ID,
				amount: dispute.Amount, progress: progressOfDispute(dispute),
			})
		}
	}
	records.Until = until
	return records, nil
}

func traceOfSession(session *stripe.CheckoutSession) Trace {
	// A checkout that an earlier version opened has no metadata of its own, but leads back to its order's page.
	_, orderInURL, _ := strings.Cut(session.SuccessURL, orderPage)
	return Trace{
		OrderID:   ident.Order(numberIn(cmp.Or(session.Metadata[orderKey], orderInURL))),
		VoucherID: ident.Voucher(numberIn(session.Metadata[voucherKey])),
		UserID:    ident.User(numberIn(session.Metadata[userKey])),
		Receipt:   receiptOf(session), price: session.AmountTotal, returnURL: session.SuccessURL,
	}
}

// numberIn returns 0 for a text that is not a number.
func numberIn(text string) int64 {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return max(number, 0)
}
