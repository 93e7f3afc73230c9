package alipay

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"snapup/internal/platform/paykit"
)

// Accepted is the whole body of the answer that stops Alipay from sending a notification again.
const Accepted = "success"

// ReadNotification verifies the form that Alipay posts to an order's NotifyURL.
//
// It does not look at the time. Alipay repeats a notification for a day, and a true one stays true.
func (c *Client) ReadNotification(body []byte) (Trade, error) {
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return Trade{}, errors.New("the notification is not a form")
	}
	for name, values := range form {
		if len(values) > 1 {
			return Trade{}, fmt.Errorf("the notification has %.40q twice", name)
		}
	}
	signature := form.Get("sign")
	form.Del("sign")
	form.Del("sign_type")
	if !paykit.IsSigned(c.alipayKey, textToSign(form), signature) {
		return Trade{}, ErrSignature
	}
	// One key of Alipay's may sign for several apps, and anyone can name this address in a trade of their own.
	if form.Get("app_id") != c.appID {
		return Trade{}, fmt.Errorf("the notification is for the app %s, not for --alipay-app-id", form.Get("app_id"))
	}
	trade := Trade{
		Number: form.Get("out_trade_no"), ID: form.Get("trade_no"),
		PaidAt: timeIn(form.Get("gmt_payment")), RefundNumber: form.Get("out_biz_no"),
	}
	var badAmount, badRefund, badState error
	trade.Fen, badAmount = paykit.Fen(form.Get("total_amount"))
	trade.RefundedFen, badRefund = paykit.Fen(cmp.Or(form.Get("refund_fee"), "0"))
	trade.State, badState = stateOf(form.Get("trade_status"), trade.RefundedFen > 0)
	if err := errors.Join(badAmount, badRefund, badState); err != nil {
		return Trade{}, err
	}
	return trade, nil
}
