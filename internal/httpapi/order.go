package httpapi

import (
	"context"

	"snapup/internal/account"
	"snapup/internal/account/apikey"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
	"snapup/internal/platform/ident"
)

// byOrderID is the input of a route whose path names an order.
type byOrderID struct {
	ID ident.Order `path:"id"`
}

type myOrdersPage struct {
	Current   int           `query:"current" doc:"Page number, from 1."`
	VoucherID ident.Voucher `query:"voucherId" doc:"Only the orders for this voucher."`
}

func (s *Server) orderRoutes() {
	s.buyerOrderRoutes()
	s.staffOrderRoutes()
	s.redeemRoutes()
}

func (s *Server) buyerOrderRoutes() {
	handleHotTyped[byOrderID](s, newRoute("GET /voucher-order/{id}", LoggedIn, "Read one of my orders"),
		func(r hotRequest) (payment.OrderWithMoney, error) {
			return s.Payments.Order(context.Background(), r.userID, ident.Order(r.id))
		})
	handleHotTyped[myOrdersPage](s, newRoute("GET /voucher-order/of/me", LoggedIn, "List my orders, newest first"),
		func(r hotRequest) ([]payment.OrderWithMoney, error) {
			voucherID, page := ident.Voucher(r.query("voucherId")), int(r.query("current"))
			orders, err := s.OrderFinder.OfBuyer(context.Background(), r.userID, voucherID, page)
			if err != nil {
				return nil, err
			}
			return s.Payments.WithMoney(orders...)
		})

	handle(s, writeRoute("POST /voucher-order/voucher/{id}", LoggedIn, actsAgain,
		"Buy an ordinary voucher, and get the order's id"),
		func(ctx context.Context, in *byVoucherID) (string, error) {
			id, err := s.OrderActions.BuyOrdinary(ctx, callOf(ctx).userID, in.ID)
			return id.String(), err
		})
	handle(s, writeRoute("POST /voucher-order/{id}/cancel", LoggedIn, isRefused,
		"Cancel my queued or unpaid order").inBatches(),
		onMyOrder(s.OrderActions.Cancel))
	handle(s, writeRoute("POST /voucher-order/{id}/refund", LoggedIn, isRefused,
		"Ask for my paid order to be refunded").inBatches(),
		onMyOrder(s.Payments.Refund))
}

// onMyOrder makes a handler of something that the caller does with the order in the path.
func onMyOrder[Out any](
	do func(context.Context, ident.User, ident.Order) (Out, error),
) func(context.Context, *byOrderID) (Out, error) {
	return func(ctx context.Context, in *byOrderID) (Out, error) { return do(ctx, callOf(ctx).userID, in.ID) }
}

func (s *Server) staffOrderRoutes() {
	apply := func(event order.Event) staffOrderAction {
		return func(ctx context.Context, by account.Staff, id ident.Order, reason string) (order.Record, error) {
			return s.OrderActions.ApplyAsStaff(ctx, by, id, event, reason)
		}
	}
	s.staffOrderRoute("mark-paid", "Take payment for an order at the counter", apply(order.EventPaid))
	s.staffOrderRoute("cancel", "Cancel a queued or unpaid order", apply(order.EventCancelled))
	s.staffOrderRoute("undo-redeem", "Undo a redemption made by mistake", apply(order.EventRedeemUndone))
	s.staffOrderRoute("refund", "Refund a paid order, or confirm that money paid at the counter was handed back",
		s.Payments.RefundAsStaff)
}

type staffOrderAction func(ctx context.Context, by account.Staff, id ident.Order, reason string) (order.Record, error)

type staffReason struct {
	Reason string `json:"reason" doc:"Kept in the order's timeline; up to 200 characters."`
}

type staffOrderRequest struct {
	ID   ident.Order `path:"id"`
	Body *staffReason
}

func (s *Server) staffOrderRoute(action, summary string, do staffOrderAction) {
	handle(s, writeRoute("POST /admin/orders/{id}/"+action, StaffOnly, isRefused, summary).forKeys(apikey.Orders),
		func(ctx context.Context, in *staffOrderRequest) (order.Record, error) {
			var reason string
			if in.Body != nil {
				reason = in.Body.Reason
			}
			return do(ctx, callOf(ctx).staff, in.ID, reason)
		})
}
