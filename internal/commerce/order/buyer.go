package order

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/quota"
)

const (
	// maxOpenOrders bounds the ordinary vouchers that one buyer holds without having paid for or used them.
	maxOpenOrders      = 20
	purchasesPerMinute = 120
)

var (
	errIsFlashSale = fault.Field("id", "这是秒杀券，请通过 /voucher-order/seckill 购买", "is a flash sale; buy it through /voucher-order/seckill")
	errNotListed   = fault.New(fault.Ended, "该券已下架", "The voucher is no longer sold")
	errTooManyOpen = fault.New(fault.WrongState, "已有 %d 笔未支付或免费未使用的订单，请先处理",
		"You have %d orders that are unpaid, or free and unused; settle one first", maxOpenOrders)
)

// Cancel gives up a buyer's unpaid order, also while it is queued.
func (b Book) Cancel(ctx context.Context, userID, id int64) (Order, error) {
	return b.AsBuyer(ctx, userID, id, func(o *Locked) error {
		return o.Apply(ctx, Step{Event: EventCancelled, By: Buyer(userID)})
	})
}

// AsBuyer is End for an order's owner. It returns the order as work left it.
func (b Book) AsBuyer(ctx context.Context, userID, id int64, work func(*Locked) error) (Order, error) {
	if err := b.StoreNow(ctx, userID, id); err != nil {
		return Order{}, err
	}
	if err := b.End(ctx, id, work); err != nil {
		return Order{}, err
	}
	return b.Get(ctx, userID, id)
}

// BuyOrdinary places an order for a voucher that is not a flash sale, and so has no stock.
func (b Book) BuyOrdinary(ctx context.Context, userID, voucherID int64) (int64, error) {
	free, err := b.checkOrdinary(ctx, voucherID)
	if err != nil {
		return 0, err
	}
	if err := quota.New(b.Redis, "order", purchasesPerMinute, time.Minute).Spend(ctx, strconv.FormatInt(userID, 10)); err != nil {
		return 0, err
	}
	id, err := b.Sales.IDs().Take(ctx, 1)
	if err != nil {
		return 0, err
	}
	state := Unpaid
	if free {
		state = Paid
	}
	return id, mysqlx.InTx(ctx, b.DB, func(tx *sqlx.Tx) error {
		if err := checkOpenOrders(ctx, tx, userID); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			INSERT INTO tb_voucher_order (id, user_id, voucher_id, status, live, pay_time) VALUES (?, ?, ?, ?, NULL, IF(?, NOW(), NULL))`,
			id, userID, voucherID, uint8(state), free)
		return err
	})
}

func (b Book) checkOrdinary(ctx context.Context, voucherID int64) (free bool, err error) {
	var listed, flashSale bool
	err = b.DB.QueryRowContext(ctx, `
		SELECT pay_value = 0, status = 1, EXISTS (SELECT 1 FROM tb_seckill_voucher WHERE voucher_id = v.id)
		FROM tb_voucher v WHERE id = ?`, voucherID).Scan(&free, &listed, &flashSale)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return false, voucher.ErrNotFound
	case err != nil:
		return false, err
	case flashSale:
		return false, errIsFlashSale
	case !listed:
		return false, errNotListed
	}
	return free, nil
}

// checkOpenOrders locks the buyer's row, so that their simultaneous purchases are counted one after another.
func checkOpenOrders(ctx context.Context, tx *sqlx.Tx, userID int64) error {
	if _, err := tx.ExecContext(ctx, `SELECT id FROM tb_user WHERE id = ? FOR UPDATE`, userID); err != nil {
		return err
	}
	var open int
	err := tx.GetContext(ctx, &open, `
		SELECT COUNT(*) FROM tb_voucher_order o FORCE INDEX (by_user) STRAIGHT_JOIN tb_voucher v ON v.id = o.voucher_id
		WHERE o.user_id = ? AND o.live IS NULL AND (o.status = ? OR (o.status = ? AND v.pay_value = 0))`, userID, uint8(Unpaid), uint8(Paid))
	if err == nil && open >= maxOpenOrders {
		return errTooManyOpen
	}
	return err
}
