package payment

import (
	"slices"
	"strings"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/platform/slicex"
)

// Method is a way to pay.
type Method string

// The methods.
const (
	AlipayMobile  Method = "alipay_mobile"
	AlipayDesktop Method = "alipay_desktop"
	WeChatH5      Method = "wechat_h5"
	WeChatQR      Method = "wechat_qr"
	WeChatJSAPI   Method = "wechat_jsapi"
	Stripe        Method = "stripe"
	DemoMethod    Method = "demo"
)

const maxOpenIDLength = 128

var errNoProvider = fault.New(fault.NotConfigured, "本店未开通在线支付，请到店付款",
	"This shop takes no payments online; pay at its counter")

// Offer is a method that is turned on.
type Offer struct {
	Method    Method `json:"method" enum:"alipay_mobile,alipay_desktop,wechat_h5,wechat_qr,wechat_jsapi,stripe,demo"`
	MinAmount int64  `json:"minAmount" doc:"The lowest price that it takes, in fen."`
}

// Providers are those that are turned on. With none, orders are paid and refunded at the counter only.
type Providers []Provider

// Offers lists the methods of all of them.
func (ps Providers) Offers() []Offer {
	offers := []Offer{}
	for _, provider := range ps {
		offers = append(offers, provider.Offers()...)
	}
	return offers
}

// CheckPrice refuses a price that buyers would be asked to pay online, and that no provider takes.
func (ps Providers) CheckPrice(payValue int64) error {
	if len(ps) == 0 || payValue == 0 {
		return nil
	}
	least := slices.Min(slicex.Map(ps.Offers(), func(o Offer) int64 { return o.MinAmount }))
	if payValue >= least {
		return nil
	}
	return fault.Field("payValue", "支付渠道最低收款 %s，请提高价格，或设为免费",
		"the payment provider takes no less than %s; raise the price, or make it free", yuan(least))
}

// named returns nil if there is no such provider.
func (ps Providers) named(name string) Provider {
	for _, provider := range ps {
		if provider.Name() == name {
			return provider
		}
	}
	return nil
}

// choose finds the provider for a buyer's choice, and returns that choice in its clean form.
// A buyer who names no method gets the first that has a page to send them to, or else the first of all.
func (ps Providers) choose(typed Payer) (Provider, Payer, error) {
	payer := typed
	payer.Method = Method(strings.ToLower(strings.TrimSpace(string(typed.Method))))
	methods := slicex.Map(ps.Offers(), func(o Offer) Method { return o.Method })
	if len(methods) == 0 {
		return nil, payer, errNoProvider
	}
	if payer.Method == "" {
		payer.Method = methods[max(0, slices.IndexFunc(methods, Method.hasPage))]
	}
	var err error
	payer.OpenID, err = input.Text("openid", typed.OpenID, 0, maxOpenIDLength)
	switch {
	case err != nil:
		return nil, payer, err
	case payer.Method == WeChatJSAPI && payer.OpenID == "":
		return nil, payer, input.Missing("openid")
	case payer.Method != WeChatJSAPI && payer.OpenID != "":
		return nil, payer, fault.Field("openid", "只用于 %s", "is only for the method %s", WeChatJSAPI)
	}
	for _, provider := range ps {
		if slices.ContainsFunc(provider.Offers(), func(o Offer) bool { return o.Method == payer.Method }) {
			return provider, payer, nil
		}
	}
	return nil, payer, fault.Field("method", "须为 %v 之一", "must be one of %v", methods)
}

func (m Method) hasPage() bool { return m != WeChatQR && m != WeChatJSAPI }
