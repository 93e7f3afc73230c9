package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/orderid"
)

const (
	pageSize = 20
	// readTimeout leaves time to answer from Redis within the 2 s that pages wait.
	readTimeout = 1200 * time.Millisecond
)

var (
	// ErrNotFound is also the answer for another person's order.
	ErrNotFound = fault.New(fault.NotFound, "订单不存在", "There is no such order")

	errCannotTell = fault.New(fault.OutcomeUnknown, "暂时无法查询订单，请稍后再试", "Orders cannot be looked up just now; try again shortly")
)

// Order is an order as its buyer sees it.
type Order struct {
	ID        int64  `json:"id,string" db:"id" doc:"A string, because browsers round numbers this large."`
	VoucherID int64  `json:"voucherId" db:"voucher_id"`
	State     State  `json:"state" db:"status" enum:"queued,unpaid,paid,redeemed,cancelled,refunding,refunded,refused"`
	Reason    string `json:"reason,omitempty" db:"reason" doc:"Why it was cancelled or refused."`
	Goods
	CreateTime apitime.Time `json:"createTime" db:"create_time"`
	PayBy      apitime.Time `json:"payBy,omitzero" db:"pay_by"`
	PayTime    apitime.Time `json:"payTime,omitzero" db:"pay_time"`
	UseTime    apitime.Time `json:"useTime,omitzero" db:"use_time"`
	RefundTime apitime.Time `json:"refundTime,omitzero" db:"refund_time"`
	RedeemCode string       `json:"redeemCode,omitempty" db:"-" doc:"Shown to the buyer alone, once the order is paid."`
}

// Goods is what an order is for.
type Goods struct {
	Title       string `json:"title" db:"title"`
	ShopID      int64  `json:"shopId" db:"shop_id"`
	ShopName    string `json:"shopName" db:"shop_name"`
	PayValue    int64  `json:"payValue" db:"pay_value"`
	ActualValue int64  `json:"actualValue" db:"actual_value"`
}

const (
	goodsColumns = `COALESCE(v.title, '') AS title, COALESCE(v.shop_id, 0) AS shop_id, COALESCE(s.name, '') AS shop_name,
		COALESCE(v.pay_value, 0) AS pay_value, COALESCE(v.actual_value, 0) AS actual_value`
	orderColumns = `o.id, o.voucher_id, o.status, COALESCE(o.reason, '') AS reason,
		o.create_time, d.pay_by, o.pay_time, o.use_time, o.refund_time, ` + goodsColumns
	orderTables = ` tb_voucher_order o LEFT JOIN tb_order_deadline d ON d.order_id = o.id
		LEFT JOIN tb_voucher v ON v.id = o.voucher_id LEFT JOIN tb_shop s ON s.id = v.shop_id `
)

// Book answers for orders, whether they are queued or stored.
// It asks Redis before MySQL, the way orders travel, so that none is missed in between.
type Book struct {
	DB    *sqlx.DB
	Redis redis.UniversalClient
	Sales *sale.Service
}

// Get returns one of a buyer's orders.
func (b Book) Get(ctx context.Context, userID, id int64) (Order, error) {
	held, redisErr := b.held(ctx, userID, func(h sale.Held) bool { return h.OrderID == id })
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var orders []Order
	err := b.DB.SelectContext(ctx, &orders, `SELECT `+orderColumns+` FROM`+orderTables+`WHERE o.id = ? AND o.user_id = ?`, id, userID)
	if err == nil && len(orders) == 0 {
		orders, err = b.describeQueued(ctx, held)
	}
	switch {
	case err == nil && len(orders) > 0:
		err = b.addCodes(ctx, orders)
		return orders[0], err
	case len(held) > 0 && held[0].Unstored:
		return queuedOrder(held[0]), nil
	case err != nil || redisErr != nil:
		return Order{}, fmt.Errorf("%w: %w", errCannotTell, cmp.Or(err, redisErr))
	}
	return Order{}, ErrNotFound
}

// OfBuyer lists a buyer's orders, newest first, for one voucher or (with 0) for all. The first page has the queued ones too.
func (b Book) OfBuyer(ctx context.Context, userID, voucherID int64, current int) ([]Order, error) {
	offset, err := input.Offset(current, pageSize)
	if err != nil {
		return nil, err
	}
	var queued, stored []Order
	if offset == 0 {
		if queued, err = b.QueuedOf(ctx, userID); err != nil {
			return nil, err
		}
		queued = slices.DeleteFunc(queued, func(o Order) bool { return voucherID != 0 && o.VoucherID != voucherID })
	}
	err = b.DB.SelectContext(ctx, &stored, `SELECT `+orderColumns+` FROM`+orderTables+`
		WHERE o.user_id = ? AND (? = 0 OR o.voucher_id = ?) ORDER BY o.id DESC LIMIT ? OFFSET ?`, userID, voucherID, voucherID, pageSize, offset)
	if err != nil {
		return nil, err
	}
	orders := NewestFirst(append(stored, queued...), func(o Order) int64 { return o.ID })
	return orders, b.addCodes(ctx, orders)
}

// NewestFirst sorts orders by falling id. Of one that was read twice, stored and queued, it keeps the first.
func NewestFirst[T any](orders []T, id func(T) int64) []T {
	slices.SortStableFunc(orders, func(a, b T) int { return cmp.Compare(id(b), id(a)) })
	return slices.CompactFunc(orders, func(a, b T) bool { return id(a) == id(b) })
}

// QueuedOf returns a buyer's orders that have no row yet. Ask it before reading the stored ones.
func (b Book) QueuedOf(ctx context.Context, userID int64) ([]Order, error) {
	held, err := b.Sales.HeldBy(ctx, userID)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errCannotTell, err)
	}
	if held, err = b.withoutStored(ctx, held); err != nil {
		return nil, err
	}
	return b.describeQueued(ctx, held)
}

// StoreNow gives a buyer's order its row at once if it is still queued, so that it can be changed like any other.
// It fails with ErrNotFound if the order is not theirs.
func (b Book) StoreNow(ctx context.Context, userID, id int64) error {
	held, redisErr := b.held(ctx, userID, func(h sale.Held) bool { return h.OrderID == id })
	var stored bool
	if err := b.DB.GetContext(ctx, &stored, `SELECT COUNT(*) > 0 FROM tb_voucher_order WHERE id = ? AND user_id = ?`, id, userID); err != nil || stored {
		return err
	}
	if len(held) > 0 {
		_, err := store(ctx, b.DB, []Ticket{{Unit: held[0].Unit, Epoch: held[0].Epoch, At: orderid.Time(id)}}, storing{})
		return err
	}
	if redisErr != nil {
		return fmt.Errorf("%w: %w", fault.ErrBusy, redisErr)
	}
	return ErrNotFound
}

func (b Book) held(ctx context.Context, userID int64, wanted func(sale.Held) bool) ([]sale.Held, error) {
	held, err := b.Sales.HeldBy(ctx, userID)
	return slices.DeleteFunc(held, func(h sale.Held) bool { return !wanted(h) }), err
}

func (b Book) withoutStored(ctx context.Context, held []sale.Held) ([]sale.Held, error) {
	if len(held) == 0 {
		return nil, nil
	}
	ids := make([]int64, len(held))
	for i, h := range held {
		ids[i] = h.OrderID
	}
	var stored []int64
	err := mysqlx.SelectIn(ctx, b.DB, &stored, `SELECT id FROM tb_voucher_order WHERE id IN (?)`, ids)
	return slices.DeleteFunc(held, func(h sale.Held) bool { return slices.Contains(stored, h.OrderID) }), err
}

func (b Book) describeQueued(ctx context.Context, held []sale.Held) ([]Order, error) {
	if len(held) == 0 {
		return nil, nil
	}
	orders, voucherIDs := make([]Order, len(held)), make([]int64, len(held))
	for i, h := range held {
		orders[i], voucherIDs[i] = queuedOrder(h), h.VoucherID
	}
	goods, err := b.GoodsOf(ctx, voucherIDs)
	for i, o := range orders {
		orders[i].Goods = goods[o.VoucherID]
	}
	return orders, err
}

// GoodsOf describes one or more vouchers, by id.
func (b Book) GoodsOf(ctx context.Context, voucherIDs []int64) (map[int64]Goods, error) {
	var vouchers []Order
	err := mysqlx.SelectIn(ctx, b.DB, &vouchers, `
		SELECT v.id AS voucher_id, `+goodsColumns+` FROM tb_voucher v LEFT JOIN tb_shop s ON s.id = v.shop_id WHERE v.id IN (?)`, voucherIDs)
	goods := make(map[int64]Goods, len(vouchers))
	for _, voucher := range vouchers {
		goods[voucher.VoucherID] = voucher.Goods
	}
	return goods, err
}

func queuedOrder(h sale.Held) Order {
	return Order{ID: h.OrderID, VoucherID: h.VoucherID, State: Queued, CreateTime: apitime.Of(orderid.Time(h.OrderID))}
}
