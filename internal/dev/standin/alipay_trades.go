package standin

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	alipayNumber = regexp.MustCompile(`^\w{1,64}$`)
	alipayAmount = regexp.MustCompile(`^\d{1,9}\.\d\d$`)
	// alipayProducts has the product code that each kind of link needs.
	alipayProducts = map[string]string{
		"alipay.trade.wap.pay": "QUICK_WAP_WAY", "alipay.trade.page.pay": "FAST_INSTANT_TRADE_PAY",
	}
)

// alipayFen gives 0 for a text that is not an amount of yuan.
func alipayFen(text string) int64 {
	if !alipayAmount.MatchString(text) {
		return 0
	}
	return must(strconv.ParseInt(strings.Replace(text, ".", "", 1), 10, 64))
}

// readLink is Alipay's page being loaded. That makes no trade yet.
func (p *alipay) readLink(link string) (*checkout, error) {
	address, err := url.Parse(link)
	if err != nil {
		return nil, err
	}
	form := address.Query()
	fields, refusal := p.readRequest(form)
	if refusal != nil {
		return nil, fmt.Errorf("the link is refused: %s", refusal["sub_msg"])
	}
	product, isKnown := alipayProducts[form.Get("method")]
	signedAt, _ := parseBeijing(form.Get("timestamp"))
	expires, _ := parseBeijing(fields["time_expire"])
	life, amount, subject := expires.Sub(signedAt), alipayFen(fields["total_amount"]), fields["subject"]
	if complaint := p.broken(
		rule{isKnown && fields["product_code"] == product, "the product code of its method"},
		rule{alipayNumber.MatchString(fields["out_trade_no"]), "an out_trade_no of letters, digits and underscores"},
		rule{amount > 0 && amount <= 100_000_000_00, "a total_amount from 0.01 to 100000000"},
		rule{isPlainText(subject, 256) && !strings.ContainsAny(subject, "/=&"), "a subject without / = & or emoji"},
		rule{len(fields["body"]) <= 128, "a body of up to 128 bytes"},
		rule{life >= time.Minute && life <= 15*24*time.Hour, "a time_expire from 1 minute to 15 days away"},
		rule{p.isNotifyURL(form.Get("notify_url")), "a notify_url that leads to " + p.notifyPath()},
		rule{isWebAddress(form.Get("return_url")) && len(form.Get("return_url")) <= 256, "an absolute return_url"},
	); complaint != "" {
		return nil, errors.New(complaint)
	}
	if c := p.byRef[fields["out_trade_no"]]; c != nil {
		return c, nil
	}
	for _, name := range []string{"method", "notify_url", "return_url"} {
		fields[name] = form.Get(name)
	}
	c := &checkout{
		paymentID: fields["out_trade_no"], charge: fmt.Sprintf("2027220014%018d", len(p.checkouts)+1), url: link,
		title: subject, fields: fields, amount: amount, expires: expires,
	}
	p.add(c)
	return c, nil
}

// withTrade finds the trade that a call is about.
func (p *alipay) withTrade(act func(*checkout, map[string]string) object) func(map[string]string) object {
	return func(business map[string]string) object {
		number := business["out_trade_no"]
		if complaint := p.broken(rule{alipayNumber.MatchString(number), "an out_trade_no"}); complaint != "" {
			return alipayRefusal("ACQ.INVALID_PARAMETER", complaint)
		}
		c := p.byRef[number]
		if c == nil || c.stage == unvisited {
			return alipayRefusal("ACQ.TRADE_NOT_EXIST", "交易不存在")
		}
		return act(c, business)
	}
}

func alipayStatus(c *checkout) string {
	switch {
	case c.stage == paid && c.refundedAs(Succeeded) < c.amount:
		return "TRADE_SUCCESS"
	case c.isPayable() || c.stage == paying:
		return "WAIT_BUYER_PAY"
	}
	return "TRADE_CLOSED"
}

func alipayTrade(c *checkout) object {
	return alipaySuccess(object{"out_trade_no": c.paymentID, "trade_no": c.charge})
}

func (*alipay) query(c *checkout, _ map[string]string) object {
	trade := alipayTrade(c)
	trade["trade_status"], trade["total_amount"] = alipayStatus(c), yuan(c.amount)
	if c.stage == paid {
		trade["send_pay_date"] = beijingTime(c.paidAt)
	}
	return trade
}

func (*alipay) close(c *checkout, _ map[string]string) object {
	if !c.isPayable() {
		return alipayRefusal("ACQ.TRADE_STATUS_ERROR", "交易状态不合法")
	}
	c.stage = closed
	return alipayTrade(c)
}

func alipayRefundDenied() object {
	return alipayRefusal("ACQ.TRADE_NOT_ALLOW_REFUND", "当前交易不允许退款")
}

func refundNumbered(refunds []*refund, number string) *refund {
	if i := slices.IndexFunc(refunds, func(r *refund) bool { return r.number == number }); i >= 0 {
		return refunds[i]
	}
	return nil
}

func (p *alipay) refund(c *checkout, business map[string]string) object {
	amount, number := alipayFen(business["refund_amount"]), business["out_request_no"]
	if complaint := p.broken(
		rule{amount > 0, "a refund_amount in yuan"},
		rule{alipayNumber.MatchString(number), "an out_request_no"},
		rule{c.stage == paid, "a payment to refund"},
	); complaint != "" {
		return alipayRefusal("ACQ.INVALID_PARAMETER", complaint)
	}
	made := refundNumbered(c.refunds, number)
	isNew := made == nil
	switch {
	case !isNew && made.amount != amount:
		return alipayRefusal("ACQ.DISCORDANT_REPEAT_REQUEST", "请求信息不一致")
	case isNew && alipayStatus(c) == "TRADE_CLOSED":
		return alipayRefusal("ACQ.TRADE_HAS_CLOSE", "交易已经关闭")
	case isNew && amount > c.refundable():
		return alipayRefusal("ACQ.REASON_TRADE_REFUND_FEE_ERR", "退款金额无效")
	case isNew:
		made = &refund{of: c, number: number, amount: amount}
		p.addRefund(made)
	}
	if made.outcome == Failed {
		return alipayRefundDenied()
	}
	result := alipayTrade(c)
	result["fund_change"], result["refund_fee"] = "N", yuan(c.refundedAs(Succeeded))
	if isNew && made.outcome == Succeeded {
		result["fund_change"] = "Y"
	}
	return result
}

func (*alipay) queryRefund(c *checkout, business map[string]string) object {
	made := refundNumbered(c.refunds, business["out_request_no"])
	if made == nil || made.outcome != Succeeded {
		return alipaySuccess(object{})
	}
	result := alipayTrade(c)
	result["out_request_no"], result["refund_status"] = made.number, "REFUND_SUCCESS"
	result["refund_amount"], result["total_amount"] = yuan(made.amount), yuan(c.amount)
	return result
}
