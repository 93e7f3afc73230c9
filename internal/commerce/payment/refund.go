package payment

import (
	"context"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
)

// failedReturnPause is the wait before money that pays for no order is offered back again.
const failedReturnPause = 24 * time.Hour

// Refund starts to give a buyer their money back. The code stops working at once, and the unit returns with the money.
func (s *Service) Refund(ctx context.Context, userID, orderID int64) (order.Order, error) {
	return s.orders.AsBuyer(ctx, userID, orderID, func(o *order.Locked) error {
		return refund(ctx, o, order.Step{By: order.Buyer(userID)}, false)
	})
}

// RefundAsStaff is Refund for the shop. For an order paid at the counter it says that the money has been handed back.
func (s *Service) RefundAsStaff(ctx context.Context, by account.Staff, orderID int64, reason string) (order.Record, error) {
	step, err := order.StaffStep(by, order.EventRefundStarted, reason)
	if err != nil {
		return order.Record{}, err
	}
	if err := s.orders.ForStaff(ctx, by, orderID); err != nil {
		return order.Record{}, err
	}
	if err := s.orders.End(ctx, orderID, func(o *order.Locked) error { return refund(ctx, o, step, true) }); err != nil {
		return order.Record{}, err
	}
	return s.orders.Find(ctx, orderID)
}

// refund only records the intent where a provider has the money: Run carries it out.
func refund(ctx context.Context, o *order.Locked, step order.Step, atCounter bool) error {
	var online []Payment
	err := o.Tx.SelectContext(ctx, &online, selectPayments+`WHERE order_id = ? AND state IN (?, ?) AND NOT unwanted`, o.OrderID, paid, refunding)
	if err != nil {
		return err
	}
	if awaitedCash := atCounter && len(online) == 0 && o.State == order.Refunding; !awaitedCash {
		step.Event = order.EventRefundStarted
		if err := o.Apply(ctx, step); err != nil {
			return err
		}
	}
	switch {
	case len(online) > 0:
		online[0].State = refunding
		return save(ctx, o, &online[0], atOnce)
	case atCounter || o.PayValue == 0:
		step.Event = order.EventRefunded
		return o.Apply(ctx, step)
	}
	return nil
}

// endRefund records how the refund that was asked for on behalf of asked has ended.
func (s *Service) endRefund(ctx context.Context, asked Payment, r Refund) error {
	return s.change(ctx, s.orders.End, asked.ID, func(o *order.Locked, p *Payment) error {
		if p.State != refunding || p.RefundRound != asked.RefundRound {
			return nil // another instance was quicker
		}
		step, dueIn := order.Step{Event: order.EventRefundFailed, By: order.Provider, Reason: r.Cause}, never
		switch {
		case r.Progress == succeeded && p.Unwanted:
			p.State, step.Event = refunded, eventReturned
		case r.Progress == succeeded:
			p.State, step.Event = refunded, order.EventRefunded
		case p.Unwanted:
			p.RefundRound, dueIn = p.RefundRound+1, failedReturnPause
		default:
			p.RefundRound, p.State = p.RefundRound+1, paid
		}
		if err := save(ctx, o, p, dueIn); err != nil {
			return err
		}
		if p.Unwanted {
			return o.Note(ctx, step)
		}
		return o.Apply(ctx, step)
	})
}

// refundChanged has Run ask the provider again. A bank can turn a refund down days after it succeeded;
// the order's unit is gone by then, so the money is owed like any that pays for no order.
func (s *Service) refundChanged(ctx context.Context, paymentID string, round int, to progress) error {
	return s.change(ctx, s.orders.Change, paymentID, func(o *order.Locked, p *Payment) error {
		if p.State == refunded && to == failed {
			p.State, p.Unwanted = refunding, true
		}
		if p.State != refunding || p.RefundRound != round {
			return nil
		}
		return save(ctx, o, p, atOnce)
	})
}
