package wechatpay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

const (
	refundsPath     = "/v3/refund/domestic/refunds"
	resourceMissing = "RESOURCE_NOT_EXISTS"
)

// ErrNoRefund means that WeChat Pay has accepted no refund with that number.
var ErrNoRefund = errors.New("WeChat Pay has no such refund")

// RefundStatus is how a refund stands.
type RefundStatus string

// The statuses of a refund.
const (
	RefundProcessing RefundStatus = "PROCESSING"
	RefundSucceeded  RefundStatus = "SUCCESS"
	// RefundClosed has failed, and the merchant has the money again. Another attempt needs a new number.
	RefundClosed RefundStatus = "CLOSED"
	// RefundAbnormal has left the merchant, and the buyer's bank has refused it. Staff must redirect it on the merchant
	// platform, after which it may succeed.
	RefundAbnormal RefundStatus = "ABNORMAL"
)

// Refund is what WeChat Pay says of a refund.
type Refund struct {
	// Number is the merchant's own for the refund. PaymentNumber and PaymentID name the payment.
	Number        string       `json:"out_refund_no"`
	PaymentNumber string       `json:"out_trade_no"`
	PaymentID     string       `json:"transaction_id"`
	Status        RefundStatus `json:"status"`
	Amount        struct {
		Fen     int64 `json:"refund"`
		PaidFen int64 `json:"total"`
	} `json:"amount"`
}

// RefundRequest asks for Fen of a payment of PaidFen.
type RefundRequest struct {
	// Number must be unique among all of the merchant's refunds.
	Number, PaymentNumber string
	Fen, PaidFen          int64
	NotifyURL             string
}

// Refund asks for a refund. WeChat Pay acts once for each Number, so after an error ask again with the same request.
func (c *Client) Refund(ctx context.Context, r RefundRequest) (Refund, error) {
	return c.callForRefund(ctx, http.MethodPost, refundsPath, r.Number, object{
		"out_trade_no": r.PaymentNumber, "out_refund_no": r.Number, "notify_url": r.NotifyURL,
		"amount": object{"refund": r.Fen, "total": r.PaidFen, "currency": currency},
	})
}

// QueryRefund asks how a refund stands. It fails with ErrNoRefund if there is none.
func (c *Client) QueryRefund(ctx context.Context, number string) (Refund, error) {
	refund, err := c.callForRefund(ctx, http.MethodGet, refundsPath+"/"+url.PathEscape(number), number, nil)
	if hasCode(err, resourceMissing) {
		return Refund{}, ErrNoRefund
	}
	return refund, err
}

func (c *Client) callForRefund(ctx context.Context, method, path, number string, content any) (Refund, error) {
	var refund Refund
	if err := c.call(ctx, method, path, content, &refund); err != nil {
		return Refund{}, err
	}
	if refund.Number != number {
		return Refund{}, fmt.Errorf("WeChat Pay's answer is about %q, not %q", refund.Number, number)
	}
	return refund, nil
}
