package httpapi

import (
	"context"
	"encoding/json"
	"time"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/apitime"
)

// watchedSale lets a page count down on the server's clock.
type watchedSale struct {
	VoucherID int64 `json:"voucherId"`
	sale.Live
	Now apitime.Time `json:"now"`
}

func (s *Server) saleRoutes() {
	watch := func(ctx context.Context, id int64) (watchedSale, error) {
		live, err := s.Sales.LiveOne(ctx, id)
		return watchedSale{id, live, apitime.Of(time.Now().Truncate(time.Millisecond))}, err
	}
	handleHot[byID, watchedSale](s, newRoute("GET /voucher/seckill/{id}", Anyone, "Watch a flash sale; without a token, it is answered from memory"),
		func(r hotRequest, out []byte) ([]byte, error) {
			watched, err := watch(context.Background(), r.id)
			if err != nil {
				return out, err
			}
			data, err := json.Marshal(watched)
			return append(out, data...), err
		})

	handle(s, newRoute("PUT /voucher/seckill/{id}", StaffOnly, "Pause, restock or move a flash sale"),
		func(ctx context.Context, in *struct {
			ID   int64 `path:"id"`
			Body sale.Change
		},
		) (watchedSale, error) {
			if err := s.Sales.Edit(ctx, callOf(ctx).staff, in.ID, in.Body); err != nil {
				return watchedSale{}, err
			}
			return watch(ctx, in.ID)
		})

	handle(s, newRoute("GET /voucher/seckill/{id}/stock", StaffOnly, "Count where a sale's units are"), ofManagedSale(s, s.Sales.Breakdown))
	handle(s, newRoute("GET /voucher/seckill/{id}/audit", StaffOnly, "Check a sale across Redis, the stream and MySQL"), ofManagedSale(s, s.Sales.Audit))

	handle(s, newRoute("GET /voucher/seckill/{id}/waiting", LoggedIn, "See my place on a sale's waiting list"), ofCaller(s.Sales.PlaceOf))
	handle(s, newRoute("POST /voucher/seckill/{id}/waiting", LoggedIn, "Join a sold-out sale's waiting list"), ofCaller(s.Sales.Join))
	handle(s, newRoute("DELETE /voucher/seckill/{id}/waiting", LoggedIn, "Leave a sale's waiting list"), ofCaller(s.Sales.Leave))
}

// ofManagedSale makes a handler of a report on the sale in the path, if that is the caller's.
func ofManagedSale[Out any](s *Server, report func(context.Context, sale.Sale) (Out, error)) func(context.Context, *byID) (Out, error) {
	return func(ctx context.Context, in *byID) (out Out, err error) {
		managed, err := s.Sales.Managed(ctx, callOf(ctx).staff, in.ID)
		if err != nil {
			return out, err
		}
		return report(ctx, managed)
	}
}

// ofCaller makes a handler of something that the caller does with the id in the path.
func ofCaller[Out any](do func(ctx context.Context, id, userID int64) (Out, error)) func(context.Context, *byID) (Out, error) {
	return func(ctx context.Context, in *byID) (Out, error) { return do(ctx, in.ID, int64(callOf(ctx).userID)) }
}
