package standin

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"
)

func (p *stripe) notifications(e event) []Notification {
	c := e.checkout
	one := func(kind string, about object) []Notification { return []Notification{p.event(c, kind, about)} }
	switch e.kind {
	case paymentBegun, paymentMade:
		return one("checkout.session.completed", stripeSession(c, false))
	case paymentArrived:
		return one("checkout.session.async_payment_succeeded", stripeSession(c, false))
	case paymentDeclined:
		return one("checkout.session.async_payment_failed", stripeSession(c, false))
	case checkoutClosed:
		return one("checkout.session.expired", stripeSession(c, false))
	case refundMade:
		return append(one("refund.created", stripeRefund(e.refund)), one("charge.refunded", stripeCharge(c))...)
	case refundEnded:
		if e.refund.outcome == Failed {
			return one("refund.failed", stripeRefund(e.refund))
		}
		return one("refund.updated", stripeRefund(e.refund))
	case disputeOpened:
		return one("charge.dispute.created", stripeDispute(c))
	case disputeClosed:
		return one("charge.dispute.closed", stripeDispute(c))
	}
	return nil
}

func (p *stripe) event(c *checkout, kind string, about object) Notification {
	body := stripeEventBody(kind, about)
	return Notification{Kind: kind, PaymentID: c.paymentID, sign: func() (http.Header, []byte) {
		return stripeSignature(p.webhookSecret, time.Now(), body), body
	}}
}

func stripeEventBody(kind string, about object) []byte {
	return encode(object{
		"id": "evt_" + rand.Text(), "object": "event", "type": kind, "created": time.Now().Unix(),
		"data": object{"object": about},
	})
}

func stripeSignature(secret string, at time.Time, body []byte) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "%d.%s", at.Unix(), body)
	header := jsonHeader()
	header.Set("Stripe-Signature", fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil)))
	return header
}

func (p *stripe) forgeries(c *checkout) []Notification {
	body := stripeEventBody("checkout.session.completed", stripeSession(c, false))
	original := bytes.Replace(body, []byte(`"paid"`), []byte(`"unpaid"`), 1)
	return []Notification{
		fixedNotification(c, "unsigned", jsonHeader(), body),
		fixedNotification(c, "signed with another key", stripeSignature("whsec_other", time.Now(), body), body),
		fixedNotification(c, "changed after signing", stripeSignature(p.webhookSecret, time.Now(), original), body),
		fixedNotification(c, "signed an hour ago", stripeSignature(p.webhookSecret, time.Now().Add(-time.Hour), body), body),
	}
}

func (*stripe) accepts(status int, _ string) bool { return status/100 == 2 }
