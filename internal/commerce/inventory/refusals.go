package inventory

import (
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// The refusals that several parts of a sale give.
var (
	ErrNoSuchSale = fault.New(fault.NotFound, "秒杀券不存在", "There is no such flash sale")
	ErrSaleEnded  = fault.New(fault.Ended, "秒杀已经结束", "The sale has ended")
	// ErrNotLoaded means that Redis cannot answer for a sale until it has been loaded from MySQL. That takes moments.
	ErrNotLoaded = fault.New(fault.Busy, "秒杀正在准备中，请稍后再试", "The sale is being made ready; try again shortly")

	errAlreadyBought = fault.New(fault.AlreadyBought, "不能重复下单", "You already have an order in this sale")
)

// AlreadyBought refuses someone who holds an order for what they ask, and tells them its id.
func AlreadyBought(orderID ident.Order) *fault.Error {
	return errAlreadyBought.WithData(orderID.String())
}
