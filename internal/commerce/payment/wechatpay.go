package payment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"snapup/internal/platform/input"
	"snapup/internal/platform/wechatpay"
)

const (
	weChatPayName = "wechatpay"
	// h5Reuse covers a double tap. It is short because a link works only from the address that asked for it, and a
	// buyer who tries again later has often changed networks.
	h5Reuse = 30 * time.Second
)

// weChatMethods are the ways to pay by their names in --wechatpay-methods, the most usual first.
var weChatMethods = []struct {
	name   string
	method Method
}{{"h5", WeChatH5}, {"native", WeChatQR}, {"jsapi", WeChatJSAPI}}

// WeChatPaySettings are the flags of paying through WeChat Pay.
type WeChatPaySettings struct {
	wechatpay.Settings `embed:""`

	WechatpayMethods []string `help:"Ways to pay, each of which must be turned on for the merchant." default:"h5,native,jsapi"`
}

// weChatCheckout pays through WeChat Pay.
type weChatCheckout struct {
	client    *wechatpay.Client
	bills     *dailyBills
	offers    []Offer
	notifyURL string
}

// provider returns nil if WeChat Pay is not set up.
func (s WeChatPaySettings) provider(publicURL string) (Provider, error) {
	if !s.IsSet() {
		return nil, nil
	}
	client, badSettings := wechatpay.New(s.Settings)
	offers, badMethods := weChatOffers(input.Words(s.WechatpayMethods...))
	if err := cmp.Or(badSettings, badMethods, checkWeChatPublicURL(publicURL)); err != nil {
		return nil, err
	}
	return &weChatCheckout{
		client: client, bills: newDailyBills(client.Bill, wechatpay.BillHistory), offers: offers,
		notifyURL: publicURL + "/payment/" + weChatPayName,
	}, nil
}

func weChatOffers(names []string) (offers []Offer, err error) {
	for _, known := range weChatMethods {
		if slices.Contains(names, known.name) {
			offers = append(offers, Offer{Method: known.method, MinAmount: 1})
		}
	}
	if len(offers) == 0 || len(offers) < len(names) {
		return nil, fmt.Errorf("--wechatpay-methods must be some of h5, native and jsapi, not %q", strings.Join(names, ","))
	}
	return offers, nil
}

// checkWeChatPublicURL lets plain HTTP pass on loopback, where only a stand-in can reach it.
func checkWeChatPublicURL(publicURL string) error {
	address, err := input.Endpoint("--public-url", publicURL)
	if err != nil {
		return err
	}
	if host, _ := netip.ParseAddr(address.Hostname()); address.Scheme != "https" && !host.IsLoopback() {
		return errors.New("--public-url must start with https://, because WeChat Pay notifies no other address")
	}
	return nil
}

func (*weChatCheckout) Name() string { return weChatPayName }

func (w *weChatCheckout) Offers() []Offer { return w.offers }

func (w *weChatCheckout) CheckCredentials(ctx context.Context) error { return w.client.Check(ctx) }

func (w *weChatCheckout) Open(ctx context.Context, c Checkout) (opened Opened, err error) {
	expiry := allowedExpiry(c.ExpiresAt, wechatpay.MinLife, wechatpay.MaxLife)
	order := wechatpay.Order{
		Number: c.PaymentID, Title: c.Title, Note: noteOf(c.Reservation), Fen: c.Amount, ExpiresAt: expiry,
		NotifyURL: w.notifyURL,
	}
	opened = Opened{Session: c.PaymentID, ExpiresAt: expiry}
	switch c.Method {
	case WeChatH5:
		opened.ReuseUntil = time.Now().Add(h5Reuse)
		opened.Target, err = w.client.OpenH5(ctx, order, c.Addr, c.ReturnURL)
	case WeChatJSAPI:
		// These are never given again, because the next request may be for another openid.
		opened.Target, err = w.openInWeChat(ctx, order, c.OpenID)
	default:
		opened.ReuseUntil = earlierOf(expiry, time.Now().Add(wechatpay.CodeLife)).Add(-wechatpay.MinLife)
		opened.Target, err = w.client.OpenNative(ctx, order)
	}
	if refused, isRefused := finalRefusal[*wechatpay.Refusal](err); isRefused {
		return Opened{}, fmt.Errorf("%w: %w", declined{Cause: refused.Code}, err)
	}
	return opened, err
}

func (w *weChatCheckout) openInWeChat(ctx context.Context, order wechatpay.Order, openID string) (string, error) {
	parameters, err := w.client.OpenJSAPI(ctx, order, openID)
	if err != nil {
		return "", err
	}
	target, err := json.Marshal(parameters)
	return string(target), err
}

func (w *weChatCheckout) LookUp(ctx context.Context, p Payment) (Receipt, error) {
	askedAt := time.Now()
	payment, err := w.client.Query(ctx, p.ID)
	if errors.Is(err, wechatpay.ErrNoPayment) {
		return receiptOfUnknown(p, askedAt), nil
	}
	if err != nil {
		return Receipt{}, err
	}
	return weChatReceipt(payment), nil
}

// weChatReceipt leaves an order pending after a failed attempt to pay, because the buyer can try again.
func weChatReceipt(payment wechatpay.Payment) Receipt {
	receipt := Receipt{PaymentID: payment.Number, Session: payment.Number}
	switch payment.State {
	case wechatpay.Paid, wechatpay.Refunding:
		receipt.Progress, receipt.Charge, receipt.PaidAt = succeeded, payment.ID, payment.PaidAt
		receipt.Amount, receipt.Currency = payment.Amount.Fen, cmp.Or(strings.ToLower(payment.Amount.Currency), currency)
	case wechatpay.Closed, wechatpay.Revoked:
		receipt.Progress = failed
	case wechatpay.Paying:
		receipt.IsUnderWay = true
	}
	return receipt
}

func (w *weChatCheckout) Close(ctx context.Context, p Payment) (Receipt, error) {
	err := w.client.Close(ctx, p.ID)
	if _, isRefused := finalRefusal[*wechatpay.Refusal](err); isRefused || errors.Is(err, wechatpay.ErrNoPayment) {
		return w.LookUp(ctx, p)
	}
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{PaymentID: p.ID, Session: p.ID, Progress: failed}, nil
}

func (w *weChatCheckout) ReadNotification(ctx context.Context, header http.Header, body []byte) (Notification, error) {
	n, err := w.client.ReadNotification(ctx, header, body)
	switch {
	case errors.Is(err, wechatpay.ErrSignature), errors.Is(err, wechatpay.ErrDecryption),
		errors.Is(err, wechatpay.ErrNotForUs):
		return Notification{}, forgedNotification(err)
	case err != nil:
		return Notification{}, fmt.Errorf("%w: %w", errProviderDown, err)
	case n.Refund != nil:
		return Notification{PaymentID: n.Refund.PaymentNumber, Reference: n.Refund.Number}, nil
	case n.Payment != nil:
		return Notification{Receipt: weChatReceipt(*n.Payment)}, nil
	}
	return Notification{}, nil
}
