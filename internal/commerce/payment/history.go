package payment

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

// historyMargin is how long before the newest checkout in a restored database the providers' records are read from.
// It covers any difference between a provider's clock and MySQL's.
const historyMargin = 24 * time.Hour

const idsPerQuery = 5000

// CheckProviders fails if the database has payments whose provider this Service cannot ask about them.
func (s *Service) CheckProviders(ctx context.Context) error {
	var names []string
	err := s.db.SelectContext(ctx, &names, `SELECT DISTINCT provider FROM tb_payment WHERE provider <> ?`, Demo{}.Name())
	for _, name := range names {
		if s.Providers.named(name) == nil {
			return fmt.Errorf("the database has payments through %s, which must be asked about them: "+
				"give its flags and --public-url as the API has them", name)
		}
	}
	return err
}

// History is what the providers know of this deployment's checkouts.
type History struct {
	// Traces leaves out the checkouts that closed unpaid. The oldest order comes first.
	Traces []Trace
	// Unlisted has the providers whose records end before the present.
	Unlisted []Unlisted
}

// Unlisted says from when on a provider has no records to show yet.
type Unlisted struct {
	Provider string    `json:"provider"`
	From     time.Time `json:"from"`
}

// History asks the providers about every checkout that may have changed since the database's backup, or with
// everything, about all.
func (s *Service) History(ctx context.Context, everything bool) (history History, err error) {
	// Rows that Restate has written have no URL. They must not move the start on, or a second run would miss others.
	var newest sql.NullTime
	err = s.db.GetContext(ctx, &newest, `SELECT MAX(create_time) FROM tb_payment WHERE url <> '' AND NOT ?`, everything)
	if err != nil {
		return History{}, err
	}
	since, now := time.Unix(0, 0), time.Now()
	if newest.Valid {
		since = newest.Time.Add(-historyMargin)
	}
	for _, provider := range s.Providers {
		records, err := s.records(ctx, provider, since, now.Add(historyMargin))
		if err == nil {
			err = s.addEarlierCheckouts(ctx, provider, &records)
		}
		if err != nil {
			return History{}, err
		}
		records.addRefunds()
		history.Traces = append(history.Traces, records.Checkouts...)
		if records.Until.Before(now) {
			history.Unlisted = append(history.Unlisted, Unlisted{provider.Name(), records.Until})
		}
	}
	history.Traces, err = s.ownTraces(ctx, history.Traces)
	return history, err
}

// addEarlierCheckouts adds those from before the listing that are still open in MySQL, or that have a listed refund.
func (s *Service) addEarlierCheckouts(ctx context.Context, provider Provider, records *Records) error {
	stillOpen, err := s.readWhereIn(ctx, provider.Name(), "state", []string{open})
	if err != nil {
		return err
	}
	withRefund, err := s.readWhereIn(ctx, provider.Name(), "charge", records.refundedCharges())
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, t := range records.Checkouts {
		listed[t.PaymentID] = true
	}
	for _, p := range slices.Concat(stillOpen, withRefund) {
		if listed[p.ID] {
			continue
		}
		listed[p.ID] = true
		receipt, err := provider.LookUp(ctx, p)
		if err != nil {
			return fmt.Errorf("looking up the payment of order %d at %s: %w", p.OrderID, p.Provider, err)
		}
		records.Checkouts = append(records.Checkouts,
			Trace{Receipt: receipt, price: p.Amount, OrderID: p.OrderID, provider: p.Provider})
	}
	return nil
}

// ownTraces leaves out the checkouts of other programs and deployments that use the same account at a provider.
func (s *Service) ownTraces(ctx context.Context, traces []Trace) ([]Trace, error) {
	stored, err := order.StoredReservations(ctx, s.db, slicex.Map(traces, func(t Trace) ident.Order { return t.OrderID }))
	if err != nil {
		return nil, err
	}
	traces = slices.DeleteFunc(traces, func(t Trace) bool {
		_, isKnown := stored[t.OrderID]
		return t.Progress == failed || len(t.PaymentID) != paymentIDLength || (!isKnown && !s.isOwn(t))
	})
	slices.SortStableFunc(traces, func(a, b Trace) int { return cmp.Compare(a.OrderID, b.OrderID) })
	return traces, nil
}
