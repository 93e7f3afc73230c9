package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"time"
)

var (
	wechatNumber       = regexp.MustCompile(`^[\w|*-]{6,32}$`)
	wechatRefundNumber = regexp.MustCompile(`^[\w|*@-]{1,64}$`)
	// wechatLives has the ways to pay, and how long what each gives the buyer can be used.
	wechatLives = map[string]time.Duration{"h5": 5 * time.Minute, "native": 2 * time.Hour, "jsapi": 2 * time.Hour}
)

// wechatRequest has the fields of every request's body.
type wechatRequest struct {
	AppID        string `json:"appid"`
	MerchantID   string `json:"mchid"`
	Number       string `json:"out_trade_no"`
	RefundNumber string `json:"out_refund_no"`
	Description  string `json:"description"`
	Attach       string `json:"attach"`
	TimeExpire   string `json:"time_expire"`
	NotifyURL    string `json:"notify_url"`
	Amount       struct {
		Total    int64  `json:"total"`
		Refund   int64  `json:"refund"`
		Currency string `json:"currency"`
	} `json:"amount"`
	Payer struct {
		OpenID string `json:"openid"`
	} `json:"payer"`
	Scene struct {
		ClientIP string `json:"payer_client_ip"`
		H5       struct {
			Type string `json:"type"`
		} `json:"h5_info"`
	} `json:"scene_info"`
}

// isSecureNotifyURL lets plain HTTP pass on loopback, where the drill runs.
func (p *wechatPay) isSecureNotifyURL(text string) bool {
	return p.isNotifyURL(text) && (strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://127.0.0.1"))
}

func (p *wechatPay) create(r *http.Request, body []byte) answer {
	var in wechatRequest
	badJSON := json.Unmarshal(body, &in)
	way := r.PathValue("way")
	life, isWay := wechatLives[way]
	expires, badTime := time.Parse("2006-01-02T15:04:05-07:00", in.TimeExpire)
	_, badIP := netip.ParseAddr(in.Scene.ClientIP)
	if complaint := p.broken(
		rule{badJSON == nil && isWay && in.MerchantID == wechatMerchantID, "an order in JSON, with the mchid"},
		rule{wechatNumber.MatchString(in.Number), "an out_trade_no of 6 to 32 characters"},
		rule{isPlainText(in.Description, 127), "a description of up to 127 bytes, without emoji"},
		rule{len(in.Attach) <= 128, "an attach of up to 128 bytes"},
		rule{badTime == nil && time.Until(expires) <= 7*24*time.Hour, "a time_expire with an offset, within 7 days"},
		rule{p.isSecureNotifyURL(in.NotifyURL), "an HTTPS notify_url that leads to " + p.notifyPath()},
		rule{in.Amount.Total > 0 && in.Amount.Currency == "CNY", "an amount in fen of CNY"},
		rule{way != "h5" || (badIP == nil && in.Scene.H5.Type != ""), "payer_client_ip and h5_info for H5"},
		rule{way != "jsapi" || in.Payer.OpenID != "", "an openid for JSAPI"},
	); complaint != "" {
		return p.invalid(complaint)
	}
	c := p.byRef[in.Number]
	switch {
	case in.AppID != wechatAppID:
		return p.refusal(http.StatusBadRequest, "APPID_MCHID_NOT_MATCH", "appid和mch_id不匹配")
	case c != nil && (c.fields["body"] != string(body) || c.fields["way"] != way || c.stage > visited):
		return p.refusal(http.StatusForbidden, "OUT_TRADE_NO_USED", "商户订单号重复")
	case c == nil:
		c = p.newCheckout(way, in, body)
		c.expires = time.Now().Add(min(max(time.Until(expires), time.Minute), life))
	}
	switch way {
	case "h5":
		return p.answer(http.StatusOK, object{"h5_url": c.url})
	case "native":
		return p.answer(http.StatusOK, object{"code_url": c.url})
	}
	return p.answer(http.StatusOK, object{"prepay_id": c.id})
}

func (p *wechatPay) newCheckout(way string, in wechatRequest, body []byte) *checkout {
	id := fmt.Sprintf("wx%030d", len(p.checkouts)+1)
	c := &checkout{
		paymentID: in.Number, id: id, charge: fmt.Sprintf("42%026d", len(p.checkouts)+1),
		title: in.Description, amount: in.Amount.Total,
		url: map[string]string{
			"h5": p.URL + "/checkmweb?prepay_id=" + id + "&package=1", "native": "weixin://wxpay/bizpayurl?pr=" + id,
		}[way],
		fields: map[string]string{
			"way": way, "body": string(body), "attach": in.Attach, "time_expire": in.TimeExpire,
			"notify_url": in.NotifyURL, "payer_client_ip": in.Scene.ClientIP, "openid": in.Payer.OpenID,
		},
	}
	p.add(c)
	return c
}

// wechatState says NOTPAY of an order whose time has run out, until the merchant closes it.
func wechatState(c *checkout) string {
	if len(c.refunds) > 0 {
		return "REFUND"
	}
	return map[stage]string{
		unvisited: "NOTPAY", visited: "NOTPAY", paying: "USERPAYING", paid: "SUCCESS", declined: "PAYERROR",
		closed: "CLOSED",
	}[c.stage]
}

func wechatTime(t time.Time) string { return t.In(beijing).Format(time.RFC3339) }

func wechatTransaction(c *checkout) object {
	transaction := object{
		"appid": wechatAppID, "mchid": wechatMerchantID, "out_trade_no": c.paymentID, "trade_state": wechatState(c),
	}
	if c.stage == paid {
		transaction["transaction_id"], transaction["success_time"] = c.charge, wechatTime(c.paidAt)
		transaction["attach"] = c.fields["attach"]
		// A coupon of WeChat Pay's has paid one fen, so that a client which reads payer_total is caught.
		transaction["amount"] = object{
			"total": c.amount, "payer_total": c.amount - 1, "currency": "CNY", "payer_currency": "CNY",
		}
	}
	return transaction
}

func (p *wechatPay) noOrder() answer {
	return p.refusal(http.StatusNotFound, "ORDER_NOT_EXIST", "订单不存在")
}

func (p *wechatPay) query(r *http.Request, _ []byte) answer {
	if complaint := p.broken(
		rule{r.URL.Query().Get("mchid") == wechatMerchantID, "the mchid in a query"},
		rule{wechatNumber.MatchString(r.PathValue("number")), "an out_trade_no of 6 to 32 characters"},
	); complaint != "" {
		return p.invalid(complaint)
	}
	c := p.byRef[r.PathValue("number")]
	if c == nil {
		return p.noOrder()
	}
	return p.answer(http.StatusOK, wechatTransaction(c))
}

func (p *wechatPay) close(r *http.Request, body []byte) answer {
	var in wechatRequest
	isValid := json.Unmarshal(body, &in) == nil && in.MerchantID == wechatMerchantID
	if complaint := p.broken(rule{isValid, "the mchid to close an order"}); complaint != "" {
		return p.invalid(complaint)
	}
	c := p.byRef[r.PathValue("number")]
	switch {
	case c == nil:
		return p.noOrder()
	case c.stage == paid:
		return p.refusal(http.StatusBadRequest, "ORDERPAID", "该订单已支付")
	case c.stage == paying:
		return p.refusal(http.StatusBadRequest, "USERPAYING", "用户支付中")
	}
	c.stage = closed
	return p.answer(http.StatusNoContent, nil)
}

func (p *wechatPay) refund(_ *http.Request, body []byte) answer {
	var in wechatRequest
	badJSON := json.Unmarshal(body, &in)
	c, made := p.byRef[in.Number], refundNumbered(p.refunds, in.RefundNumber)
	if complaint := p.broken(
		rule{badJSON == nil && wechatRefundNumber.MatchString(in.RefundNumber), "an out_refund_no"},
		rule{c != nil && c.stage == paid && in.Amount.Total == c.amount, "a payment to refund, with its total"},
		rule{in.Amount.Refund > 0 && in.Amount.Currency == "CNY", "an amount to refund in fen of CNY"},
		rule{in.NotifyURL == "" || p.isSecureNotifyURL(in.NotifyURL), "an HTTPS notify_url for a refund"},
		rule{made == nil || (made.of == c && made.amount == in.Amount.Refund), "the same refund under one number"},
	); complaint != "" {
		return p.invalid(complaint)
	}
	switch {
	case made != nil:
	case c.refundable() == 0:
		return p.refusal(http.StatusBadRequest, "INVALID_REQUEST", "订单已全额退款")
	case in.Amount.Refund > c.refundable():
		return p.refusal(http.StatusBadRequest, "INVALID_REQUEST", "申请退款金额超过订单可退金额")
	default:
		made = &refund{of: c, number: in.RefundNumber, amount: in.Amount.Refund, notifyURL: in.NotifyURL}
		p.addRefund(made)
	}
	return p.answer(http.StatusOK, wechatRefund(made, "status"))
}

func (p *wechatPay) queryRefund(r *http.Request, _ []byte) answer {
	made := refundNumbered(p.refunds, r.PathValue("number"))
	if made == nil {
		return p.refusal(http.StatusNotFound, "RESOURCE_NOT_EXISTS", "退款单不存在")
	}
	return p.answer(http.StatusOK, wechatRefund(made, "status"))
}

func wechatRefundStatus(r *refund) string {
	if r.outcome == Pending && r.isStranded {
		return "ABNORMAL"
	}
	return map[Outcome]string{Pending: "PROCESSING", Succeeded: "SUCCESS", Failed: "CLOSED"}[r.outcome]
}

// wechatRefund takes the name of the status's field, which differs between answers and notifications.
func wechatRefund(r *refund, statusField string) object {
	return object{
		"refund_id": r.id, "out_refund_no": r.number, "transaction_id": r.of.charge, "out_trade_no": r.of.paymentID,
		statusField: wechatRefundStatus(r), "amount": object{"total": r.of.amount, "refund": r.amount},
	}
}
