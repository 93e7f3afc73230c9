package payment

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"snapup/internal/platform/paykit"
)

// billLister lists one day's charges and refunds of the payments whose numbers isWanted accepts.
type billLister func(ctx context.Context, day time.Time, isWanted func(string) bool) ([]paykit.BillEntry, error)

// dailyBills reads the bills that a provider makes for each day in Beijing, once that day is over.
type dailyBills struct {
	list billLister
	// history is how far back they are read.
	history time.Duration

	// turn is held while refundsByDay is used, so that many payments share one download.
	turn chan struct{}
	// refundsByDay has the numbers of each payment's refunds, by the Unix time at which the day starts.
	refundsByDay map[int64]map[string][]string
}

func newDailyBills(list billLister, history time.Duration) *dailyBills {
	return &dailyBills{
		list: list, history: history, turn: make(chan struct{}, 1), refundsByDay: map[int64]map[string][]string{},
	}
}

func (b *dailyBills) firstDay() time.Time { return paykit.StartOfDay(time.Now().Add(-b.history)) }

// days gives the start of each day in a period that can have a bill.
func (b *dailyBills) days(from, until time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		end := earlierOf(until, paykit.StartOfDay(time.Now()))
		for day := laterOf(paykit.StartOfDay(from), b.firstDay()); day.Before(end); day = day.AddDate(0, 0, 1) {
			if !yield(day) {
				return
			}
		}
	}
}

func earlierOf(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func laterOf(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// records lists a period as far as there are bills for it. A refund that had not reached the buyer is left pending.
func (b *dailyBills) records(ctx context.Context, from, until time.Time) (Records, error) {
	records := Records{Until: earlierOf(until, paykit.StartOfDay(time.Now()))}
	if from.Before(b.firstDay()) {
		records.From = b.firstDay()
	}
	for day := range b.days(from, until) {
		entries, err := b.list(ctx, day, paymentIDPattern.MatchString)
		if errors.Is(err, paykit.ErrBillNotReady) {
			records.Until = day
			break
		}
		if err != nil {
			return Records{}, fmt.Errorf("the bill of %s: %w", day.Format(time.DateOnly), err)
		}
		for _, entry := range entries {
			if !entry.Time.Before(from.Truncate(time.Second)) && entry.Time.Before(until) {
				records.addBillEntry(entry)
			}
		}
	}
	return records, nil
}

func (r *Records) addBillEntry(entry paykit.BillEntry) {
	if entry.IsRefund {
		refund := pastRefund{reference: entry.RefundNumber, charge: entry.Charge, amount: entry.Fen}
		if entry.IsSettled {
			refund.progress = succeeded
		}
		r.Refunds = append(r.Refunds, refund)
		return
	}
	r.Checkouts = append(r.Checkouts, Trace{
		Reservation: reservationIn(entry.Note), price: entry.Fen,
		Receipt: Receipt{
			PaymentID: entry.Number, Session: entry.Number, Progress: succeeded,
			Charge: entry.Charge, Amount: entry.Fen, Currency: currency, PaidAt: entry.Time,
		},
	})
}

// refundNumbers finds a payment's refunds in the bills since it was paid. That is the only way to learn of a refund
// that staff have made at the provider, and that was not notified.
func (b *dailyBills) refundNumbers(ctx context.Context, paymentID string, paidAt time.Time) (all []string, err error) {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	firstDay := b.firstDay().Unix()
	maps.DeleteFunc(b.refundsByDay, func(day int64, _ map[string][]string) bool { return day < firstDay })
	for day := range b.days(paidAt, time.Now()) {
		refunds, err := b.refundsOn(ctx, day)
		if errors.Is(err, paykit.ErrBillNotReady) {
			break
		}
		if err != nil {
			return nil, err
		}
		all = append(all, refunds[paymentID]...)
	}
	return all, nil
}

func (b *dailyBills) refundsOn(ctx context.Context, day time.Time) (map[string][]string, error) {
	if refunds, isKnown := b.refundsByDay[day.Unix()]; isKnown {
		return refunds, nil
	}
	entries, err := b.list(ctx, day, paymentIDPattern.MatchString)
	if err != nil {
		return nil, err
	}
	refunds := map[string][]string{}
	for _, entry := range entries {
		if entry.IsRefund && entry.RefundNumber != "" {
			refunds[entry.Number] = append(refunds[entry.Number], entry.RefundNumber)
		}
	}
	b.refundsByDay[day.Unix()] = refunds
	return refunds, nil
}
