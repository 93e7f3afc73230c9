package standin

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"net/url"
	"time"
)

// notifications follows Alipay's defaults: only TRADE_SUCCESS is notified. That covers a payment and a partial refund,
// but not a full refund, which closes the trade.
func (p *alipay) notifications(e event) []Notification {
	isRefund := e.refund != nil && e.refund.outcome == Succeeded
	if alipayStatus(e.checkout) != "TRADE_SUCCESS" || (e.kind != paymentMade && e.kind != paymentArrived && !isRefund) {
		return nil
	}
	form := alipayNotice(e.checkout)
	if isRefund {
		form.Set("out_biz_no", e.refund.number)
		form.Set("refund_fee", yuan(e.checkout.refundedAs(Succeeded)))
		form.Set("gmt_refund", beijingTime(time.Now())+".000")
	}
	return []Notification{fixedNotification(e.checkout, "TRADE_SUCCESS", formHeader(), alipaySigned(p.signer.key, form))}
}

func alipayNotice(c *checkout) url.Values {
	form := url.Values{}
	for name, value := range map[string]string{
		"notify_type": "trade_status_sync", "notify_id": rand.Text(), "notify_time": beijingTime(time.Now()),
		"charset": "utf-8", "version": "1.0", "sign_type": "RSA2",
		"app_id": alipayAppID, "auth_app_id": alipayAppID, "seller_id": alipayPID,
		"out_trade_no": c.paymentID, "trade_no": c.charge, "trade_status": "TRADE_SUCCESS",
		"subject": c.title, "body": c.fields["body"], "total_amount": yuan(c.amount), "receipt_amount": yuan(c.amount),
		"gmt_create": beijingTime(c.created), "gmt_payment": beijingTime(c.paidAt),
		"fund_bill_list": `[{"amount":"` + yuan(c.amount) + `","fundChannel":"ALIPAYACCOUNT"}]`,
	} {
		if value != "" {
			form.Set(name, value)
		}
	}
	return form
}

// alipaySigned adds a signature to a form, and encodes it.
func alipaySigned(key *rsa.PrivateKey, form url.Values) []byte {
	form.Set("sign", signRSA(key, alipayText(form, "sign", "sign_type")))
	return []byte(form.Encode())
}

func formHeader() http.Header {
	return http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=utf-8"}}
}

func (p *alipay) forgeries(c *checkout) []Notification {
	changed, otherApp := alipayNotice(c), alipayNotice(c)
	changed.Set("trade_status", "WAIT_BUYER_PAY")
	alipaySigned(p.signer.key, changed)
	changed.Set("trade_status", "TRADE_SUCCESS")
	otherApp.Set("app_id", "2021000000000002")
	return []Notification{
		fixedNotification(c, "unsigned", formHeader(), []byte(alipayNotice(c).Encode())),
		fixedNotification(c, "signed with another key", formHeader(), alipaySigned(merchantKey(), alipayNotice(c))),
		fixedNotification(c, "changed after signing", formHeader(), []byte(changed.Encode())),
		fixedNotification(c, "for another app", formHeader(), alipaySigned(p.signer.key, otherApp)),
	}
}

func (*alipay) accepts(status int, body string) bool {
	return status == http.StatusOK && body == "success"
}
