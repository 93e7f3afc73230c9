package standin

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func stripeSession(c *checkout, expandsIntent bool) object {
	session := object{
		"id": c.id, "object": "checkout.session", "client_reference_id": c.paymentID,
		"status": "complete", "payment_status": "unpaid", "amount_total": c.amount, "currency": c.currency,
		"success_url": c.fields["success_url"], "created": c.created.Unix(), "expires_at": c.expires.Unix(),
		"metadata": stripeMetadata(c.fields, "metadata["),
	}
	switch {
	case c.isPayable():
		session["status"], session["url"] = "open", c.url
	case c.isClosed():
		session["status"] = "expired"
	case expandsIntent:
		session["payment_intent"] = stripeIntent(c)
	default:
		session["payment_intent"] = c.charge
	}
	if c.stage == paid {
		session["payment_status"] = "paid"
	}
	return session
}

func stripeIntent(c *checkout) object {
	intent := object{
		"id": c.charge, "object": "payment_intent", "amount": c.amount, "currency": c.currency,
		"status": "requires_payment_method", "created": c.created.Unix(),
		"metadata": stripeMetadata(c.fields, "payment_intent_data[metadata]["),
	}
	switch c.stage {
	case paying:
		intent["status"] = "processing"
	case paid:
		intent["status"], intent["amount_received"], intent["latest_charge"] = "succeeded", c.amount, stripeCharge(c)
	}
	return intent
}

func stripeCharge(c *checkout) object {
	return object{
		"id": "ch_" + c.id, "object": "charge", "payment_intent": c.charge, "amount": c.amount, "currency": c.currency,
		"amount_refunded": c.amount - c.refundable(), "refunded": c.refundable() == 0, "disputed": c.dispute != nil,
		"paid": true, "status": "succeeded", "created": c.paidAt.Unix(),
		"metadata": stripeMetadata(c.fields, "payment_intent_data[metadata]["),
	}
}

func stripeRefund(r *refund) object {
	refund := object{
		"id": "re_" + r.id, "object": "refund", "payment_intent": r.of.charge, "charge": "ch_" + r.of.id,
		"amount": r.amount, "currency": r.of.currency, "status": string(r.outcome), "created": r.created.Unix(),
		"metadata": stripeMetadata(r.fields, "metadata["),
	}
	if r.outcome == Failed {
		refund["failure_reason"] = "expired_or_canceled_card"
	}
	return refund
}

func stripeDispute(c *checkout) object {
	status := map[Outcome]string{Pending: "needs_response", Succeeded: "lost", Failed: "won"}[c.dispute.outcome]
	return object{
		"id": c.dispute.id, "object": "dispute", "payment_intent": c.charge, "charge": "ch_" + c.id,
		"amount": c.amount, "currency": c.currency, "status": status, "reason": "fraudulent",
		"is_charge_refundable": !c.isContested(), "created": c.dispute.created.Unix(),
	}
}

func stripeMetadata(fields map[string]string, prefix string) object {
	metadata := object{}
	for name, value := range fields {
		if key, isMetadata := strings.CutPrefix(name, prefix); isMetadata {
			metadata[strings.TrimSuffix(key, "]")] = value
		}
	}
	return metadata
}

// checkoutsFor gives all checkouts, or only the one whose payment intent the request names.
func (p *stripe) checkoutsFor(r *http.Request) []*checkout {
	if !r.Form.Has("payment_intent") {
		return p.checkouts
	}
	if c := p.byRef[r.Form.Get("payment_intent")]; c != nil {
		return []*checkout{c}
	}
	return nil
}

func (p *stripe) listSessions(r *http.Request) answer {
	var all []object
	for _, c := range p.checkoutsFor(r) {
		all = append(all, stripeSession(c, expands(r)))
	}
	return stripePage(all, r)
}

func (p *stripe) listRefunds(r *http.Request) answer {
	var all []object
	for _, made := range p.refunds {
		if !r.Form.Has("payment_intent") || made.of.charge == r.Form.Get("payment_intent") {
			all = append(all, stripeRefund(made))
		}
	}
	return stripePage(all, r)
}

func (p *stripe) listDisputes(r *http.Request) answer {
	var all []object
	for _, c := range p.checkoutsFor(r) {
		if c.dispute != nil {
			all = append(all, stripeDispute(c))
		}
	}
	return stripePage(all, r)
}

// stripePage lists objects newest first. Its pages are short, so that even a small test has to follow them.
func stripePage(oldestFirst []object, r *http.Request) answer {
	number := func(name string) int64 {
		value, _ := strconv.ParseInt(r.Form.Get(name), 10, 64)
		return value
	}
	data := []object{}
	for _, o := range slices.Backward(oldestFirst) {
		created, _ := o["created"].(int64)
		isTooNew := (r.Form.Has("created[lt]") && created >= number("created[lt]")) ||
			(r.Form.Has("created[lte]") && created > number("created[lte]"))
		if created >= number("created[gte]") && created > number("created[gt]") && !isTooNew {
			data = append(data, o)
		}
	}
	size := max(2, len(data)/4)
	if r.Form.Has("limit") {
		size = min(size, max(1, int(number("limit"))))
	}
	data = data[1+slices.IndexFunc(data, func(o object) bool { return o["id"] == r.Form.Get("starting_after") }):]
	return stripeAnswer(http.StatusOK,
		object{"object": "list", "data": data[:min(size, len(data))], "has_more": len(data) > size})
}
