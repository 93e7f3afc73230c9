package apptest

import (
	"fmt"
	"strings"

	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/testkit"
)

// Dev is an option for StartAPI that turns on the demo checkout and the other features of `snapup dev`.
func Dev(settings *apiapp.Settings) { settings.Dev = true }

// Win buys a unit, and ends the test if it gets none.
func (c *Client) Win(who Person, voucherID ident.Voucher) ident.Order {
	c.t.Helper()
	return c.BuyPatiently(who, voucherID).OK().OrderID()
}

// Order reads an order as its buyer.
func (c *Client) Order(who Person, id ident.Order) order.Order {
	c.t.Helper()
	return Data[order.Order](c.Call(who, fmt.Sprintf("GET /voucher-order/%d", id), nil))
}

// AwaitState waits until an order is in a state.
func (c *Client) AwaitState(who Person, id ident.Order, state inventory.OrderState) (found order.Order) {
	c.t.Helper()
	testkit.Eventually(c.t, "the order is "+state.String(), func() bool {
		found = c.Order(who, id)
		return found.State == state
	})
	return found
}

// AsBuyer sends a buyer's action on their own order: "cancel", "pay" or "refund".
func (c *Client) AsBuyer(who Person, action string, id ident.Order) Answer {
	c.t.Helper()
	return c.Call(who, fmt.Sprintf("POST /voucher-order/%d/%s", id, action), nil)
}

// AsStaff sends a staff action on an order: "mark-paid", "cancel", "refund" or "undo-redeem".
func (c *Client) AsStaff(who Person, action string, id ident.Order) Answer {
	c.t.Helper()
	return c.Call(who, fmt.Sprintf("POST /admin/orders/%d/%s", id, action), nil)
}

// Redeem redeems the order that has this code, as staff do at the counter.
func (c *Client) Redeem(who Person, code string) Answer {
	c.t.Helper()
	return c.Call(who, "POST /admin/redeem", Fields{"code": code})
}

// DemoCheckout starts a payment, and returns the API path of its demo checkout.
func (c *Client) DemoCheckout(who Person, id ident.Order) string {
	c.t.Helper()
	return strings.Replace(Data[payment.Started](c.AsBuyer(who, "pay", id)).URL, "/#/checkout/", "/payment/demo/", 1)
}

// PayDemo pays through the demo checkout.
func (c *Client) PayDemo(who Person, id ident.Order) order.Order {
	c.t.Helper()
	return Data[order.Order](c.Call(who, "POST "+c.DemoCheckout(who, id), nil))
}

// Lapse moves an order's deadline into the past, and with it the time at which its checkouts are closed.
func (s *Stack) Lapse(orderID ident.Order) {
	s.t.Helper()
	s.Exec(`UPDATE tb_order_deadline SET pay_by = NOW(3) - INTERVAL 1 SECOND WHERE order_id = ?`, orderID)
	s.Exec(`UPDATE tb_payment SET due_time = NOW(3) - INTERVAL 1 SECOND WHERE order_id = ? AND keeps_order`, orderID)
}

// AwaitCheckoutsClosed waits until no checkout keeps an order from expiring.
func (s *Stack) AwaitCheckoutsClosed(orderID ident.Order) {
	s.t.Helper()
	testkit.Eventually(s.t, "the order's checkouts are closed", func() bool {
		return s.Number(`SELECT COUNT(*) FROM tb_payment WHERE order_id = ? AND keeps_order`, orderID) == 0
	})
}
