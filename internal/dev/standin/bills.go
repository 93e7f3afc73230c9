package standin

import (
	"fmt"
	"slices"
	"time"
)

var beijing = time.FixedZone("CST", 8*3600)

func beijingTime(t time.Time) string { return t.In(beijing).Format(time.DateTime) }

func beijingDate(t time.Time) string { return t.In(beijing).Format(time.DateOnly) }

func yuan(fen int64) string { return fmt.Sprintf("%d.%02d", fen/100, fen%100) }

// isPastDate reports whether a text is the date of a day that is over in Beijing.
func isPastDate(date string) bool {
	_, err := time.Parse(time.DateOnly, date)
	return err == nil && date < beijingDate(time.Now())
}

// billRow is a charge, or one of its refunds.
type billRow struct {
	at       time.Time
	checkout *checkout
	refund   *refund
}

// billOf lists a day's charges, and those of its refunds that stand in one of these ways.
func (l *ledger) billOf(date string, outcomes ...Outcome) (rows []billRow) {
	for _, c := range l.checkouts {
		if c.stage == paid && beijingDate(c.paidAt) == date {
			rows = append(rows, billRow{c.paidAt, c, nil})
		}
	}
	for _, r := range l.refunds {
		if beijingDate(r.created) == date && slices.Contains(outcomes, r.outcome) {
			rows = append(rows, billRow{r.created, r.of, r})
		}
	}
	return rows
}
