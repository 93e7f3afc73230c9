package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"snapup/internal/commerce/payment"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/input"
)

// maxPeriodDays is a quarter of a year, which is also as far back as WeChat Pay has bills.
const maxPeriodDays = 92

// Period has the flags that compare some days' payments with the providers' records.
type Period struct {
	From   string `help:"Only compare the payments and refunds from this day on with the providers' records." placeholder:"DAY" env:"-"`
	To     string `help:"The last day to compare. Default: today." placeholder:"DAY" env:"-"`
	Repair bool   `help:"Also record what the providers say where they differ. That may start refunds." env:"-"`
}

// Bounds returns the start of the first day, and that of the day after the last, in the deployment's zone.
func (p Period) Bounds() (from, until time.Time, err error) {
	first, badFrom := input.Date("--from", p.From)
	last, badTo := input.Date("--to", cmp.Or(p.To, calendar.Now().Format(time.DateOnly)))
	switch err = cmp.Or(badFrom, badTo); {
	case err != nil:
	case last.Before(first):
		err = errors.New("--from is after the last day to compare")
	case !last.Before(first.AddDate(0, 0, maxPeriodDays)):
		err = fmt.Errorf("--from and --to may span at most %d days", maxPeriodDays)
	}
	return calendar.StartOf(first, calendar.Zone()), calendar.StartOf(last.AddDate(0, 0, 1), calendar.Zone()), err
}

// Comparisons is the report on a Period.
type Comparisons struct {
	From      time.Time            `json:"from"`
	Until     time.Time            `json:"until"`
	Providers []payment.Comparison `json:"providers"`
}

var differenceTexts = map[payment.DifferenceKind]string{
	payment.UnrecordedCharge: "the provider took money that Snapup has not recorded",
	payment.MissingCharge:    "Snapup has recorded money that the provider did not take",
	payment.AmountDiffers:    "the amounts differ",
	payment.RefundDiffers:    "the refunds differ",
	payment.DisputeDiffers:   "only one side has a dispute open",
}

// Unrepaired counts the differences that still stand.
func (c Comparisons) Unrepaired() (count int) {
	for _, comparison := range c.Providers {
		for _, d := range comparison.Differences {
			if !d.Repaired {
				count++
			}
		}
	}
	return count
}

// Print writes the report for a terminal.
func (c Comparisons) Print(out io.Writer) error {
	var text strings.Builder
	for _, p := range c.Providers {
		fmt.Fprintf(&text, "%s: %d payments compared, %d differ; %d charges are other programs'.\n",
			p.Provider, p.Compared, len(p.Differences), p.Foreign)
		if p.ListedFrom.After(c.From) {
			fmt.Fprintf(&text, "  It keeps no bills from before %s, so an earlier charge that Snapup lacks does not show.\n",
				p.ListedFrom.In(calendar.Zone()).Format(time.DateOnly))
		}
		if p.ListedUntil.Before(c.Until) && p.ListedUntil.Before(time.Now()) {
			fmt.Fprintf(&text, "  Its bills end at %s, so a later charge that Snapup lacks does not show yet.\n",
				p.ListedUntil.In(calendar.Zone()).Format("2006-01-02 15:04"))
		}
		for _, d := range p.Differences {
			fmt.Fprintf(&text, "  order %d, charge %q: %s. Snapup: %s. Provider: %s.",
				d.OrderID, d.Charge, differenceTexts[d.Kind], d.Here, d.There)
			if d.Repaired {
				text.WriteString(" Repaired.")
			}
			text.WriteString("\n")
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}
