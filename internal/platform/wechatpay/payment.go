package wechatpay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"snapup/internal/platform/paykit"
)

const (
	// CodeLife is how long a QR code or the bridge's parameters can be used, whatever the order's ExpiresAt.
	CodeLife = 2 * time.Hour
	// MinLife is the least time to pay. WeChat Pay moves an earlier ExpiresAt to then.
	MinLife = time.Minute
	// MaxLife is the longest.
	MaxLife = 7 * 24 * time.Hour

	maxDescriptionBytes = 127
	currency            = "CNY"
	transactionsPath    = "/v3/pay/transactions/"
)

// ErrNoPayment means that WeChat Pay has no payment with that number.
var ErrNoPayment = errors.New("WeChat Pay has no such payment")

// Order is what a buyer is asked to pay. It may be opened again only in the same way and with the same values.
type Order struct {
	// Number is the merchant's own: 6 to 32 letters, digits and underscores.
	Number string
	Title  string
	// Note comes back in queries, notifications and the bill. It has up to 128 bytes.
	Note      string
	Fen       int64
	ExpiresAt time.Time
	// NotifyURL must be HTTPS and have no query.
	NotifyURL string
}

type object = map[string]any

// create opens an order in one of the ways to pay, and gives the named field of the answer.
func (c *Client) create(ctx context.Context, way string, o Order, request object, field string) (string, error) {
	request["appid"], request["mchid"] = c.appID, c.merchantID
	request["out_trade_no"], request["description"] = o.Number, paykit.Title(o.Title, maxDescriptionBytes)
	request["amount"] = object{"total": o.Fen, "currency": currency}
	request["time_expire"], request["notify_url"] = o.ExpiresAt.In(paykit.Beijing).Format(time.RFC3339), o.NotifyURL
	if o.Note != "" {
		request["attach"] = o.Note
	}
	var answer object
	if err := c.call(ctx, http.MethodPost, transactionsPath+way, request, &answer); err != nil {
		return "", err
	}
	value, _ := answer[field].(string)
	if value == "" {
		return "", fmt.Errorf("WeChat Pay's answer has no %s", field)
	}
	return value, nil
}

// OpenNative gives the text of a QR code, which the buyer scans with WeChat.
func (c *Client) OpenNative(ctx context.Context, o Order) (string, error) {
	return c.create(ctx, "native", o, object{}, "code_url")
}

// OpenH5 gives a link that opens WeChat from a phone's browser, and then leads to returnURL. WeChat Pay refuses a buyer
// who opens it from another address than buyer, from a page outside the merchant's H5 domain, or after 5 minutes.
func (c *Client) OpenH5(ctx context.Context, o Order, buyer netip.Addr, returnURL string) (string, error) {
	if !buyer.IsValid() {
		return "", errors.New("an H5 payment needs the buyer's IP address")
	}
	scene := object{"payer_client_ip": buyer.Unmap().WithZone("").String(), "h5_info": object{"type": "Wap"}}
	link, err := c.create(ctx, "h5", o, object{"scene_info": scene}, "h5_url")
	if err != nil {
		return "", err
	}
	// The link must not be changed, except by adding this to its end.
	return link + "&redirect_url=" + url.QueryEscape(returnURL), nil
}

// BridgeParameters start a payment inside WeChat: a page passes them to WeixinJSBridge's getBrandWCPayRequest, and a
// mini program to wx.requestPayment.
type BridgeParameters struct {
	AppID     string `json:"appId"`
	Timestamp string `json:"timeStamp"`
	Nonce     string `json:"nonceStr"`
	Package   string `json:"package"`
	SignType  string `json:"signType"`
	Signature string `json:"paySign"`
}

// OpenJSAPI opens an order for the WeChat user who has this openid under the client's AppID.
func (c *Client) OpenJSAPI(ctx context.Context, o Order, openID string) (BridgeParameters, error) {
	prepayID, err := c.create(ctx, "jsapi", o, object{"payer": object{"openid": openID}}, "prepay_id")
	if err != nil {
		return BridgeParameters{}, err
	}
	p := BridgeParameters{
		AppID: c.appID, Timestamp: timestamp(), Nonce: rand.Text(), Package: "prepay_id=" + prepayID, SignType: "RSA",
	}
	p.Signature, err = paykit.Sign(c.privateKey, lines(p.AppID, p.Timestamp, p.Nonce, p.Package))
	return p, err
}

// State is how a payment stands.
type State string

// The states that a web payment can be in. An order whose time has run out stays NotPaid until it is closed.
const (
	NotPaid State = "NOTPAY"
	Paying  State = "USERPAYING"
	Paid    State = "SUCCESS"
	// Refunding means that it was paid, and that a refund of some or all of it has been asked for, however that ended.
	Refunding State = "REFUND"
	Closed    State = "CLOSED"
	Revoked   State = "REVOKED"
	PayError  State = "PAYERROR"
)

// Payment is what WeChat Pay says of an order. ID, PaidAt and Amount are sure to be set only once it is paid.
type Payment struct {
	MerchantID string `json:"mchid"`
	// Number is the merchant's own, and ID is WeChat Pay's.
	Number string    `json:"out_trade_no"`
	ID     string    `json:"transaction_id"`
	State  State     `json:"trade_state"`
	Note   string    `json:"attach"`
	PaidAt time.Time `json:"success_time"`
	Amount struct {
		// Fen is the order's amount, including any part that a coupon has paid.
		Fen      int64  `json:"total"`
		Currency string `json:"currency"`
	} `json:"amount"`
}

func paymentPath(number string) string {
	return transactionsPath + "out-trade-no/" + url.PathEscape(number)
}

// orNoPayment turns a refusal for an unknown order into ErrNoPayment. The docs spell its code in two ways.
func orNoPayment(err error) error {
	if hasCode(err, "ORDER_NOT_EXIST", "ORDERNOTEXIST") {
		return ErrNoPayment
	}
	return err
}

// Query asks how a payment stands. It fails with ErrNoPayment if there is none.
func (c *Client) Query(ctx context.Context, number string) (Payment, error) {
	var payment Payment
	if err := c.call(ctx, http.MethodGet, paymentPath(number)+"?mchid="+c.merchantID, nil, &payment); err != nil {
		return Payment{}, orNoPayment(err)
	}
	if payment.Number != number {
		return Payment{}, fmt.Errorf("WeChat Pay's answer is about %q, not %q", payment.Number, number)
	}
	return payment, nil
}

// Close makes an order unpayable. It fails with ErrNoPayment if there is none, and with a final Refusal if it is paid.
func (c *Client) Close(ctx context.Context, number string) error {
	err := c.call(ctx, http.MethodPost, paymentPath(number)+"/close", object{"mchid": c.merchantID}, nil)
	if hasCode(err, "ORDER_CLOSED") {
		return nil
	}
	return orNoPayment(err)
}
