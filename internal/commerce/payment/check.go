package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/errgroup"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

const (
	// checkoutsChecked is how many of an order's open checkouts, the newest first, are asked about for its buyer.
	checkoutsChecked = 4
	// counterTimeout is how long a cashier waits for the provider.
	counterTimeout = 2 * time.Second
)

var errMoneyHasLeft = fault.New(fault.WrongState, "这笔订单的款项已退回或有争议，不能撤销核销",
	"The money for this order has gone back or is disputed, so its redemption cannot be undone").
	WithData(inventory.Redeemed)

// Check asks the providers about the open checkouts of a buyer's order, and returns the order afterwards. It is for a
// buyer who is back from paying, since a notification may be late.
func (s *Service) Check(ctx context.Context, userID ident.User, orderID ident.Order) (OrderWithMoney, error) {
	if _, err := s.orders.Finder.Get(ctx, userID, orderID); err != nil {
		return OrderWithMoney{}, err
	}
	var checkouts []Payment
	err := s.db.SelectContext(ctx, &checkouts,
		selectPayments+`WHERE order_id = ? AND state = ? ORDER BY create_time DESC LIMIT ?`, orderID, open, checkoutsChecked)
	if err == nil && len(checkouts) > 0 {
		err = s.checks.Spend(ctx, userID.String())
	}
	if err != nil {
		return OrderWithMoney{}, err
	}
	var asking errgroup.Group
	for _, p := range checkouts {
		if provider := s.Providers.named(p.Provider); provider != nil {
			asking.Go(func() error { return s.lookUp(ctx, provider, p) })
		}
	}
	unanswered := asking.Wait()
	checked, err := s.Order(ctx, userID, orderID)
	if unanswered != nil && (err != nil || checked.State == inventory.Unpaid) {
		return OrderWithMoney{}, unanswered
	}
	return checked, err
}

func (s *Service) lookUp(ctx context.Context, provider Provider, p Payment) error {
	receipt, err := provider.LookUp(ctx, p)
	if err := s.observed(provider, err); err != nil {
		return fmt.Errorf("%w: %w", errProviderDown, err)
	}
	return s.recordReceipt(ctx, p, receipt)
}

// BeforeRedeeming asks the provider whether an order's money is still there, because not every refund in a dashboard is
// notified. A provider that does not answer holds up no queue: the order is then redeemed on what is known.
func (s *Service) BeforeRedeeming(ctx context.Context, id ident.Order) error {
	var payments []Payment
	err := s.db.SelectContext(ctx, &payments, selectPayments+`WHERE order_id = ? AND state = ?`, id, paid)
	if err != nil || len(payments) == 0 {
		return err
	}
	p, provider := payments[0], s.Providers.named(payments[0].Provider)
	if provider == nil {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, counterTimeout)
	defer cancel()
	standing, err := provider.Standing(asking, p)
	if s.observed(provider, err) != nil || standing.isKnownTo(p) {
		return nil
	}
	if err := s.recheck(ctx, provider, p); err != nil {
		return fmt.Errorf("%w: %w", errProviderDown, err)
	}
	if standing.takesAllOf(p) {
		// Another API may have overtaken the question above, and not have stopped the code yet.
		return order.EventRedeemed.CheckAllowed(inventory.Refunding)
	}
	return nil
}

// CheckMoneyKept refuses to make a redeemed order usable again once its money has left.
func (*Service) CheckMoneyKept(ctx context.Context, o *order.Locked) error {
	var hasLeft bool
	err := sqlx.GetContext(ctx, o.Reader, &hasLeft,
		`SELECT EXISTS (SELECT 1 FROM tb_payment WHERE order_id = ? AND state IN (?, ?) AND NOT unwanted)`,
		o.OrderID, refunding, refunded)
	if hasLeft {
		return errMoneyHasLeft
	}
	return err
}
