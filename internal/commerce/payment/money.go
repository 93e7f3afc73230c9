package payment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

var moneyLimits = batch.Limits{Size: 500, Queued: 40, Wait: 2 * time.Second, Timeout: 5 * time.Second}

// Money is a payment as its buyer sees it.
type Money struct {
	OrderID      ident.Order  `json:"-" db:"order_id"`
	Provider     string       `json:"provider" db:"provider"`
	State        string       `json:"state" db:"state" enum:"open,paid,refunding,refunded" doc:"open: the checkout is being closed, and may yet turn out to be paid."`
	Amount       int64        `json:"amount" db:"amount"`
	Charge       string       `json:"charge,omitzero" db:"charge" doc:"The provider's transaction id."`
	PayTime      apitime.Time `json:"payTime,omitzero" db:"pay_time"`
	Unwanted     bool         `json:"unwanted,omitzero" db:"unwanted" doc:"It pays for nothing, and is given back."`
	Disputed     bool         `json:"disputed,omitzero" db:"disputed"`
	Returned     int64        `json:"returned,omitzero" db:"returned" doc:"How much of it has gone back."`
	RefundTime   apitime.Time `json:"refundTime,omitzero" db:"refund_time"`
	RefundFailed bool         `json:"refundFailed,omitzero" db:"refund_failed" doc:"A refund has failed. If the state is refunding, it is tried again."`
}

// OrderWithMoney is an order as its buyer sees it, with what they have paid online.
type OrderWithMoney struct {
	order.Order
	Payments []Money `json:"payments,omitempty" doc:"Oldest first. Left out while the order is queued or unpaid."`
}

// Order reads one of a buyer's orders.
func (s *Service) Order(ctx context.Context, userID ident.User, id ident.Order) (OrderWithMoney, error) {
	found, err := s.orders.Finder.Get(ctx, userID, id)
	if err != nil {
		return OrderWithMoney{}, err
	}
	completed, err := s.WithMoney(found)
	return completed[0], err
}

// WithMoney adds their payments to orders. A crowd asks after orders that are queued or unpaid, which cost no query.
func (s *Service) WithMoney(orders ...order.Order) ([]OrderWithMoney, error) {
	completed := make([]OrderWithMoney, len(orders))
	for i, o := range orders {
		completed[i].Order = o
	}
	if !slices.ContainsFunc(orders, showsMoney) {
		return completed, nil
	}
	_, err := s.moneyQueries.Do(completed)
	return completed, err
}

func showsMoney(o order.Order) bool {
	return o.State != inventory.Queued && o.State != inventory.Unpaid
}

func (s *Service) addMoney(ctx context.Context, lists [][]OrderWithMoney) error {
	var ids []ident.Order
	for _, list := range lists {
		for _, o := range list {
			if showsMoney(o.Order) {
				ids = append(ids, o.ID)
			}
		}
	}
	var rows []Money
	err := s.db.SelectContext(ctx, &rows, `
		SELECT order_id, provider, state, amount, charge, pay_time, unwanted, disputed, returned, refund_time,
			refund_round > 0 AND state <> ? AS refund_failed
		FROM tb_payment WHERE order_id IN `+mysqlx.List(ids)+` AND state <> ? ORDER BY create_time`, refunded, closed)
	byOrder := map[ident.Order][]Money{}
	for _, row := range rows {
		byOrder[row.OrderID] = append(byOrder[row.OrderID], row)
	}
	for _, list := range lists {
		for i, o := range list {
			if showsMoney(o.Order) {
				list[i].Payments = byOrder[o.ID]
			}
		}
	}
	return err
}

// yuan writes fen as people read them.
func yuan(fen int64) string { return fmt.Sprintf("¥%d.%02d", fen/100, fen%100) }
