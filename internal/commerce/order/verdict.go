package order

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/mysqlx"
)

// fate is what storing does with a ticket.
type fate uint8

const (
	accepted fate = iota
	duplicate
	refused
	unstorable
)

// The reasons of refused orders.
const (
	reasonSoldOut     = "sold_out"
	reasonSecondOrder = "already_bought"
	reasonLate        = "arrived_after_rebuild"
)

type verdict struct {
	fate   fate
	reason string
	// ended marks a duplicate of an order that no longer counts.
	ended bool
}

// shelf is a locked sale, and what a batch takes from it.
type shelf struct {
	ID               int64 `db:"voucher_id"`
	Stock            int64 `db:"stock"`
	Epoch            int64 `db:"epoch"`
	PayWithinSeconds int64 `db:"pay_within_seconds"`
	HasWaitingList   bool  `db:"has_waiting_list"`
	Free             bool  `db:"free"`
	taken            int64
}

// lockShelves takes the sales' rows first and in id order, which keeps side-by-side workers from deadlocking.
func lockShelves(ctx context.Context, tx *sqlx.Tx, tickets []Ticket) (map[int64]*shelf, error) {
	shelves := map[int64]*shelf{}
	var ids []int64
	for _, t := range tickets {
		if _, listed := shelves[t.VoucherID]; !listed {
			shelves[t.VoucherID], ids = nil, append(ids, t.VoucherID)
		}
	}
	var rows []*shelf
	err := mysqlx.SelectIn(ctx, tx, &rows, `
		SELECT voucher_id, stock, epoch, pay_within_seconds, has_waiting_list,
			EXISTS (SELECT 1 FROM tb_voucher v WHERE v.id = voucher_id AND v.pay_value = 0) AS free
		FROM tb_seckill_voucher WHERE voucher_id IN (?) ORDER BY voucher_id FOR UPDATE`, ids)
	for _, row := range rows {
		shelves[row.ID] = row
	}
	return shelves, err
}

type buyer struct{ voucherID, userID int64 }

type storedOrder struct {
	sale.Unit
	Ended bool `db:"ended"`
}

// precedents are the rows that a batch could collide with. The nil value assumes that there are none.
type precedents struct {
	orders  map[int64]storedOrder
	holders map[buyer]bool
}

func readPrecedents(ctx context.Context, tx *sqlx.Tx, tickets []Ticket) (*precedents, error) {
	known := &precedents{orders: map[int64]storedOrder{}, holders: map[buyer]bool{}}
	ids := make([]int64, len(tickets))
	for i, t := range tickets {
		ids[i] = t.OrderID
	}
	var rows []storedOrder
	err := mysqlx.SelectIn(ctx, tx, &rows, `
		SELECT id AS order_id, voucher_id, user_id, live IS NULL AS ended FROM tb_voucher_order WHERE id IN (?)`, ids)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		known.orders[row.OrderID] = row
	}
	newBuyers := map[int64][]int64{}
	for _, t := range tickets {
		if _, stored := known.orders[t.OrderID]; !stored {
			newBuyers[t.VoucherID] = append(newBuyers[t.VoucherID], t.UserID)
		}
	}
	for voucherID, userIDs := range newBuyers {
		var holders []int64
		err := mysqlx.SelectIn(ctx, tx, &holders, `
			SELECT user_id FROM tb_voucher_order WHERE voucher_id = ? AND user_id IN (?) AND live = 1`, voucherID, userIDs)
		if err != nil {
			return nil, err
		}
		for _, userID := range holders {
			known.holders[buyer{voucherID, userID}] = true
		}
	}
	return known, nil
}

// judge decides one ticket, whatever Redis said, and takes its unit from the shelf.
func judge(t Ticket, from *shelf, known *precedents, how storing) verdict {
	var hasOrder bool
	if known != nil {
		if earlier, taken := known.orders[t.OrderID]; taken && earlier.Unit == t.Unit {
			return verdict{fate: duplicate, ended: earlier.Ended && from != nil}
		} else if taken {
			return verdict{fate: unstorable, reason: fmt.Sprintf(
				"id %d belongs to the order of user %d for voucher %d", t.OrderID, earlier.UserID, earlier.VoucherID)}
		}
		hasOrder = known.holders[buyer{t.VoucherID, t.UserID}]
	}
	v := verdict{fate: refused}
	switch {
	case from == nil:
		return verdict{fate: unstorable, reason: fmt.Sprintf("voucher %d is not a flash sale", t.VoucherID)}
	case hasOrder:
		v.reason = reasonSecondOrder
	case t.Epoch != 0 && t.Epoch < from.Epoch && !how.fromDead:
		v.reason = reasonLate // the rebuild has put this unit on sale again
	case from.taken >= from.Stock:
		v.reason = reasonSoldOut
	default:
		v.fate = accepted
		from.taken++
	}
	if known != nil {
		known.orders[t.OrderID] = storedOrder{Unit: t.Unit}
		known.holders[buyer{t.VoucherID, t.UserID}] = hasOrder || v.fate == accepted
	}
	return v
}
