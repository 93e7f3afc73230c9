package paykit

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/width"
)

// ErrBillNotReady means that the provider has not made a day's bill yet. Both make it by about 10:00 on the next day.
var ErrBillNotReady = errors.New("the day's bill is not ready yet")

// BillEntry is a charge or a refund in a provider's daily bill.
type BillEntry struct {
	// Number is the merchant's own for the payment, and Charge the provider's.
	Number, Charge string
	IsRefund       bool
	// RefundNumber is the number under which the refund was asked for.
	RefundNumber string
	// IsSettled is set for a refund that had reached the buyer when the bill was made.
	IsSettled bool
	// Fen is what was charged or refunded.
	Fen  int64
	Time time.Time
	// Note is what the merchant attached to the payment. A refund may lack it.
	Note string
}

// Columns finds the cells of a bill's rows by their headings.
type Columns map[string]int

// NewColumns reads a bill's headings. Brackets count as the same in either width.
func NewColumns(headings []string) Columns {
	columns := Columns{}
	for i, heading := range headings {
		columns[width.Fold.String(strings.TrimSpace(heading))] = i
	}
	return columns
}

// Cell returns a row's cell under the first of these headings that the bill has, or "".
func (c Columns) Cell(row []string, headings ...string) string {
	for _, heading := range headings {
		if i, has := c[heading]; has && i < len(row) {
			return strings.TrimSpace(row[i])
		}
	}
	return ""
}

// Require fails unless the bill has all of these headings.
func (c Columns) Require(headings ...string) error {
	for _, heading := range headings {
		if _, has := c[heading]; !has {
			return fmt.Errorf("the bill has no column %s", heading)
		}
	}
	return nil
}

// Read sets the amount and the time from the cells of a bill. A refund's amount may have a minus sign.
func (e *BillEntry) Read(yuan, beijingTime string) error {
	var badAmount, badTime error
	e.Fen, badAmount = Fen(strings.TrimPrefix(yuan, "-"))
	e.Time, badTime = time.ParseInLocation(time.DateTime, beijingTime, Beijing)
	if err := errors.Join(badAmount, badTime); err != nil {
		return fmt.Errorf("the bill's row for %s: %w", e.Number, err)
	}
	return nil
}

// StartOfDay gives the midnight in Beijing that begins the day on which a time falls.
func StartOfDay(t time.Time) time.Time {
	year, month, day := t.In(Beijing).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, Beijing)
}
