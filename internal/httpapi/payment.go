package httpapi

import (
	"context"
	"net/http"

	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
	"snapup/internal/platform/ident"
)

// maxNotificationBytes has room for any event that Stripe sends, including the kinds that Snapup ignores.
const maxNotificationBytes = 1 << 20

type notification struct {
	Provider string `path:"provider" enum:"alipay,wechatpay,stripe"`
	RawBody  []byte `contentType:"application/octet-stream"`
}

// acknowledgement is plain text, because Alipay sends a notification again unless the answer is exactly "success".
type acknowledgement struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

type payRequest struct {
	ID   ident.Order `path:"id"`
	Body *struct {
		Method string `json:"method" doc:"One of the payMethods of GET /site. Default: the first that has a page to go to."`
		OpenID string `json:"openid" doc:"For wechat_jsapi: the buyer's openid under your app id."`
	}
}

type byPaymentID struct {
	ID string `path:"paymentId"`
}

func (s *Server) paymentRoutes() {
	handle(s, writeRoute("POST /voucher-order/{id}/pay", LoggedIn, isHarmless,
		"Start to pay for my order").waitingOutside(),
		s.startPayment)
	handle(s, writeRoute("POST /voucher-order/{id}/check-payment", LoggedIn, isHarmless,
		"Ask the provider whether my order has been paid, and read the order").waitingOutside(),
		onMyOrder(s.Payments.Check))

	notify := writeRoute("POST /payment/{provider}", Anyone, isHarmless, "Take a payment provider's notification").
		waitingOutside()
	notify.MaxBodyBytes = maxNotificationBytes
	register(s, notify, s.takeNotification)
	if !s.DemoCheckout {
		return
	}

	const onlyInDev = " (only under `snapup dev`)"
	handle(s, newRoute("GET /payment/demo/{paymentId}", LoggedIn, "Read my demo checkout"+onlyInDev),
		func(ctx context.Context, in *byPaymentID) (payment.Bill, error) {
			return s.Payments.DemoBill(ctx, callOf(ctx).userID, in.ID)
		})
	handle(s, writeRoute("POST /payment/demo/{paymentId}", LoggedIn, isHarmless,
		"Pay my demo checkout with no money"+onlyInDev),
		func(ctx context.Context, in *byPaymentID) (order.Order, error) {
			return s.Payments.PayDemo(ctx, callOf(ctx).userID, in.ID)
		})
}

func (s *Server) startPayment(ctx context.Context, in *payRequest) (payment.Started, error) {
	c := callOf(ctx)
	payer := payment.Payer{Addr: s.countedAddrs(hotRequest{routed: c.request})[0]}
	if in.Body != nil {
		payer.Method, payer.OpenID = payment.Method(in.Body.Method), in.Body.OpenID
	}
	return s.Payments.Start(ctx, c.userID, in.ID, payer)
}

func (s *Server) takeNotification(ctx context.Context, in *notification) (*acknowledgement, error) {
	request := callOf(ctx).request
	err := s.Payments.Notify(ctx, in.Provider, request.Header, in.RawBody)
	if err == nil {
		return &acknowledgement{ContentType: "text/plain", Body: []byte("success")}, nil
	}
	answer := s.refusalOf(request, err)
	if answer.status == http.StatusOK {
		// Most refusals travel with that status, which a provider would take to mean that its notification was accepted.
		answer.status = http.StatusBadRequest
	}
	return nil, answer
}
