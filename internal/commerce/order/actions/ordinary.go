package actions

import (
	"cmp"
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/quota"
	"snapup/internal/platform/slicex"
)

const (
	// maxOpenOrders bounds the ordinary vouchers that one buyer can hold without having spent anything: those that are
	// unpaid, and those that are free and unused.
	maxOpenOrders      = 20
	purchasesPerMinute = 120
)

var (
	errIsFlashSale = fault.Field("id",
		"这是秒杀券，请通过 /voucher-order/seckill 购买", "is a flash sale; buy it through /voucher-order/seckill")
	errNotListed   = fault.New(fault.Ended, "该券已下架", "The voucher is no longer sold")
	errTooManyOpen = fault.New(fault.WrongState, "已有 %d 笔未支付或免费未使用的订单，请先处理",
		"You have %d orders that are unpaid, or free and unused; settle one first", maxOpenOrders)
)

// BuyOrdinary places an order for a voucher that is not a flash sale, and so has no stock.
func (s Service) BuyOrdinary(ctx context.Context, userID ident.User, voucherID ident.Voucher) (ident.Order, error) {
	if err := s.checkOrdinary(ctx, voucherID); err != nil {
		return 0, err
	}
	if err := quota.New(s.Redis, "order", purchasesPerMinute, time.Minute).Spend(ctx, userID.String()); err != nil {
		return 0, err
	}
	id, err := s.OrderIDs.Take(ctx, 1)
	if err != nil {
		return 0, err
	}
	return id, mysqlx.InTx(ctx, s.DB, func(tx *sqlx.Tx) error {
		if err := checkOpenOrders(ctx, tx, userID); err != nil {
			return err
		}
		// An edit may have come since the check. This lock keeps the next one from overlooking the order.
		v, err := voucher.FindShared(ctx, tx, voucherID)
		if err := cmp.Or(err, checkOnSale(v)); err != nil {
			return err
		}
		reservation := inventory.Reservation{OrderID: id, VoucherID: voucherID, UserID: userID}
		if err := order.InsertOrdinary(ctx, tx, reservation, v.PayValue == 0); err != nil {
			return err
		}
		return idempotency.RecordAnswer(ctx, tx, id.String())
	})
}

// checkOrdinary fails unless the voucher is an ordinary one that is on sale.
func (s Service) checkOrdinary(ctx context.Context, id ident.Voucher) error {
	v, err := voucher.Find(ctx, s.DB, id)
	if err != nil || v.Draft {
		return cmp.Or[error](err, voucher.ErrNotFound)
	}
	isSale, err := inventory.FlashSalesAmong(ctx, s.DB, []ident.Voucher{id})
	if err == nil && isSale[id] {
		return errIsFlashSale
	}
	return cmp.Or(err, checkOnSale(v))
}

func checkOnSale(v voucher.Voucher) error {
	if v.Status != voucher.Listed {
		return errNotListed
	}
	return v.CheckHasUseLeft(time.Now())
}

// checkOpenOrders first locks the buyer, so that purchases which they make at the same time are counted in turn.
func checkOpenOrders(ctx context.Context, tx *sqlx.Tx, userID ident.User) error {
	if err := account.LockUser(ctx, tx, userID); err != nil {
		return err
	}
	counts, err := order.CountUnusedOrdinary(ctx, tx, userID)
	if err != nil {
		return err
	}
	voucherIDs := slicex.Map(counts, func(count order.UnusedOrdinary) ident.Voucher { return count.VoucherID })
	vouchers, err := voucher.Summaries(ctx, tx, voucherIDs)
	if err != nil {
		return err
	}
	var open int
	for _, count := range counts {
		// An order whose voucher is gone, as in a database from the course, does not count.
		if summary, exists := vouchers[count.VoucherID]; exists {
			open += count.Unpaid
			if summary.Free {
				open += count.Paid
			}
		}
	}
	if open >= maxOpenOrders {
		return errTooManyOpen
	}
	return nil
}
