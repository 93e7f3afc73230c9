package sale

import (
	"context"
	"strings"
)

type pastPurchase struct {
	VoucherID int64 `db:"voucher_id"`
	UserID    int64 `db:"user_id"`
	OrderID   int64 `db:"id"`
}

// refuseAfterFinish still tells a holder their order, which only MySQL knows once the sale's keys are released.
// If MySQL cannot say, that the sale has ended is true all the same.
func (s *Service) refuseAfterFinish(voucherID, userID int64) error {
	if past, _ := s.pastSales.Do(pastPurchase{VoucherID: voucherID, UserID: userID}); past.OrderID != 0 {
		return alreadyBought(past.OrderID)
	}
	return ErrEnded
}

func (s *Service) findPastOrders(ctx context.Context, purchases []pastPurchase) error {
	var args []any
	for _, p := range purchases {
		args = append(args, p.VoucherID, p.UserID)
	}
	var orders []pastPurchase
	err := s.db.SelectContext(ctx, &orders, `SELECT voucher_id, user_id, id FROM tb_voucher_order WHERE live = 1 AND (FALSE`+
		strings.Repeat(` OR (voucher_id = ? AND user_id = ?)`, len(purchases))+`)`, args...)
	held := map[[2]int64]int64{}
	for _, order := range orders {
		held[[2]int64{order.VoucherID, order.UserID}] = order.OrderID
	}
	for i, p := range purchases {
		purchases[i].OrderID = held[[2]int64{p.VoucherID, p.UserID}]
	}
	return err
}
