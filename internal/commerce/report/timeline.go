package report

import (
	"context"
	"slices"
	"strings"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/mysqlx"
)

const (
	maxTimelineOrders = 200
	maxTimelineEvents = 2000
)

// Buyer names one person, by either field.
type Buyer struct {
	Phone  string `query:"phone"`
	UserID int64  `query:"userId"`
}

// Happening is one line of a timeline.
type Happening struct {
	Time      apitime.Time `json:"time" db:"event_time"`
	OrderID   int64        `json:"orderId,string,omitempty" db:"order_id"`
	VoucherID int64        `json:"voucherId" db:"voucher_id"`
	Title     string       `json:"title" db:"title"`
	Event     order.Event  `json:"event" db:"event" enum:"waiting,placed,queued,refused,paid,cancelled,expired,refund_started,refunded,refund_failed,redeemed,redeem_undone,payment_unwanted,payment_returned"`
	Actor     string       `json:"actor" db:"actor" enum:"buyer,staff,provider,system"`
	ActorName string       `json:"actorName,omitempty" db:"actor_name" doc:"The member of staff."`
	Reason    string       `json:"reason,omitempty" db:"reason"`
}

// Timeline tells what happened to a buyer's latest orders in the caller's shops, newest first.
func (r *Reports) Timeline(ctx context.Context, by account.Staff, buyer Buyer) ([]Happening, error) {
	covered, err := r.vouchersOf(ctx, by, Scope{})
	if err != nil {
		return nil, err
	}
	s, byPhone := selectAll(covered), strings.TrimSpace(buyer.Phone) != ""
	if s.userID = buyer.UserID; byPhone == (buyer.UserID != 0) {
		return nil, fault.Field("phone", "请给出 phone 或 userId 之一", "give either phone or userId")
	}
	if byPhone {
		if s.userID, err = r.userOf(ctx, buyer.Phone); err != nil || s.userID == 0 {
			return nil, err
		}
	}
	orders, err := r.ofBuyer(ctx, s, maxTimelineOrders)
	if err != nil {
		return nil, err
	}
	timeline, err := r.historyOf(ctx, orders)
	if err != nil {
		return nil, err
	}
	var waits []Happening
	err = r.db.SelectContext(ctx, &waits, `
		SELECT w.join_time AS event_time, w.voucher_id, v.title, 'waiting' AS event, 'buyer' AS actor
		FROM tb_waiting w JOIN tb_voucher v ON v.id = w.voucher_id WHERE w.user_id = ? LIMIT ?`, s.userID, maxTimelineEvents)
	timeline = append(timeline, slices.DeleteFunc(waits, func(h Happening) bool { return !s.has(h.VoucherID) })...)
	slices.SortStableFunc(timeline, func(a, b Happening) int { return b.Time.Compare(a.Time.Time) })
	return timeline, err
}

// historyOf joins the recorded events to those that an order's row implies. Each order's come newest first.
func (r *Reports) historyOf(ctx context.Context, orders []order.Record) (history []Happening, err error) {
	if len(orders) == 0 {
		return nil, nil
	}
	ids := make([]int64, len(orders))
	for i, o := range orders {
		ids[i] = o.ID
	}
	var recorded []Happening
	err = mysqlx.SelectIn(ctx, r.db, &recorded, `
		SELECT e.order_id, e.event_time, e.event, e.actor, e.reason, COALESCE(u.nick_name, '') AS actor_name
		FROM tb_order_event e LEFT JOIN tb_user u ON e.actor = 'staff' AND u.id = e.actor_id
		WHERE e.order_id IN (?) ORDER BY e.event_time DESC LIMIT ?`, ids, maxTimelineEvents)
	events := map[int64][]Happening{}
	for _, h := range recorded {
		events[h.OrderID] = append(events[h.OrderID], h)
	}
	for _, o := range orders {
		for _, h := range append(events[o.ID], implied(o, events[o.ID])...) {
			h.OrderID, h.VoucherID, h.Title = o.ID, o.VoucherID, o.Title
			history = append(history, h)
		}
	}
	return history, err
}

// implied is what storing an order does without writing an event.
func implied(o order.Record, recorded []Happening) []Happening {
	placed, outcome := Happening{Time: o.CreateTime, Event: "placed", Actor: "buyer"}, Happening{Time: o.CreateTime, Actor: order.System.Kind}
	switch {
	case o.State == order.Queued || o.State == order.Refused:
		outcome.Event, outcome.Reason = order.Event(o.State.String()), o.Reason
	case !o.PayTime.IsZero() && !slices.ContainsFunc(recorded, func(h Happening) bool { return h.Event == order.EventPaid }):
		outcome.Event, outcome.Time = order.EventPaid, o.PayTime
	default:
		return []Happening{placed}
	}
	return []Happening{outcome, placed}
}
