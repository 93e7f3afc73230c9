package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v87"

	"snapup/internal/platform/input"
)

const (
	stripeTimeout = 8 * time.Second
	// An open checkout is offered again only this long, so that the buyer still has time to finish it.
	stripeReuse = checkoutLife - 5*time.Minute
)

// The keys of the metadata that Stripe hands back.
const (
	paymentKey = "snapup_payment"
	orderKey   = "snapup_order"
	userKey    = "snapup_user"
	voucherKey = "snapup_voucher"
	roundKey   = "snapup_round"
)

// StripeSettings are the flags of paying through Stripe.
type StripeSettings struct {
	StripeSecretKey     string   `help:"Stripe's secret or restricted key, which turns Stripe on. Prefer the variable to the flag." placeholder:"KEY"`
	StripeWebhookSecret string   `help:"Signing secret of the Stripe webhook that points at /payment/stripe. Prefer the variable to the flag." placeholder:"SECRET"`
	StripeMethods       []string `help:"Ways to pay, each of which must be turned on in the Stripe account." default:"card,alipay,wechat_pay"`
	StripeMinAmount     int64    `help:"The lowest price that Stripe takes, in fen. It depends on the currency in which the account is paid out." default:"400"`
	StripeURL           string   `name:"stripe-url" help:"Stripe's API." default:"https://api.stripe.com"`
}

// stripeCheckout pays through Stripe's hosted page.
type stripeCheckout struct {
	client        *stripe.Client
	webhookSecret string
	methods       []string
	minAmount     int64
}

// provider returns nil if Stripe is not set up.
func (s StripeSettings) provider(publicURL string) (Provider, error) {
	key, secret := strings.TrimSpace(s.StripeSecretKey), strings.TrimSpace(s.StripeWebhookSecret)
	if key == "" && secret == "" {
		return nil, nil
	}
	if !strings.HasPrefix(key, "sk_") && !strings.HasPrefix(key, "rk_") {
		return nil, errors.New("--stripe-secret-key must start with sk_ or rk_")
	}
	if !strings.HasPrefix(secret, "whsec_") {
		return nil, errors.New(
			"--stripe-webhook-secret must be the webhook's signing secret, which starts with whsec_")
	}
	_, badPublicURL := input.Endpoint("--public-url", publicURL)
	api, badStripeURL := input.Endpoint("--stripe-url", s.StripeURL)
	if err := cmp.Or(badPublicURL, badStripeURL); err != nil {
		return nil, err
	}
	backends := stripe.NewBackendsWithConfig(&stripe.BackendConfig{
		URL: new(api.String()), HTTPClient: &http.Client{Timeout: stripeTimeout},
		EnableTelemetry: new(false), LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull},
	})
	checkout := &stripeCheckout{
		client:        stripe.NewClient(key, stripe.WithBackends(backends)),
		webhookSecret: secret,
		minAmount:     max(1, s.StripeMinAmount),
	}
	for _, method := range s.StripeMethods {
		checkout.methods = append(checkout.methods, strings.ToLower(strings.TrimSpace(method)))
	}
	return checkout, nil
}

func (*stripeCheckout) Name() string { return "stripe" }

func (s *stripeCheckout) Offers() []Offer { return []Offer{{Method: Stripe, MinAmount: s.minAmount}} }

// CheckCredentials reads each kind of record, because a restricted key may lack any of them.
func (s *stripeCheckout) CheckCredentials(ctx context.Context) error {
	one := stripe.ListParams{Limit: new(int64(1))}
	return cmp.Or(
		s.client.V1CheckoutSessions.List(ctx, &stripe.CheckoutSessionListParams{ListParams: one}).Err(),
		s.client.V1Refunds.List(ctx, &stripe.RefundListParams{ListParams: one}).Err(),
		s.client.V1Disputes.List(ctx, &stripe.DisputeListParams{ListParams: one}).Err(),
	)
}

func (s *stripeCheckout) Open(ctx context.Context, c Checkout) (Opened, error) {
	orderID, now := c.OrderID.String(), time.Now()
	opened := Opened{ExpiresAt: now.Add(checkoutLife), ReuseUntil: now.Add(stripeReuse)}
	// With the buyer and the voucher, an order that a restore has lost can be made again from its checkout.
	metadata := map[string]string{
		paymentKey: c.PaymentID, orderKey: orderID, userKey: c.UserID.String(), voucherKey: c.VoucherID.String(),
	}
	params := &stripe.CheckoutSessionCreateParams{
		Mode:              stripe.String(stripe.CheckoutSessionModePayment),
		ClientReferenceID: &c.PaymentID,
		Metadata:          metadata,
		SuccessURL:        &c.ReturnURL,
		CancelURL:         &c.ReturnURL,
		ExpiresAt:         new(opened.ExpiresAt.Unix()),
		PaymentIntentData: &stripe.CheckoutSessionCreatePaymentIntentDataParams{Metadata: metadata},
		// Stripe offers those of these methods that are turned on in the account.
		AllowedPaymentMethodTypes: stripe.StringSlice(s.methods),
		// The amount is checked when it arrives, so Stripe must not convert it.
		AdaptivePricing: &stripe.CheckoutSessionCreateAdaptivePricingParams{Enabled: new(false)},
		LineItems: []*stripe.CheckoutSessionCreateLineItemParams{{
			Quantity: new(int64(1)),
			PriceData: &stripe.CheckoutSessionCreateLineItemPriceDataParams{
				Currency: new(currency), UnitAmount: &c.Amount,
				ProductData: &stripe.CheckoutSessionCreateLineItemPriceDataProductDataParams{
					Name: new(cmp.Or(c.Title, orderID)),
				},
			},
		}},
	}
	if slices.Contains(s.methods, "wechat_pay") {
		params.PaymentMethodOptions = &stripe.CheckoutSessionCreatePaymentMethodOptionsParams{
			WeChatPay: &stripe.CheckoutSessionCreatePaymentMethodOptionsWeChatPayParams{Client: new("web")},
		}
	}
	params.SetIdempotencyKey("checkout-" + c.PaymentID)
	created, err := s.client.V1CheckoutSessions.Create(ctx, params)
	if refusal, ok := errors.AsType[*stripe.Error](err); ok && isFinalRefusal(refusal) {
		final := declined{
			Cause:          cmp.Or(string(refusal.Code), string(refusal.Type)),
			IsBelowMinimum: refusal.Code == stripe.ErrorCodeAmountTooSmall,
		}
		return Opened{}, fmt.Errorf("%w: %s", final, refusal.Msg)
	}
	if err != nil {
		return Opened{}, fmt.Errorf("creating a checkout: %w", err)
	}
	opened.Session, opened.Target = created.ID, created.URL
	return opened, nil
}

// Close looks first, because Stripe refuses to expire a session that is not open. If the buyer pays in between, that
// refusal is an error like any other, and the next attempt finds the money.
func (s *stripeCheckout) Close(ctx context.Context, p Payment) (Receipt, error) {
	receipt, err := s.LookUp(ctx, p)
	if err != nil || receipt.Progress != pending || receipt.IsUnderWay {
		return receipt, err
	}
	session, err := s.client.V1CheckoutSessions.Expire(ctx, p.Session, nil)
	if err != nil {
		return Receipt{}, err
	}
	return receiptOf(session), nil
}

func (s *stripeCheckout) LookUp(ctx context.Context, p Payment) (Receipt, error) {
	params := &stripe.CheckoutSessionRetrieveParams{}
	params.AddExpand("payment_intent")
	session, err := s.client.V1CheckoutSessions.Retrieve(ctx, p.Session, params)
	if err != nil {
		return Receipt{}, err
	}
	return receiptOf(session), nil
}

// receiptOf looks at the payment status and not at the session's own, because a session can be complete while its money
// is still on the way.
func receiptOf(session *stripe.CheckoutSession) Receipt {
	receipt := Receipt{PaymentID: session.ClientReferenceID, Session: session.ID}
	intent := session.PaymentIntent
	intentFailed := intent != nil && (intent.Status == stripe.PaymentIntentStatusRequiresPaymentMethod ||
		intent.Status == stripe.PaymentIntentStatusCanceled)
	switch {
	case session.PaymentStatus == stripe.CheckoutSessionPaymentStatusPaid && intent != nil:
		receipt.Progress, receipt.Charge = succeeded, intent.ID
		receipt.Amount, receipt.Currency = session.AmountTotal, string(session.Currency)
	case session.Status == stripe.CheckoutSessionStatusExpired,
		session.Status == stripe.CheckoutSessionStatusComplete && intentFailed:
		receipt.Progress = failed
	case session.Status == stripe.CheckoutSessionStatusComplete:
		receipt.IsUnderWay = true
	}
	return receipt
}
