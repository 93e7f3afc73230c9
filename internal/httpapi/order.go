package httpapi

import (
	"context"
	"net/http"
	"strconv"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
	"snapup/internal/platform/fault"
)

// maxCallbackBytes has room for any Stripe event, wanted or not.
const maxCallbackBytes = 1 << 20

func (s *Server) orderRoutes() {
	handle(s, newRoute("POST /voucher-order/voucher/{id}", LoggedIn, "Buy an ordinary voucher, and get the order's id"),
		func(ctx context.Context, in *byID) (string, error) {
			id, err := s.Orders.BuyOrdinary(ctx, int64(callOf(ctx).userID), in.ID)
			return strconv.FormatInt(id, 10), err
		})
	handle(s, newRoute("POST /voucher-order/{id}/cancel", LoggedIn, "Cancel my queued or unpaid order"), onMyOrder(s.Orders.Cancel))
	handle(s, newRoute("POST /voucher-order/{id}/pay", LoggedIn, "Start to pay for my order").waitingOutside(), onMyOrder(s.Payments.Start))
	handle(s, newRoute("POST /voucher-order/{id}/refund", LoggedIn, "Ask for my paid order to be refunded"), onMyOrder(s.Payments.Refund))

	act := func(event order.Event) staffAction {
		return func(ctx context.Context, by account.Staff, id int64, reason string) (order.Record, error) {
			return s.Orders.Act(ctx, by, id, event, reason)
		}
	}
	s.staffRoute("mark-paid", "Take payment for an order at the counter", act(order.EventPaid))
	s.staffRoute("cancel", "Cancel a queued or unpaid order", act(order.EventCancelled))
	s.staffRoute("undo-redeem", "Undo a redemption made by mistake", act(order.EventRedeemUndone))
	s.staffRoute("refund", "Refund a paid order, or confirm that money paid at the counter was handed back", s.Payments.RefundAsStaff)

	handle(s, newRoute("POST /admin/redeem", StaffOnly, "Redeem an order by its code"),
		func(ctx context.Context, in *struct {
			Body struct {
				Code string `json:"code" doc:"Case, spaces and dashes do not matter."`
			}
		},
		) (order.Record, error) {
			return s.Orders.Redeem(ctx, callOf(ctx).staff, in.Body.Code)
		})
}

func onMyOrder[Out any](do func(ctx context.Context, userID, id int64) (Out, error)) func(context.Context, *byID) (Out, error) {
	return func(ctx context.Context, in *byID) (Out, error) { return do(ctx, int64(callOf(ctx).userID), in.ID) }
}

type staffAction func(ctx context.Context, by account.Staff, id int64, reason string) (order.Record, error)

type staffReason struct {
	Reason string `json:"reason" doc:"Kept in the order's timeline; up to 200 characters."`
}

func (s *Server) staffRoute(action, summary string, do staffAction) {
	handle(s, newRoute("POST /admin/orders/{id}/"+action, StaffOnly, summary),
		func(ctx context.Context, in *struct {
			ID   int64 `path:"id"`
			Body *staffReason
		},
		) (order.Record, error) {
			if in.Body == nil {
				in.Body = &staffReason{}
			}
			return do(ctx, callOf(ctx).staff, in.ID, in.Body.Reason)
		})
}

func (s *Server) paymentRoutes() {
	callback := newRoute("POST /payment/stripe", Anyone, "Stripe's webhook")
	callback.MaxBodyBytes = maxCallbackBytes
	handleRaw(s, callback, func(ctx context.Context, in *struct {
		Signature string `header:"Stripe-Signature"`
		RawBody   []byte `contentType:"application/octet-stream"`
	},
	) (*reply[none], error) {
		err := s.Payments.StripeCallback(ctx, in.RawBody, in.Signature)
		if code := fault.CodeOf(err); code == fault.Invalid || code == fault.NotConfigured {
			answer := s.refusalOf(callOf(ctx).request, err)
			answer.status = http.StatusBadRequest // Stripe takes 200 for delivered
			return nil, answer
		}
		return &reply[none]{succeed(none{})}, err
	})
	if !s.DemoCheckout {
		return
	}
	type byPayment struct {
		ID string `path:"paymentId"`
	}
	handle(s, newRoute("GET /payment/demo/{paymentId}", LoggedIn, "Read my demo checkout (only under `snapup dev`)"),
		func(ctx context.Context, in *byPayment) (payment.Bill, error) {
			return s.Payments.DemoBill(ctx, int64(callOf(ctx).userID), in.ID)
		})
	handle(s, newRoute("POST /payment/demo/{paymentId}", LoggedIn, "Pay my demo checkout with no money (only under `snapup dev`)"),
		func(ctx context.Context, in *byPayment) (order.Order, error) {
			return s.Payments.PayDemo(ctx, int64(callOf(ctx).userID), in.ID)
		})
}
