package report

import (
	"context"
	"slices"
	"time"

	"snapup/internal/commerce/order"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

// LineKind is what a line of a statement records.
type LineKind string

// The kinds of line. A shop earns a voucher's price when it redeems it, so only the first three change its income.
const (
	// LineRedeemed is a redemption.
	LineRedeemed LineKind = "redeemed"
	// LineUndone is the undoing of one.
	LineUndone LineKind = "undone"
	// LineTakenBack is money that went back for an order that was redeemed.
	LineTakenBack LineKind = "takenBack"
	// LineRefunded is money that went back for an order that was not.
	LineRefunded LineKind = "refunded"
	// LineUnwanted is money that went back because it paid for no order.
	LineUnwanted LineKind = "unwanted"
)

// StatementLine is one thing that happened to a shop's money.
type StatementLine struct {
	Date      string        `json:"date" doc:"YYYY-MM-DD in the server's zone."`
	Time      apitime.Time  `json:"time"`
	Kind      LineKind      `json:"kind" enum:"redeemed,undone,takenBack,refunded,unwanted"`
	OrderID   ident.Order   `json:"orderId,string"`
	VoucherID ident.Voucher `json:"voucherId"`
	Title     string        `json:"title"`
	Amount    int64         `json:"amount" doc:"In fen. Negative only for money that had seemed to go back, and did not."`
	Income    int64         `json:"income" doc:"What the line adds to the shop's income, in fen."`
	Transaction
	CashierID ident.User `json:"cashierId,omitzero" doc:"Who redeemed the order or undid that, if it is known."`
	Cashier   string     `json:"cashier,omitempty" doc:"Their nickname, or the name of the API key."`
	RefundCause
}

// linesOf makes entries into lines with all that the totals need. describe adds the rest.
func (r *Reports) linesOf(ctx context.Context, entries []entry) ([]StatementLine, error) {
	charged, err := r.chargesOf(ctx, slicex.Map(entries, func(e entry) ident.Order { return e.OrderID }))
	lines := make([]StatementLine, len(entries))
	for i, e := range entries {
		line := StatementLine{
			Date: e.Time.In(calendar.Zone()).Format(time.DateOnly), Time: apitime.Of(e.Time), Kind: e.Kind,
			OrderID: e.OrderID, VoucherID: e.VoucherID, Amount: e.Amount, CashierID: e.StaffID,
			Transaction: charged.thatPaid(e.OrderID, e.Price).Transaction,
		}
		if at := slices.IndexFunc(charged[e.OrderID], func(c charge) bool { return c.PaymentID == e.PaymentID }); at >= 0 {
			line.Transaction = charged[e.OrderID][at].Transaction
		}
		switch e.Kind {
		case LineRedeemed:
			line.Income = e.Amount
		case LineUndone, LineTakenBack:
			line.Income = -e.Amount
		}
		lines[i] = line
	}
	return lines, err
}

// describe fills in the lines' titles, cashiers and causes of refunds.
func (r *Reports) describe(ctx context.Context, lines []StatementLine) error {
	orders := slicex.Map(lines, func(l StatementLine) order.Record { return order.Record{VoucherID: l.VoucherID} })
	if err := r.orders.AddGoods(ctx, orders); err != nil {
		return err
	}
	names, err := r.staffNames(ctx, slicex.Map(lines, func(l StatementLine) ident.User { return l.CashierID }))
	if err != nil {
		return err
	}
	var refunded []ident.Order
	for _, line := range lines {
		if line.Kind == LineRefunded {
			refunded = append(refunded, line.OrderID)
		}
	}
	causes, err := r.refundCausesOf(ctx, refunded)
	for i := range lines {
		line := &lines[i]
		line.Title, line.Cashier = orders[i].Title, names[line.CashierID]
		if line.Kind == LineRefunded {
			line.RefundCause = causes[line.OrderID]
		}
	}
	return err
}
