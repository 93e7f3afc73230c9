package payment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// checkoutLife is the longest that a checkout takes money. It is just above the 30 minutes that Stripe demands.
const checkoutLife = 35 * time.Minute

var (
	errTooLate = fault.New(fault.WrongState, "已过支付期限", "The time to pay is over").WithData(inventory.Unpaid)
	errTooLow  = fault.New(fault.Invalid, "金额低于该支付方式的下限，请换一种方式或到店付款",
		"The price is below the least that this way to pay takes; choose another, or pay at the shop's counter")
)

// Started is where a buyer goes to pay. It has one of the three targets, or none for a free voucher.
type Started struct {
	State  inventory.OrderState `json:"state" enum:"unpaid,paid"`
	URL    string               `json:"url,omitempty" doc:"Send the browser here."`
	QRCode string               `json:"qrCode,omitempty" doc:"For wechat_qr: show this text as a QR code."`
	Bridge map[string]string    `json:"bridge,omitempty" doc:"For wechat_jsapi: the parameters of getBrandWCPayRequest."`
}

// Start opens a checkout for a buyer's order, or returns the one that is open. A free order is paid at once.
func (s *Service) Start(ctx context.Context, userID ident.User, orderID ident.Order, typed Payer) (Started, error) {
	provider, payer, badChoice := s.Providers.choose(typed)
	if badChoice != nil && typed.Method != "" {
		return Started{}, badChoice
	}
	c := Checkout{PaymentID: s.storefront.newPaymentID(orderID), Payer: payer, ReturnURL: s.storefront.pageOf(orderID)}
	err := s.orders.ChangeAsBuyer(ctx, order.Change{OrderID: orderID, BuyerID: userID, Work: c.fillInOrPayIfFree})
	switch {
	case err != nil:
		return Started{}, err
	case c.Amount == 0:
		return Started{State: inventory.Paid}, nil
	case badChoice != nil:
		return Started{}, badChoice
	}

	target, err := s.checkoutTarget(ctx, provider, c)
	started := Started{State: inventory.Unpaid}
	switch {
	case err != nil:
	case payer.Method == WeChatQR:
		started.QRCode = target
	case payer.Method == WeChatJSAPI:
		err = json.Unmarshal([]byte(target), &started.Bridge)
	default:
		started.URL = target
	}
	return started, err
}

func (c *Checkout) fillInOrPayIfFree(ctx context.Context, o *order.Locked) error {
	bought, err := o.Voucher(ctx)
	c.Reservation, c.Title, c.Amount = o.Reservation, bought.Title, bought.PayValue
	c.ExpiresAt = time.Now().Add(checkoutLife)
	if o.PayBy != nil && o.PayBy.Before(c.ExpiresAt) {
		c.ExpiresAt = *o.PayBy
	}
	switch {
	case err != nil:
		return err
	case c.Amount == 0 && o.State == inventory.Paid:
		return nil
	case c.Amount == 0:
		return o.Apply(order.FreeStep)
	case o.State == inventory.Unpaid && o.IsLate:
		return errTooLate
	}
	return cmp.Or(order.EventPaid.CheckAllowed(o.State), bought.CheckHasUseLeft(time.Now()))
}

// checkoutTarget returns the Target of the order's open checkout. If it has none for this method, it opens this one.
//
// It asks the provider first and writes the row second. If the row is never written, the buyer never gets the
// checkout's address either, so no money can arrive for a payment that MySQL does not know.
func (s *Service) checkoutTarget(ctx context.Context, provider Provider, c Checkout) (string, error) {
	existing, err := s.checkoutQueries.Do(checkoutQuery{OrderID: c.OrderID, Method: c.Method})
	if err != nil || existing.Target != "" {
		return existing.Target, err
	}
	if err := s.checkouts.Spend(ctx, c.UserID.String()); err != nil {
		return "", err
	}
	opened, err := provider.Open(ctx, c)
	if err = s.observed(provider, err); err != nil {
		return "", s.explainFailureToOpen(ctx, c, err)
	}
	inserted, err := s.newCheckouts.Do(newCheckout{Checkout: c, provider: provider.Name(), opened: opened})
	if err := errors.Join(err, inserted.err); err != nil {
		return "", err
	}
	return opened.Target, nil
}

// explainFailureToOpen asks the buyer to try again only if that can help, and then gives them time for it.
func (s *Service) explainFailureToOpen(ctx context.Context, c Checkout, cause error) error {
	refusal, isFinal := errors.AsType[declined](cause)
	switch {
	case isFinal && refusal.IsBelowMinimum:
		return errTooLow
	case isFinal:
		s.log.Warn().Err(cause).Int64("order", int64(c.OrderID)).Msg("a provider turned a checkout down")
		return fault.New(fault.NotConfigured, "支付渠道拒绝了这笔支付（%s），请换一种方式或到店付款",
			"The provider turned this payment down (%s); choose another way, or pay at the shop's counter", refusal.Cause)
	}
	// A provider that hangs has used up the request's time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	return errors.Join(fmt.Errorf("%w: %w", errProviderDown, cause), order.AllowForProviderFailure(ctx, s.db, c.OrderID))
}
