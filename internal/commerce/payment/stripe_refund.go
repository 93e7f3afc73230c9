package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/stripe/stripe-go/v87"
)

// Refund first lists the payment's refunds, because Stripe forgets an idempotency key after a day, and because staff
// may have refunded it in Stripe's dashboard. A new refund names no amount, so Stripe returns what is left, and even
// two at once cannot give back too much.
func (s *stripeCheckout) Refund(ctx context.Context, p Payment) (Refund, error) {
	round := strconv.Itoa(p.RefundRound)
	var returned int64
	var existing *Refund
	refunds := s.client.V1Refunds.List(ctx, &stripe.RefundListParams{PaymentIntent: &p.Charge})
	for earlier, err := range refunds.All(ctx) {
		if err != nil {
			return Refund{}, err
		}
		r := refundOf(earlier)
		if r.Progress == succeeded {
			returned += earlier.Amount
		} else if r.Progress == pending || (existing == nil && earlier.Metadata[roundKey] == round) {
			existing = &r
		}
	}
	if returned >= p.Amount {
		return Refund{Progress: succeeded}, nil
	}
	if existing != nil {
		return *existing, nil
	}
	params := &stripe.RefundCreateParams{
		PaymentIntent: &p.Charge, Metadata: map[string]string{paymentKey: p.ID, roundKey: round},
	}
	// Each attempt has its own key, because Stripe answers a key that has met an internal error with that error for a day.
	params.SetIdempotencyKey(fmt.Sprint("refund-", p.ID, "-", p.Version))
	created, err := s.client.V1Refunds.Create(ctx, params)
	if refusal, ok := errors.AsType[*stripe.Error](err); ok && isFinalRefusal(refusal) {
		return Refund{Progress: failed, Cause: cmp.Or(string(refusal.Code), refusal.Msg)}, nil
	}
	if err != nil {
		return Refund{}, err
	}
	return refundOf(created), nil
}

// isFinalRefusal reports whether sending the same request again would be pointless. A charge that has been refunded
// meanwhile is no refusal: the next attempt finds that refund in the list.
func isFinalRefusal(refusal *stripe.Error) bool {
	return refusal.Code != stripe.ErrorCodeChargeAlreadyRefunded &&
		(refusal.HTTPStatusCode == http.StatusBadRequest || refusal.HTTPStatusCode == http.StatusPaymentRequired)
}

func refundOf(r *stripe.Refund) Refund {
	switch r.Status {
	case stripe.RefundStatusSucceeded:
		return Refund{Progress: succeeded}
	case stripe.RefundStatusFailed, stripe.RefundStatusCanceled:
		return Refund{Progress: failed, Cause: cmp.Or(string(r.FailureReason), string(r.Status))}
	}
	return Refund{Progress: pending}
}

func (s *stripeCheckout) Standing(ctx context.Context, p Payment) (standing Standing, err error) {
	for refund, err := range s.client.V1Refunds.List(ctx, &stripe.RefundListParams{PaymentIntent: &p.Charge}).All(ctx) {
		if err != nil {
			return Standing{}, err
		}
		standing.add(refund.Amount, refundOf(refund).Progress)
	}
	for dispute, err := range s.client.V1Disputes.List(ctx, &stripe.DisputeListParams{PaymentIntent: &p.Charge}).All(ctx) {
		if err != nil {
			return Standing{}, err
		}
		if outcome := progressOfDispute(dispute); outcome == pending {
			standing.IsDisputed = true
		} else {
			standing.add(dispute.Amount, outcome)
		}
	}
	return standing, nil
}

// progressOfDispute sees a dispute as a refund, which has succeeded if the buyer has the money.
func progressOfDispute(d *stripe.Dispute) progress {
	switch d.Status {
	case stripe.DisputeStatusLost, stripe.DisputeStatusPrevented:
		return succeeded
	case stripe.DisputeStatusWon, stripe.DisputeStatusWarningClosed:
		return failed
	}
	return pending
}
