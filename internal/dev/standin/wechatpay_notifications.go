package standin

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"
)

// notifications tells of payments, and of the results of refunds that named a notify_url. One from the dashboard
// names none.
func (p *wechatPay) notifications(e event) []Notification {
	var kind string
	var body []byte
	switch {
	case e.kind == paymentMade || e.kind == paymentArrived:
		kind = "TRANSACTION.SUCCESS"
		body = wechatNotice(p.apiKey, kind, wechatTransaction(e.checkout))
	case e.refund != nil && e.refund.notifyURL != "" && wechatRefundStatus(e.refund) != "PROCESSING":
		refund := wechatRefund(e.refund, "refund_status")
		refund["mchid"], kind = wechatMerchantID, "REFUND."+wechatRefundStatus(e.refund)
		body = wechatNotice(p.apiKey, kind, refund)
	default:
		return nil
	}
	signer := p.signer()
	return []Notification{{Kind: kind, PaymentID: e.checkout.paymentID, sign: func() (http.Header, []byte) {
		return signer.headerFor(body, time.Now()), body
	}}}
}

func wechatNotice(apiKey, kind string, about object) []byte {
	originalType, _, _ := strings.Cut(strings.ToLower(kind), ".")
	resource := seal(apiKey, originalType, encode(about))
	resource["original_type"] = originalType
	return encode(object{
		"id": rand.Text(), "create_time": wechatTime(time.Now()), "event_type": kind,
		"resource_type": "encrypt-resource", "resource": resource,
	})
}

func (p *wechatPay) forgeries(c *checkout) []Notification {
	const kind = "TRANSACTION.SUCCESS"
	signer, now := p.signer(), time.Now()
	signedBy := func(flaw string, signer wechatSigner, body []byte) Notification {
		return fixedNotification(c, flaw, signer.headerFor(body, now), body)
	}
	body := wechatNotice(p.apiKey, kind, wechatTransaction(c))
	probe := signer.headerFor(body, now)
	probe.Set("Wechatpay-Signature", "WECHATPAY/SIGNTEST/"+probe.Get("Wechatpay-Signature"))
	otherMerchants := wechatTransaction(c)
	otherMerchants["mchid"] = "1900000002"
	return []Notification{
		fixedNotification(c, "unsigned", jsonHeader(), body),
		signedBy("signed with another key", wechatSigner{p.merchant, signer.name}, body),
		signedBy("signed with an unknown certificate", wechatSigner{p.merchant, wechatSerial(p.merchant)}, body),
		fixedNotification(c, "changed after signing", signer.headerFor([]byte("{}"), now), body),
		fixedNotification(c, "signed an hour ago", signer.headerFor(body, now.Add(-time.Hour)), body),
		fixedNotification(c, "WeChat Pay's own probe", probe, body),
		signedBy("encrypted with another key", signer, wechatNotice(strings.Repeat("x", 32), kind, wechatTransaction(c))),
		signedBy("for another merchant", signer, wechatNotice(p.apiKey, kind, otherMerchants)),
	}
}

func (*wechatPay) accepts(status int, _ string) bool {
	return status == http.StatusOK || status == http.StatusNoContent
}
