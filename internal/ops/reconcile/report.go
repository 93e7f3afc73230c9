package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

const usersPerQuery = 5000

// Report says what a reconcile did, and what is left for people to do. The counts are of this run alone.
type Report struct {
	// Reconciled is false if MySQL had not gone back. Only Held is filled in then.
	Reconciled       bool `json:"reconciled"`
	OrdersRecovered  int  `json:"ordersRecovered"`
	OrdersEnded      int  `json:"ordersEnded"`
	CheckoutsChecked int  `json:"checkoutsChecked"`
	LoginsEnded      int  `json:"loginsEnded"`

	// Sales are the unfinished sales, all of which are paused.
	Sales []SaleReport `json:"sales"`
	// LostSales are those that Redis had and the database lacks.
	LostSales []ident.Voucher `json:"lostSales"`
	// Refused are the orders that Redis or the provider knows, and that could not be given a unit.
	Refused []OrderReport `json:"refused"`
	// WithoutAccount are the orders that hold a unit for a user whom the database lacks.
	WithoutAccount []OrderReport `json:"withoutAccount"`
	// Owed is the money that the APIs give back once they run.
	Owed  []payment.Debt     `json:"owed"`
	Held  []order.HeldOrders `json:"held"`
	Staff []account.Member   `json:"staff"`
	// Unknown lists the kinds of change that may have been lost without a trace.
	Unknown []string `json:"unknown"`
}

// SaleReport is a sale that awaits its merchant's review.
type SaleReport struct {
	VoucherID ident.Voucher `json:"voucherId"`
	Withdrawn bool          `json:"withdrawn"`
	Note      string        `json:"note,omitempty"`
}

// OrderReport names an order. Its voucher and user are 0 if even the provider does not know them.
type OrderReport struct {
	OrderID   ident.Order   `json:"orderId,string"`
	VoucherID ident.Voucher `json:"voucherId"`
	UserID    ident.User    `json:"userId"`
}

var neverKnown = []string{
	"Payments, redemptions and refunds at the counter. A voucher that was redeemed can be redeemed once more.",
	"Redeem codes that were first shown after the backup. Those buyers find a new code on their order.",
	"Orders of ordinary vouchers and of sales that Redis no longer holds, unless they were paid online.",
	"Withdrawals of ordinary vouchers, and of sales that Redis no longer holds.",
	"Appointments, dismissals and changes of password. Check the staff listed here, who can log in again.",
	"New accounts, shops, vouchers, posts, follows, check-ins and places on waiting lists, and edits of them.",
}

const providerNotAsked = "Online payments, if any were taken: no provider is set, " +
	"so none was asked. To ask it, run again with its settings and --force."

func (r *run) finishReport(ctx context.Context) (err error) {
	report := &r.report
	report.CheckoutsChecked = len(r.traces)
	report.Unknown = slices.Clone(neverKnown)
	if len(r.Payments.Providers) == 0 {
		report.Unknown = append(report.Unknown, providerNotAsked)
	}
	for _, u := range r.unlisted {
		day := u.From.In(calendar.Zone()).Format(time.DateOnly)
		report.Unknown = append(report.Unknown, fmt.Sprintf("Payments and refunds at %s since %s, which has no bill for "+
			"them yet. Tomorrow, and before --end-holds, run: snapup reconcile --from %s --repair", u.Provider, day, day))
	}
	for sale := range r.survey.Sales {
		if _, exists := r.survey.rows[sale.ID]; !exists {
			report.LostSales = append(report.LostSales, sale.ID)
		}
	}
	slices.Sort(report.LostSales)
	if err := r.reportOrders(ctx); err != nil {
		return err
	}
	report.Owed, err = r.payments.Debts(ctx)
	if err != nil {
		return err
	}
	report.Staff, err = account.AllMembers(ctx, r.DB)
	return err
}

// reportOrders lists, of the orders that Redis or the provider knows, those that people have to look into.
func (r *run) reportOrders(ctx context.Context) error {
	ids := append(orderIDs(r.survey.entries()), inventory.OrderIDs(r.ordersOfProvider())...)
	slices.Sort(ids)
	for chunk := range slices.Chunk(slices.Compact(ids), usersPerQuery) {
		records, err := order.ByID(ctx, r.DB, chunk...)
		if err != nil {
			return err
		}
		buyers := slicex.Map(records, func(o order.Record) ident.User { return o.UserID })
		users, err := account.UsersByID(ctx, r.DB, buyers)
		if err != nil {
			return err
		}
		for _, o := range slices.Backward(records) {
			_, hasAccount := users[o.UserID]
			switch named := (OrderReport{o.ID, o.VoucherID, o.UserID}); {
			case o.State == inventory.Refused:
				r.report.Refused = append(r.report.Refused, named)
			case o.State.HoldsUnit() && !hasAccount:
				r.report.WithoutAccount = append(r.report.WithoutAccount, named)
			}
		}
	}
	return nil
}

// withEmptyLists makes JSON show a list that has nothing in it as [] and not as null.
func (r Report) withEmptyLists() Report {
	r.Sales, r.LostSales, r.Refused = orEmpty(r.Sales), orEmpty(r.LostSales), orEmpty(r.Refused)
	r.WithoutAccount, r.Owed, r.Held = orEmpty(r.WithoutAccount), orEmpty(r.Owed), orEmpty(r.Held)
	r.Staff, r.Unknown = orEmpty(r.Staff), orEmpty(r.Unknown)
	return r
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
