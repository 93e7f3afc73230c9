package payment

import (
	"cmp"
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
)

// Refund starts to give a buyer their money back. The order's code stops working at once. Its unit goes back on sale
// when the money has been returned.
func (s *Service) Refund(ctx context.Context, userID ident.User, orderID ident.Order) (order.Order, error) {
	return s.orders.EndAsBuyer(ctx, userID, orderID, func(ctx context.Context, o *order.Locked) error {
		if err := cmp.Or(order.EventRefundStarted.CheckAllowed(o.State), o.CheckNotHeld(ctx)); err != nil {
			return err
		}
		return startRefund(ctx, o, order.Step{Event: order.EventRefundStarted, By: order.Buyer}, false)
	})
}

// RefundAsStaff is Refund for the shop. For an order that was paid at the counter, it also confirms that the money has
// been handed back.
func (s *Service) RefundAsStaff(
	ctx context.Context, by account.Staff, orderID ident.Order, reason string,
) (order.Record, error) {
	step, err := s.orders.PrepareStaffStep(ctx, by, orderID, order.EventRefundStarted, reason)
	if err != nil {
		return order.Record{}, err
	}
	err = s.orders.Changer.Do(ctx, order.Change{
		OrderID: orderID, MayEnd: true, Once: true,
		Work: func(ctx context.Context, o *order.Locked) error { return startRefund(ctx, o, step, true) },
	})
	if err != nil {
		return order.Record{}, err
	}
	return s.orders.Finder.StoredRecord(ctx, orderID)
}

// startRefund marks an order as refunding. If a provider has its money, Run then asks for it back. If there is no money
// to return, or staff are handing it over, the order is refunded at once.
func startRefund(ctx context.Context, o *order.Locked, step order.Step, byStaff bool) error {
	var online []Payment
	err := sqlx.SelectContext(ctx, o.Reader, &online,
		selectPayments+`WHERE order_id = ? AND state IN (?, ?) AND NOT unwanted`, o.OrderID, paid, refunding)
	if err != nil {
		return err
	}
	buyerAwaitsCash := byStaff && len(online) == 0 && o.State == inventory.Refunding
	if !buyerAwaitsCash {
		if err := o.Apply(step); err != nil {
			return err
		}
	}
	if len(online) > 0 {
		online[0].State = refunding
		save(o, &online[0], askNow)
		return nil
	}

	bought, err := o.Voucher(ctx)
	if err != nil || (!byStaff && bought.PayValue > 0) {
		return err
	}
	step.Event = order.EventRefunded
	return o.Apply(step)
}

// endRefund records that all of a payment has gone back.
func endRefund(o *order.Locked, p *Payment) error {
	p.State, p.Returned = refunded, p.Amount
	save(o, p, askNever)
	if p.Unwanted || o.State != inventory.Refunding {
		o.Note(order.Step{Event: eventReturned, By: order.Provider})
		return nil
	}
	return o.Apply(order.Step{Event: order.EventRefunded, By: order.Provider})
}

// failRefund records that the money has stayed with the shop. The buyer has their voucher again, unless there is none
// that they could use. The money is then still owed, and is tried again each day.
func failRefund(ctx context.Context, o *order.Locked, p *Payment, cause string) error {
	bought, err := o.Voucher(ctx)
	if err != nil {
		return err
	}
	isOwed := p.Unwanted || (o.State == inventory.Refunding && bought.IsExpiredForRefund(time.Now()))
	if !isOwed {
		p.State = paid
	}
	p.RefundRound++
	p.BegunOutside = false
	save(o, p, askDaily)
	step := order.Step{Event: order.EventRefundFailed, By: order.Provider, Reason: cause}
	if isOwed || o.State != inventory.Refunding {
		o.Note(step)
		return nil
	}
	return o.Apply(step)
}
