package alipay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"snapup/internal/platform/paykit"
)

const (
	// MaxFen is the most that one trade can be for.
	MaxFen = 100_000_000_00
	// MinLife and MaxLife bound the time to pay.
	MinLife = time.Minute
	MaxLife = 15 * 24 * time.Hour

	maxSubjectBytes = 256
	tradeNotExist   = "ACQ.TRADE_NOT_EXIST"
)

// ErrNoTrade means that Alipay has no such trade yet. It makes one only when the buyer scans, logs in or pays, and
// the link can still be paid until it expires.
var ErrNoTrade = errors.New("the buyer has not opened the trade")

// Order is what a buyer is asked to pay.
type Order struct {
	// Number is the merchant's own: up to 64 letters, digits and underscores.
	Number string
	Title  string
	// Note comes back in notifications and in the bill. It has up to 128 bytes and no commas.
	Note      string
	Fen       int64
	ExpiresAt time.Time
	// OnPhone chooses the page that opens Alipay's app, in place of the one with a QR code.
	OnPhone              bool
	NotifyURL, ReturnURL string
}

// PayURL gives the signed link to Alipay's page for an order. It makes no call.
func (c *Client) PayURL(o Order) (string, error) {
	if o.Fen < 1 || o.Fen > MaxFen {
		return "", fmt.Errorf("an Alipay trade must be for 0.01 to %s yuan", paykit.Yuan(MaxFen))
	}
	method := "alipay.trade.page.pay"
	business := map[string]string{
		"out_trade_no": o.Number, "total_amount": paykit.Yuan(o.Fen), "subject": paykit.Title(o.Title, maxSubjectBytes),
		"product_code": "FAST_INSTANT_TRADE_PAY",
		// A relative timeout would start only when the buyer opens the link, which could be days later.
		"time_expire": beijingTime(o.ExpiresAt),
	}
	if o.Note != "" {
		business["body"] = o.Note
	}
	if o.OnPhone {
		method, business["product_code"], business["quit_url"] = "alipay.trade.wap.pay", "QUICK_WAP_WAY", o.ReturnURL
	}
	parameters, err := c.signedParameters(method, business,
		map[string]string{"notify_url": o.NotifyURL, "return_url": o.ReturnURL})
	if err != nil {
		return "", err
	}
	return c.gateway + "?" + parameters.Encode(), nil
}

// State is how a trade stands.
type State uint8

// The states. Alipay itself calls both Closed and Refunded TRADE_CLOSED.
const (
	Waiting State = iota
	// Paid includes a trade of which a part has been refunded.
	Paid
	Closed
	Refunded
)

// Trade is what Alipay says of a payment.
type Trade struct {
	// Number is the merchant's own, and ID is Alipay's.
	Number, ID string
	State      State
	Fen        int64
	// PaidAt is zero until it is paid.
	PaidAt time.Time
	// RefundedFen is all that has gone back. A query tells it only once that is everything.
	RefundedFen int64
	// RefundNumber names the refund that a notification is about, if it is about one.
	RefundNumber string
}

func stateOf(status string, wasPaid bool) (State, error) {
	switch status {
	case "WAIT_BUYER_PAY":
		return Waiting, nil
	case "TRADE_SUCCESS", "TRADE_FINISHED":
		return Paid, nil
	case "TRADE_CLOSED":
		if wasPaid {
			return Refunded, nil
		}
		return Closed, nil
	}
	return 0, fmt.Errorf("unknown trade status %q", status)
}

// Query asks how a trade stands. It fails with ErrNoTrade if there is none.
func (c *Client) Query(ctx context.Context, number string) (Trade, error) {
	var answer struct {
		Number string `json:"out_trade_no"`
		ID     string `json:"trade_no"`
		Status string `json:"trade_status"`
		Yuan   string `json:"total_amount"`
		PaidAt string `json:"send_pay_date"`
	}
	err := c.call(ctx, "alipay.trade.query", map[string]string{"out_trade_no": number}, &answer)
	if hasSubCode(err, tradeNotExist) {
		return Trade{}, ErrNoTrade
	}
	if err != nil {
		return Trade{}, err
	}
	state, badState := stateOf(answer.Status, answer.PaidAt != "")
	fen, badAmount := paykit.Fen(answer.Yuan)
	if err := errors.Join(badState, badAmount, checkNumber(answer.Number, number)); err != nil {
		return Trade{}, fmt.Errorf("alipay.trade.query: %w", err)
	}
	trade := Trade{Number: number, ID: answer.ID, State: state, Fen: fen, PaidAt: timeIn(answer.PaidAt)}
	if state == Refunded {
		trade.RefundedFen = fen
	}
	return trade, nil
}

// checkNumber guards against an old answer, whose signature would still be good.
func checkNumber(answered, asked string) error {
	if answered != asked {
		return fmt.Errorf("the answer is about %q, not %q", answered, asked)
	}
	return nil
}

// Close ends a trade that is waiting for the buyer. It fails with ErrNoTrade if there is none, and with a final Refusal
// if the trade is already paid or closed.
func (c *Client) Close(ctx context.Context, number string) error {
	err := c.call(ctx, "alipay.trade.close", map[string]string{"out_trade_no": number}, &struct{}{})
	if hasSubCode(err, tradeNotExist) {
		return ErrNoTrade
	}
	return err
}
