package standin

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// stripeMinimumFen is about the half a US dollar that Stripe asks of an account that settles in dollars.
	stripeMinimumFen = 400
	// stripeKeyLife is how long Stripe remembers an idempotency key.
	stripeKeyLife = 24 * time.Hour
)

type stripe struct {
	*Server
	secretKey, webhookSecret string
	// saved holds the first answer to each idempotency key.
	saved map[string]savedAnswer
}

type savedAnswer struct {
	answer
	request string
	// agedThen is what ledger.aged was when it was saved.
	agedThen time.Duration
}

func newStripe(s *Server) protocol {
	return &stripe{
		Server: s, secretKey: "sk_test_" + rand.Text(), webhookSecret: "whsec_" + rand.Text(),
		saved: map[string]savedAnswer{},
	}
}

func (*stripe) traits() Traits {
	return Traits{
		MinimumFen: stripeMinimumFen, HasDisputes: true, RefundsFailAfterSuccess: true,
		NotifiesDashboardRefunds: true, ClosesUnvisited: true,
	}
}

func (p *stripe) flags() map[string]string {
	return map[string]string{
		"stripe-secret-key": p.secretKey, "stripe-webhook-secret": p.webhookSecret, "stripe-url": p.URL,
	}
}

func (p *stripe) route(mux *http.ServeMux) {
	handle := func(pattern string, call Call, act func(*http.Request) answer) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			call := call
			if call == ListCall && r.URL.Query().Has("payment_intent") {
				call = RefundQueryCall
			}
			p.serve(w, r, call, func(r *http.Request) answer { return p.once(r, act) })
		})
	}
	handle("POST /v1/checkout/sessions", OpenCall, p.createSession)
	handle("GET /v1/checkout/sessions/{id}", QueryCall, p.readSession)
	handle("POST /v1/checkout/sessions/{id}/expire", CloseCall, p.expireSession)
	handle("GET /v1/checkout/sessions", ListCall, p.listSessions)
	handle("GET /v1/payment_intents/{id}", QueryCall, p.readIntent)
	handle("POST /v1/refunds", RefundCall, p.createRefund)
	handle("GET /v1/refunds", ListCall, p.listRefunds)
	handle("GET /v1/disputes", ListCall, p.listDisputes)
	handle("GET /v1/balance", QueryCall, func(*http.Request) answer {
		return stripeAnswer(http.StatusOK, object{"object": "balance", "livemode": false})
	})
}

// once checks the secret key. It acts on a write only the first time that it sees its idempotency key.
func (p *stripe) once(r *http.Request, act func(*http.Request) answer) answer {
	if r.Header.Get("Authorization") != "Bearer "+p.secretKey {
		return stripeRefusal(http.StatusUnauthorized, "", "Invalid API Key provided")
	}
	key := r.Header.Get("Idempotency-Key")
	if complaint := p.broken(
		rule{r.ParseForm() == nil, "a form"},
		rule{r.Method == http.MethodGet || (key != "" && len(key) <= 255), "an idempotency key of up to 255 characters"},
	); complaint != "" {
		return stripeRefusal(http.StatusBadRequest, "", complaint)
	}
	if r.Method == http.MethodGet {
		return act(r)
	}
	request := r.URL.Path + "?" + r.Form.Encode()
	if first, isKnown := p.saved[key]; isKnown && p.aged-first.agedThen < stripeKeyLife {
		if complaint := p.broken(rule{first.request == request, "the same request under one key"}); complaint != "" {
			return stripeAnswer(http.StatusBadRequest,
				object{"error": object{"type": "idempotency_error", "message": complaint}})
		}
		return first.answer
	}
	reply := act(r)
	p.saved[key] = savedAnswer{reply, request, p.aged}
	return reply
}

func (p *stripe) failure(r *http.Request, call Call, fault Fault) answer {
	reply := stripeAnswer(http.StatusInternalServerError,
		object{"error": object{"type": "api_error", "message": "An unknown error occurred"}})
	switch {
	case fault == LackFunds:
		reply = stripeRefusal(http.StatusBadRequest, "balance_insufficient", "The balance is too low")
	case fault == Refuse && call == RefundCall:
		reply = stripeRefusal(http.StatusBadRequest, "charge_not_refundable", "The charge cannot be refunded")
	case fault == Refuse:
		reply = stripeRefusal(http.StatusBadRequest, "account_invalid", "The account cannot do this")
	}
	if key := r.Header.Get("Idempotency-Key"); key != "" && r.ParseForm() == nil {
		if _, isKnown := p.saved[key]; !isKnown || fault == FailAfter {
			p.saved[key] = savedAnswer{reply, r.URL.Path + "?" + r.Form.Encode(), p.aged}
		}
	}
	return reply
}

func stripeAnswer(status int, body object) answer {
	header := jsonHeader()
	header.Set("Stripe-Should-Retry", "false")
	return answer{status, header, encode(body)}
}

func stripeRefusal(status int, code, message string) answer {
	return stripeAnswer(status, object{"error": object{"type": "invalid_request_error", "code": code, "message": message}})
}

func stripeMissing() answer {
	return stripeRefusal(http.StatusNotFound, "resource_missing", "No such object")
}

func (p *stripe) createSession(r *http.Request) answer {
	const price = "line_items[0][price_data]"
	expiresAt, _ := strconv.ParseInt(r.Form.Get("expires_at"), 10, 64)
	amount, _ := strconv.ParseInt(r.Form.Get(price+"[unit_amount]"), 10, 64)
	expires := time.Unix(expiresAt, 0)
	life := time.Until(expires)
	if complaint := p.broken(
		rule{life >= 30*time.Minute && life <= 24*time.Hour, "expires_at from 30 minutes to 24 hours away"},
		rule{r.Form.Get("mode") == "payment" && r.Form.Get("line_items[0][quantity]") == "1" && amount > 0,
			"one priced item"},
		rule{r.Form.Get(price+"[product_data][name]") != "", "the product's name"},
		rule{isWebAddress(r.Form.Get("success_url")), "an absolute success_url"},
		rule{!strings.Contains(r.Form.Encode(), "=wechat_pay") ||
			r.Form.Get("payment_method_options[wechat_pay][client]") == "web", "WeChat Pay's client"},
	); complaint != "" {
		return stripeRefusal(http.StatusBadRequest, "parameter_invalid", complaint)
	}
	if amount < stripeMinimumFen {
		return stripeRefusal(http.StatusBadRequest, "amount_too_small",
			"The Checkout Session's total amount must convert to at least 50 cents.")
	}
	id := fmt.Sprintf("cs_test_%08d", len(p.checkouts)+1)
	c := &checkout{
		paymentID: r.Form.Get("client_reference_id"), id: id, charge: "pi_" + id, url: p.URL + "/pay/" + id,
		title: r.Form.Get(price + "[product_data][name]"), currency: r.Form.Get(price + "[currency]"),
		fields: firstValues(r.Form), amount: amount, expires: expires,
	}
	p.add(c)
	return stripeAnswer(http.StatusOK, stripeSession(c, false))
}

// expands reports whether the request asks for a session's payment intent in full.
func expands(r *http.Request) bool {
	for name := range r.Form {
		if strings.HasPrefix(name, "expand[") && strings.Contains(r.Form.Get(name), "payment_intent") {
			return true
		}
	}
	return false
}

func (p *stripe) readSession(r *http.Request) answer {
	c := p.byRef[r.PathValue("id")]
	if c == nil {
		return stripeMissing()
	}
	return stripeAnswer(http.StatusOK, stripeSession(c, expands(r)))
}

func (p *stripe) readIntent(r *http.Request) answer {
	c := p.byRef[r.PathValue("id")]
	if c == nil {
		return stripeMissing()
	}
	return stripeAnswer(http.StatusOK, stripeIntent(c))
}

func (p *stripe) expireSession(r *http.Request) answer {
	c := p.byRef[r.PathValue("id")]
	if c == nil {
		return stripeMissing()
	}
	if !c.isPayable() {
		return stripeRefusal(http.StatusBadRequest, "", `Only Checkout Sessions with a status in ["open"] can be expired.`)
	}
	c.stage = closed
	p.notify(event{kind: checkoutClosed, checkout: c})
	return stripeAnswer(http.StatusOK, stripeSession(c, expands(r)))
}

func (p *stripe) createRefund(r *http.Request) answer {
	c := p.byRef[r.Form.Get("payment_intent")]
	if complaint := p.broken(rule{c != nil && c.stage == paid, "a payment to refund"}); complaint != "" {
		return stripeRefusal(http.StatusBadRequest, "resource_missing", complaint)
	}
	asked, _ := strconv.ParseInt(r.Form.Get("amount"), 10, 64)
	switch {
	case c.isContested():
		return stripeRefusal(http.StatusBadRequest, "charge_disputed", "The charge has been charged back")
	case c.refundable() == 0:
		return stripeRefusal(http.StatusBadRequest, "charge_already_refunded", "The charge has already been refunded")
	case asked > c.refundable():
		return stripeRefusal(http.StatusBadRequest, "amount_too_large", "The amount is more than is left")
	}
	made := &refund{
		of: c, number: r.Header.Get("Idempotency-Key"), fields: firstValues(r.Form), amount: cmp.Or(asked, c.refundable()),
	}
	p.addRefund(made)
	return stripeAnswer(http.StatusOK, stripeRefund(made))
}
