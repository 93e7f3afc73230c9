package payment

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/stripe/stripe-go/v87"

	"snapup/internal/platform/fault"
)

var errMalformedEvent = fault.Field("body", "不是 Stripe 事件", "is not a Stripe event")

func (s *stripeCheckout) ReadNotification(_ context.Context, header http.Header, body []byte) (Notification, error) {
	if err := stripe.ValidatePayload(body, header.Get("Stripe-Signature"), s.webhookSecret); err != nil {
		return Notification{}, fault.Field("Stripe-Signature", "签名无效（%s）", "%s", err)
	}
	// The few fields read here are the same in every recent API version, so the webhook may have any of them.
	var event struct {
		Type stripe.EventType
		Data struct{ Object json.RawMessage }
	}
	if json.Unmarshal(body, &event) != nil {
		return Notification{}, errMalformedEvent
	}
	switch kind := string(event.Type); {
	case strings.HasPrefix(kind, "checkout.session."):
		var session stripe.CheckoutSession
		if json.Unmarshal(event.Data.Object, &session) != nil {
			return Notification{}, errMalformedEvent
		}
		if session.ClientReferenceID == "" {
			return Notification{}, nil
		}
		receipt := receiptOf(&session)
		if event.Type == stripe.EventTypeCheckoutSessionAsyncPaymentFailed {
			receipt.Progress = failed
		}
		return Notification{Receipt: receipt}, nil
	case strings.HasPrefix(kind, "refund."), strings.HasPrefix(kind, "charge.dispute."), kind == "charge.refunded":
		var changed struct {
			ID     string
			Charge string `json:"payment_intent"`
		}
		if json.Unmarshal(event.Data.Object, &changed) != nil {
			return Notification{}, errMalformedEvent
		}
		return Notification{Charge: changed.Charge, Reference: changed.ID}, nil
	}
	return Notification{}, nil
}

// PaymentIDOf implements chargeFinder.
func (s *stripeCheckout) PaymentIDOf(ctx context.Context, charge string) (string, error) {
	sessions := s.client.V1CheckoutSessions.List(ctx, &stripe.CheckoutSessionListParams{PaymentIntent: &charge})
	if err := sessions.Err(); err != nil || len(sessions.Data()) == 0 {
		return "", err
	}
	return sessions.Data()[0].ClientReferenceID, nil
}
