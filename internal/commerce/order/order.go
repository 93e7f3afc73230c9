// Package order owns the stored orders: the tables tb_voucher_order, tb_order_deadline, tb_order_event and
// tb_order_code, and the state machine that every change to an order goes through.
//
// The packages below it put these to use: ingest stores the orders that Redis has accepted, lookup finds an order
// whether it is queued or stored, and actions carries out what buyers and staff ask for.
package order

import (
	"cmp"
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// ErrNotFound is the refusal of an unknown order. It is also the answer for another person's order.
var ErrNotFound = fault.New(fault.NotFound, "订单不存在", "There is no such order")

// Order is an order as its buyer sees it.
type Order struct {
	ID        ident.Order          `json:"id,string" db:"id" doc:"A string, because browsers round numbers this large."`
	VoucherID ident.Voucher        `json:"voucherId" db:"voucher_id"`
	State     inventory.OrderState `json:"state" db:"status" enum:"queued,unpaid,paid,redeemed,cancelled,refunding,refunded,refused"`
	Reason    string               `json:"reason,omitempty" db:"reason" doc:"Why it was cancelled or refused."`
	Unit      inventory.Unit       `json:"unit,omitzero" db:"unit" doc:"Which of its buyer's units in a flash sale it is for. Left out for the first."`
	Goods
	CreateTime apitime.Time `json:"createTime" db:"create_time"`
	PayBy      apitime.Time `json:"payBy,omitzero" db:"pay_by"`
	PayTime    apitime.Time `json:"payTime,omitzero" db:"pay_time"`
	UseTime    apitime.Time `json:"useTime,omitzero" db:"use_time"`
	RefundTime apitime.Time `json:"refundTime,omitzero" db:"refund_time"`
	RedeemCode string       `json:"redeemCode,omitempty" db:"-" doc:"Shown to the buyer alone, once the order is paid."`
}

// Record is an order as staff see it: with its buyer, and without its code.
type Record struct {
	Order
	Owner
	Redemption *Redemption `json:"redemption,omitzero" db:"-" doc:"Where and by whom it was redeemed."`
}

// Owner is whose order it is. The functions of this package set only UserID, and lookup fills in the rest.
type Owner struct {
	UserID   ident.User `json:"userId" db:"user_id"`
	NickName string     `json:"nickName"`
	Phone    string     `json:"phone" doc:"Masked."`
}

// selectRecordsBy starts a query that finds its orders through one of these indexes.
func selectRecordsBy(indexes string) string {
	return `
		SELECT o.id, o.voucher_id, o.user_id, o.status, COALESCE(o.reason, '') AS reason, ` + unitColumn + `,
			o.create_time, d.pay_by, o.pay_time, o.use_time, o.refund_time
		FROM tb_voucher_order o FORCE INDEX (` + indexes + `) LEFT JOIN tb_order_deadline d ON d.order_id = o.id `
}

// ByID reads those of the orders that are stored, newest first.
func ByID(ctx context.Context, db sqlx.QueryerContext, ids ...ident.Order) (records []Record, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = sqlx.SelectContext(ctx, db, &records,
		selectRecordsBy(`PRIMARY`)+`WHERE o.id IN `+mysqlx.List(ids)+` ORDER BY o.id DESC`)
	return records, err
}

// BuyerPage selects a page of one buyer's stored orders.
type BuyerPage struct {
	UserID ident.User
	// VoucherID is 0 for the orders of all vouchers.
	VoucherID    ident.Voucher
	Offset, Size int
}

// OfBuyer reads a page of a buyer's stored orders, newest first.
func OfBuyer(ctx context.Context, db sqlx.QueryerContext, page BuyerPage) (records []Record, err error) {
	err = sqlx.SelectContext(ctx, db, &records, selectRecordsBy(`one_per_buyer`)+`
		WHERE o.user_id = ? AND (? = 0 OR o.voucher_id = ?) ORDER BY o.create_time DESC, o.id DESC LIMIT ? OFFSET ?`,
		page.UserID, page.VoucherID, page.VoucherID, page.Size, page.Offset)
	return records, err
}

// MergeNewestFirst joins a list of stored orders and one of queued orders. An order that was stored between the two
// readings is in both, and keeps its stored form.
func MergeNewestFirst(stored, queued []Record) []Record {
	merged := slices.Concat(stored, queued)
	slices.SortStableFunc(merged, func(a, b Record) int { return cmp.Compare(b.ID, a.ID) })
	merged = slices.CompactFunc(merged, func(a, b Record) bool { return a.ID == b.ID })
	slices.SortFunc(merged, newestFirst)
	return merged
}

// newestFirst goes by the second before the id, because the course's ids are hours ahead of their orders.
func newestFirst(a, b Record) int {
	return cmp.Or(cmp.Compare(b.CreateTime.Unix(), a.CreateTime.Unix()), cmp.Compare(b.ID, a.ID))
}
