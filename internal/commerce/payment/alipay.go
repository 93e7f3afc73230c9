package payment

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"snapup/internal/platform/alipay"
	"snapup/internal/platform/input"
)

const (
	alipayName = "alipay"
	// alipayHistory is how far back bills are read. It is as long as Alipay allows refunds.
	alipayHistory = 366 * 24 * time.Hour
)

// alipayAmountRefusals say that less is left than a refund asks for.
var alipayAmountRefusals = []string{
	"ACQ.REASON_TRADE_REFUND_FEE_ERR", "ACQ.REFUND_AMT_NOT_EQUAL_TOTAL", "ACQ.REFUND_FEE_ERROR",
	"ACQ.TRADE_HAS_CLOSE", "ACQ.DISCORDANT_REPEAT_REQUEST",
}

// AlipaySettings are the flags of paying through Alipay.
type AlipaySettings alipay.Settings

// alipayCheckout pays through Alipay's own pages.
type alipayCheckout struct {
	client    *alipay.Client
	bills     *dailyBills
	notifyURL string
}

// provider returns nil if Alipay is not set up.
func (s AlipaySettings) provider(publicURL string) (Provider, error) {
	if !alipay.Settings(s).IsSet() {
		return nil, nil
	}
	client, badSettings := alipay.New(alipay.Settings(s))
	_, badPublicURL := input.Endpoint("--public-url", publicURL)
	if err := cmp.Or(badSettings, badPublicURL); err != nil {
		return nil, err
	}
	return &alipayCheckout{
		client: client, bills: newDailyBills(client.Bill, alipayHistory), notifyURL: publicURL + "/payment/" + alipayName,
	}, nil
}

func (*alipayCheckout) Name() string { return alipayName }

func (*alipayCheckout) Offers() []Offer {
	return []Offer{{Method: AlipayMobile, MinAmount: 1}, {Method: AlipayDesktop, MinAmount: 1}}
}

func (a *alipayCheckout) CheckCredentials(ctx context.Context) error { return a.client.Check(ctx) }

// Open only signs a link. Alipay first hears of it from the buyer.
func (a *alipayCheckout) Open(_ context.Context, c Checkout) (Opened, error) {
	if c.Amount > alipay.MaxFen {
		return Opened{}, declined{Cause: "ACQ.TOTAL_FEE_EXCEED"}
	}
	expiry := allowedExpiry(c.ExpiresAt, alipay.MinLife, alipay.MaxLife)
	link, err := a.client.PayURL(alipay.Order{
		Number: c.PaymentID, Title: c.Title, Note: noteOf(c.Reservation), Fen: c.Amount, ExpiresAt: expiry,
		OnPhone: c.Method == AlipayMobile, NotifyURL: a.notifyURL, ReturnURL: c.ReturnURL,
	})
	return Opened{
		Session: c.PaymentID, Target: link, ExpiresAt: expiry.Add(clockMargin), ReuseUntil: expiry.Add(-alipay.MinLife),
	}, err
}

// query knows that a closed trade which was once charged has been refunded, even if Alipay leaves out when it was paid.
func (a *alipayCheckout) query(ctx context.Context, p Payment) (alipay.Trade, error) {
	trade, err := a.client.Query(ctx, p.ID)
	if trade.State == alipay.Closed && p.Charge != "" && p.Charge == trade.ID {
		trade.State, trade.PaidAt = alipay.Refunded, p.PaidAt.Time
	}
	return trade, err
}

func (a *alipayCheckout) LookUp(ctx context.Context, p Payment) (Receipt, error) {
	askedAt := time.Now()
	trade, err := a.query(ctx, p)
	if errors.Is(err, alipay.ErrNoTrade) {
		return receiptOfUnknown(p, askedAt), nil
	}
	if err != nil {
		return Receipt{}, err
	}
	return alipayReceipt(trade), nil
}

func alipayReceipt(trade alipay.Trade) Receipt {
	receipt := Receipt{PaymentID: trade.Number, Session: trade.Number}
	switch trade.State {
	case alipay.Paid, alipay.Refunded:
		receipt.Progress, receipt.Charge, receipt.PaidAt = succeeded, trade.ID, trade.PaidAt
		receipt.Amount, receipt.Currency = trade.Fen, currency
	case alipay.Closed:
		receipt.Progress = failed
	}
	return receipt
}

// Close cannot stop a link that the buyer has not opened. That stays pending until it has expired.
func (a *alipayCheckout) Close(ctx context.Context, p Payment) (Receipt, error) {
	askedAt := time.Now()
	err := a.client.Close(ctx, p.ID)
	if errors.Is(err, alipay.ErrNoTrade) {
		return receiptOfUnknown(p, askedAt), nil
	}
	if _, isRefused := finalRefusal[*alipay.Refusal](err); isRefused {
		return a.LookUp(ctx, p)
	}
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{PaymentID: p.ID, Session: p.ID, Progress: failed}, nil
}

// Refund looks in the bills only if Alipay says that less is left than Snapup knows of. If they do not explain that
// yet, the refund stays pending until they do.
func (a *alipayCheckout) Refund(ctx context.Context, p Payment) (Refund, error) {
	trade, err := a.query(ctx, p)
	if err != nil {
		return Refund{}, err
	}
	outcome, err := a.refundRest(ctx, p, trade)
	if err != nil || !slices.Contains(alipayAmountRefusals, outcome.Cause) {
		return outcome, err
	}
	listed, err := a.bills.refundNumbers(ctx, p.ID, trade.PaidAt)
	if err != nil || len(listed) == 0 {
		return outcome, err
	}
	return a.refundRest(ctx, p, trade, listed...)
}

func (a *alipayCheckout) refundRest(ctx context.Context, p Payment, trade alipay.Trade, listed ...string) (Refund, error) {
	returned, err := a.returned(ctx, trade, knownRefundNumbers(p, listed...))
	if err != nil {
		return Refund{}, err
	}
	if returned >= trade.Fen {
		return Refund{Progress: succeeded}, nil
	}
	isDone, err := a.client.Refund(ctx, p.ID, refundNumber(p, p.RefundRound), trade.Fen-returned)
	refused, isRefused := finalRefusal[*alipay.Refusal](err)
	switch {
	case isRefused && slices.Contains(alipayAmountRefusals, refused.SubCode):
		return Refund{Progress: pending, Cause: refused.SubCode}, nil
	case isRefused:
		return Refund{Progress: failed, Cause: refused.SubCode}, nil
	case isDone:
		return Refund{Progress: succeeded}, nil
	}
	return Refund{Progress: pending}, err
}

// returned adds up what has gone back under these numbers, unless the trade itself shows that all has.
func (a *alipayCheckout) returned(ctx context.Context, trade alipay.Trade, numbers []string) (total int64, err error) {
	if trade.State == alipay.Refunded {
		return trade.Fen, nil
	}
	for _, number := range numbers {
		fen, err := a.client.QueryRefund(ctx, trade.Number, number)
		if err != nil {
			return 0, err
		}
		total += fen
	}
	return total, nil
}

// Standing never has money on its way, because Alipay shows a refund only once it is made.
func (a *alipayCheckout) Standing(ctx context.Context, p Payment) (Standing, error) {
	trade, err := a.query(ctx, p)
	if err != nil || (trade.State == alipay.Paid && p.hasNoKnownRefund()) {
		return Standing{}, err
	}
	returned, err := a.returned(ctx, trade, knownRefundNumbers(p))
	return Standing{Returned: returned}, err
}

func (a *alipayCheckout) ReadNotification(_ context.Context, _ http.Header, body []byte) (Notification, error) {
	trade, err := a.client.ReadNotification(body)
	if err != nil {
		return Notification{}, forgedNotification(err)
	}
	if trade.RefundedFen > 0 {
		// A refund that was asked for without a number goes by the trade's.
		return Notification{PaymentID: trade.Number, Reference: cmp.Or(trade.RefundNumber, trade.Number)}, nil
	}
	return Notification{Receipt: alipayReceipt(trade)}, nil
}

func (a *alipayCheckout) Records(ctx context.Context, from, until time.Time) (Records, error) {
	return a.bills.records(ctx, from, until)
}
