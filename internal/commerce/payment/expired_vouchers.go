package payment

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/voucher"
)

const (
	expiredVouchersEvery = 5 * time.Second
	// expiredOrdersAtOnce fill one of the Changer's transactions at most.
	expiredOrdersAtOnce = 200
)

var expiredVoucherStep = order.Step{Event: order.EventRefundStarted, By: order.System, Reason: "validity_over"}

// refundExpiredVouchers starts the refund of each paid order whose voucher has run out unused.
func (s *Service) refundExpiredVouchers(ctx context.Context) error {
	for {
		expired, err := voucher.ExpiredForRefund(ctx, s.db, time.Now())
		if err != nil || len(expired) == 0 {
			return err
		}
		unused, err := order.UnusedOf(ctx, s.db, expired, expiredOrdersAtOnce)
		if err != nil {
			return err
		}
		var refunding errgroup.Group
		for _, id := range unused {
			refunding.Go(func() error {
				return s.orders.Changer.Do(ctx, order.Change{OrderID: id, MayEnd: true, Work: refundIfExpired})
			})
		}
		if err := refunding.Wait(); err != nil || len(unused) < expiredOrdersAtOnce {
			return err
		}
	}
}

// refundIfExpired looks again under the order's lock, because the merchant may just have extended the validity.
func refundIfExpired(ctx context.Context, o *order.Locked) error {
	bought, err := o.Voucher(ctx)
	if err != nil || o.State != inventory.Paid || !bought.IsExpiredForRefund(time.Now()) {
		return err
	}
	return startRefund(ctx, o, expiredVoucherStep, false)
}
