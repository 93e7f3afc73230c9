package wechatpay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// notificationDownloadGap is how often notifications may make the client download the platform certificates.
const notificationDownloadGap = time.Minute

// ErrNotForUs means that a notification is signed by WeChat Pay, but cannot be read or is for another merchant.
var ErrNotForUs = errors.New("the notification is not one for this merchant")

// Notification is about a payment or a refund. Both are nil for one of any other kind.
type Notification struct {
	Payment *Payment
	Refund  *Refund
}

// ReadNotification verifies and decrypts what WeChat Pay posts to a NotifyURL. A status of 200 or 204 accepts it.
// An error that is none of ErrSignature, ErrDecryption and ErrNotForUs means that it could not be checked just now.
func (c *Client) ReadNotification(ctx context.Context, header http.Header, body []byte) (Notification, error) {
	if err := c.verify(ctx, header, body, notificationDownloadGap); err != nil {
		return Notification{}, err
	}
	var envelope struct {
		Type     string `json:"event_type"`
		Resource sealed `json:"resource"`
	}
	if json.Unmarshal(body, &envelope) != nil {
		return Notification{}, ErrNotForUs
	}
	plain, err := c.open(envelope.Resource)
	if err != nil {
		return Notification{}, err
	}
	var payment Payment
	// A notification gives a refund's status under another name than a query does.
	var refund struct {
		Refund
		NotifiedStatus RefundStatus `json:"refund_status"`
	}
	kind, _, _ := strings.Cut(envelope.Type, ".")
	if kind != "TRANSACTION" && kind != "REFUND" {
		return Notification{}, nil
	}
	if json.Unmarshal(plain, &payment) != nil || json.Unmarshal(plain, &refund) != nil {
		return Notification{}, ErrNotForUs
	}
	if payment.MerchantID != c.merchantID {
		return Notification{}, fmt.Errorf("%w: it names the merchant %q", ErrNotForUs, payment.MerchantID)
	}
	if kind == "TRANSACTION" {
		return Notification{Payment: &payment}, nil
	}
	refund.Status = refund.NotifiedStatus
	return Notification{Refund: &refund.Refund}, nil
}
