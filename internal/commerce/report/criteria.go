package report

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// Criteria say which orders to find, for a search or an export. Every part that is given must match.
type Criteria struct {
	Scope
	ID    string `query:"id" doc:"An order's id."`
	Phone string `query:"phone" doc:"The buyer's whole number."`
	State string `query:"state" doc:"queued needs id or phone."`
}

// question is Criteria that have been checked and looked up.
type question struct {
	// stored is the stored orders that match, apart from the order's id.
	stored selection
	// orderID and state are nil unless they were given.
	orderID *ident.Order
	state   *inventory.OrderState
	// hasNoBuyer is set if the phone has no account. That is no error, so that staff cannot learn who has one.
	hasNoBuyer bool
}

func (r *Reports) questionOf(ctx context.Context, by account.Staff, c Criteria) (q question, err error) {
	covered, err := r.vouchersOf(ctx, by, c.Scope)
	if err != nil {
		return q, err
	}
	q.stored = selectAll(covered)
	if name := strings.ToLower(strings.TrimSpace(c.State)); name != "" {
		q.state = new(inventory.OrderState)
		if q.state.UnmarshalText([]byte(name)) != nil {
			return q, fault.Field("state", "必须是以下之一：%s", "must be one of %s", strings.Join(inventory.OrderStateNames, ", "))
		}
		q.stored.states = []int{int(*q.state)}
	}
	if digits := strings.Join(strings.Fields(width.Fold.String(c.ID)), ""); digits != "" {
		id, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return q, fault.Field("id", "订单号只含数字", "must be an order's id, which is all digits")
		}
		q.orderID = new(ident.Order(id))
	}
	switch {
	case strings.TrimSpace(c.Phone) != "":
		q.stored.userID, err = r.userOf(ctx, c.Phone)
		q.hasNoBuyer = q.stored.userID == 0
	case q.orderID == nil && q.state != nil && *q.state == inventory.Queued:
		err = fault.Field("state", "排队中的订单只能按订单号或手机号查找", "queued orders are found by id or phone only")
	}
	return q, err
}

// excludes reports whether an order that was found by its id or its buyer fails the other criteria.
func (q question) excludes(o order.Record) bool {
	return !q.stored.has(o.VoucherID) || (q.state != nil && o.State != *q.state) ||
		(q.stored.userID != 0 && o.UserID != q.stored.userID)
}

// userOf returns 0 for a phone without an account.
func (r *Reports) userOf(ctx context.Context, typed string) (userID ident.User, err error) {
	phone, err := account.NormalizePhone("phone", typed)
	if err == nil {
		err = r.db.GetContext(ctx, &userID, `SELECT COALESCE(MAX(id), 0) FROM tb_user WHERE phone = ?`, phone)
	}
	return userID, err
}

func (r *Reports) findByID(ctx context.Context, id ident.Order) ([]order.Record, error) {
	found, err := r.orders.Record(ctx, id)
	if errors.Is(err, order.ErrNotFound) {
		return nil, nil
	}
	return []order.Record{found}, err
}
