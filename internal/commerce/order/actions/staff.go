package actions

import (
	"cmp"
	"context"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/input"
)

const maxReasonLength = 200

// PrepareStaffStep checks the reason that a member of staff typed, and that the order belongs to one of their shops.
// It gives the order its row if it is still queued, and returns the step to take.
func (s Service) PrepareStaffStep(
	ctx context.Context, by account.Staff, id ident.Order, event order.Event, typedReason string,
) (order.Step, error) {
	reason, err := input.Text("reason", typedReason, 0, maxReasonLength)
	if err != nil {
		return order.Step{}, err
	}
	record, err := s.Finder.Record(ctx, id)
	if err != nil {
		return order.Step{}, err
	}
	// A shop that has redeemed another's voucher by mistake may undo that.
	undoesOwn := event == order.EventRedeemUndone && record.Redemption != nil && by.MayManage(record.Redemption.ShopID) == nil
	if err := by.MayManage(record.ShopID); err != nil && !undoesOwn {
		return order.Step{}, err
	}
	if record.State == inventory.Queued {
		err = s.ensureStored(ctx, record.UserID, id)
	}
	return order.Step{Event: event, By: order.Staff(by.ID), Reason: reason}, err
}

// ApplyAsStaff makes one change to an order on behalf of its shop, such as taking payment at the counter.
func (s Service) ApplyAsStaff(
	ctx context.Context, by account.Staff, id ident.Order, event order.Event, typedReason string,
) (order.Record, error) {
	step, err := s.PrepareStaffStep(ctx, by, id, event, typedReason)
	if err != nil {
		return order.Record{}, err
	}
	err = s.Changer.Do(ctx, order.Change{
		OrderID: id, MayEnd: event.EndsOrder(), Once: true,
		Work: func(ctx context.Context, o *order.Locked) error {
			if err := o.Apply(step); err != nil {
				return err
			}
			if event == order.EventRedeemUndone {
				return s.Money.CheckMoneyKept(ctx, o)
			}
			if event == order.EventPaid {
				bought, err := o.Voucher(ctx)
				return cmp.Or(err, bought.CheckHasUseLeft(time.Now()))
			}
			return nil
		},
	})
	if err != nil {
		return order.Record{}, err
	}
	return s.Finder.StoredRecord(ctx, id)
}

// CancelIfUnpaid cancels an order on behalf of staff, even while it is queued, and reports whether it was unpaid.
// The caller has checked the step's author and reason.
func (s Service) CancelIfUnpaid(ctx context.Context, held inventory.Reservation, step order.Step) (wasUnpaid bool, err error) {
	err = s.ChangeAsBuyer(ctx, order.Change{
		OrderID: held.OrderID, BuyerID: held.UserID, MayEnd: true,
		Work: func(_ context.Context, o *order.Locked) error {
			if wasUnpaid = o.State == inventory.Unpaid; !wasUnpaid {
				return nil
			}
			return o.Apply(step)
		},
	})
	return err == nil && wasUnpaid, err
}
