package report

import (
	"context"
	"slices"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/ident"
)

var exportHeadings = []phrase{
	{"订单号", "Order"}, {"状态", "State"}, {"原因", "Reason"},
	{"券编号", "Voucher"}, {"券名称", "Title"}, {"店铺", "Shop"}, {"金额（元）", "Price (yuan)"},
	{"用户编号", "User"}, {"昵称", "Nickname"}, {"手机号", "Phone"},
	{"下单时间", "Placed"}, {"支付时间", "Paid"}, {"核销时间", "Redeemed"}, {"退款时间", "Refunded"},
	{"渠道", "Channel"}, {"渠道交易号", "Transaction"}, {"支付单号", "Payment"},
	{"已退金额（元）", "Returned (yuan)"}, {"退款发起方", "Refund begun by"}, {"退款原因", "Refund reason"},
	{"核销店铺", "Redeeming shop"}, {"核销人", "Cashier"},
	{"时区", "Time zone"},
}

// statesAfterPaying are those of the orders that have been paid for at some time.
var statesAfterPaying = []inventory.OrderState{inventory.Paid, inventory.Redeemed, inventory.Refunding, inventory.Refunded}

func idsInStates(orders []order.Record, states ...inventory.OrderState) (ids []ident.Order) {
	for i := range orders {
		if slices.Contains(states, orders[i].State) {
			ids = append(ids, orders[i].ID)
		}
	}
	return ids
}

// rowsOf returns a row for each order, under exportHeadings.
func (e *export) rowsOf(ctx context.Context, orders []order.Record) ([][]string, error) {
	charged, err := e.reports.chargesOf(ctx, idsInStates(orders, statesAfterPaying...))
	if err != nil {
		return nil, err
	}
	causes, err := e.reports.refundCausesOf(ctx, idsInStates(orders, inventory.Refunding, inventory.Refunded))
	if err != nil {
		return nil, err
	}
	redemptions, err := e.reports.redemptionsOf(ctx, idsInStates(orders, inventory.Redeemed))
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(orders))
	for i := range orders {
		o := &orders[i]
		var paid charge
		if slices.Contains(statesAfterPaying, o.State) {
			paid = charged.thatPaid(o.ID, o.PayValue)
		}
		if o.State == inventory.Refunded && paid.Channel == channelCounter {
			paid.Returned = o.PayValue
		}
		redeemed, isRecorded := redemptions[o.ID]
		if o.State == inventory.Redeemed && !isRecorded {
			redeemed.ShopName = o.ShopName
		}
		refundBy, refundReason := refundCells(e.language, causes[o.ID])
		rows[i] = []string{
			digitsCell(o.ID.String()), phrase{o.State.Chinese(), o.State.String()}.in(e.language), textCell(o.Reason),
			o.VoucherID.String(), textCell(o.Title), textCell(o.ShopName), yuanCell(o.PayValue),
			o.UserID.String(), textCell(o.NickName), textCell(o.Phone),
			timeCell(o.CreateTime.Time), timeCell(o.PayTime.Time), timeCell(o.UseTime.Time), timeCell(o.RefundTime.Time),
			channelCell(e.language, paid.Channel), textCell(paid.TransactionID), textCell(paid.PaymentID),
			yuanCell(paid.Returned), refundBy, refundReason,
			textCell(redeemed.ShopName), textCell(redeemed.cashier),
			calendar.Zone().String(),
		}
	}
	return rows, nil
}
