package report

import (
	"cmp"
	"context"
	"slices"

	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// This file reads what other tables know of a page of orders, for the export and the statement.

// The channels of an order that no provider took money for.
const (
	channelCounter = "counter"
	channelFree    = "free"
)

// Transaction says which way money went.
type Transaction struct {
	Channel       string `json:"channel" db:"provider" doc:"alipay, wechatpay, stripe, demo, counter or free."`
	TransactionID string `json:"transactionId,omitempty" db:"charge" doc:"The provider's id of the charge."`
	PaymentID     string `json:"paymentId,omitempty" db:"id" doc:"Snapup's id of the charge, which the provider has too."`
	Disputed      bool   `json:"disputed,omitempty" db:"disputed" doc:"Whether the charge is under dispute now."`
}

// charge is money that a provider took.
type charge struct {
	Transaction
	OrderID  ident.Order `db:"order_id"`
	Returned int64       `db:"returned"`
	// MayHavePaid is false if the money cannot be what paid for the order.
	MayHavePaid bool `db:"may_have_paid"`
}

// charges holds each order's charges, with the likeliest to have paid for it first.
type charges map[ident.Order][]charge

func (r *Reports) chargesOf(ctx context.Context, ids []ident.Order) (charges, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	// A payment that paid for its order turns unwanted if its refund fails late. The timeline then still tells.
	var rows []charge
	err := r.db.SelectContext(ctx, &rows, `
		SELECT id, order_id, provider, charge, disputed, returned, NOT unwanted OR EXISTS (
			SELECT 1 FROM tb_order_event e WHERE e.order_id = p.order_id AND e.event = ? AND e.actor = ?
		) AS may_have_paid
		FROM tb_payment p FORCE INDEX (by_order)
		WHERE order_id IN `+mysqlx.List(ids)+` AND state NOT IN ('open', 'closed') ORDER BY unwanted, pay_time`,
		string(order.EventPaid), order.Provider.Kind)
	found := make(charges, len(rows))
	for _, row := range rows {
		found[row.OrderID] = append(found[row.OrderID], row)
	}
	return found, err
}

// thatPaid returns the charge that paid for an order. If there is none, only its Channel is set.
func (c charges) thatPaid(id ident.Order, price int64) charge {
	switch {
	case len(c[id]) > 0 && c[id][0].MayHavePaid:
		return c[id][0]
	case price == 0:
		return charge{Channel: channelFree}
	}
	return charge{Channel: channelCounter}
}

// RefundCause says who began a refund, and why.
type RefundCause struct {
	By     string `json:"refundBy,omitempty" db:"actor" enum:"buyer,staff,provider,system"`
	Reason string `json:"refundReason,omitempty" db:"reason" doc:"As staff typed it, or else validity_over, disputed or at_provider."`
}

// refundCausesOf returns the cause of each order's latest refund.
func (r *Reports) refundCausesOf(ctx context.Context, ids []ident.Order) (map[ident.Order]RefundCause, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var steps []struct {
		RefundCause
		OrderID ident.Order `db:"order_id"`
		Event   order.Event `db:"event"`
	}
	// Staff who hand money back at the counter may give a reason then, for a refund that the buyer began.
	err := r.db.SelectContext(ctx, &steps, `
		SELECT order_id, event, actor, reason FROM tb_order_event
		WHERE order_id IN `+mysqlx.List(ids)+` AND (event = ? OR (event = ? AND actor = 'staff'))
		ORDER BY order_id, event_time`, string(order.EventRefundStarted), string(order.EventRefunded))
	causes := make(map[ident.Order]RefundCause, len(steps))
	for _, step := range steps {
		if earlier := causes[step.OrderID]; step.Event == order.EventRefunded {
			step.RefundCause = RefundCause{By: cmp.Or(earlier.By, step.By), Reason: cmp.Or(earlier.Reason, step.Reason)}
		}
		causes[step.OrderID] = step.RefundCause
	}
	return causes, err
}

// redemption is where and by whom an order was redeemed.
type redemption struct {
	OrderID   ident.Order `db:"order_id"`
	ShopName  string      `db:"shop_name"`
	CashierID ident.User  `db:"cashier_id"`
	cashier   string
}

// redemptionsOf leaves out the orders that another program has redeemed.
func (r *Reports) redemptionsOf(ctx context.Context, ids []ident.Order) (map[ident.Order]redemption, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var rows []redemption
	err := r.db.SelectContext(ctx, &rows, `
		SELECT r.order_id, COALESCE(s.name, '') AS shop_name, r.cashier_id
		FROM tb_redemption r LEFT JOIN tb_shop s ON s.id = r.shop_id WHERE r.order_id IN `+mysqlx.List(ids))
	if err != nil {
		return nil, err
	}
	var cashiers []ident.User
	for _, row := range rows {
		cashiers = append(cashiers, row.CashierID)
	}
	names, err := r.staffNames(ctx, cashiers)
	found := make(map[ident.Order]redemption, len(rows))
	for _, row := range rows {
		row.cashier = names[row.CashierID]
		found[row.OrderID] = row
	}
	return found, err
}

// staffNames returns the nicknames of people and the names of API keys. The ids may repeat.
func (r *Reports) staffNames(ctx context.Context, ids []ident.User) (map[ident.User]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var rows []struct {
		ID   ident.User `db:"id"`
		Name string     `db:"name"`
	}
	list := mysqlx.List(slices.Compact(slices.Sorted(slices.Values(ids))))
	err := r.db.SelectContext(ctx, &rows, `
		SELECT id, COALESCE(nick_name, '') AS name FROM tb_user WHERE id IN `+list+`
		UNION ALL SELECT id + ?, name COLLATE utf8mb4_bin FROM tb_api_key WHERE id + ? IN `+list, ident.ActorOfKey(0), ident.ActorOfKey(0))
	names := make(map[ident.User]string, len(rows))
	for _, row := range rows {
		names[row.ID] = row.Name
	}
	return names, err
}
