package audit

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"snapup/internal/commerce/order/ingest"
)

// shownOrders keeps a terminal readable. The JSON form lists more.
const shownOrders = 20

// Print writes the report for a terminal.
func (r Report) Print(out io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, "voucher\tunits\tleft\toffered\tqueued\tstored\treturning\tverdict\t")
	for _, s := range r.Sales {
		verdict := "FAILED"
		if s.OK {
			verdict = "ok"
		}
		_, _ = fmt.Fprintf(table, "%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t\n",
			s.VoucherID, s.Total, s.Left, s.Offered, s.Queued, s.Stored, s.Returning, verdict)
	}
	_ = table.Flush()
	for _, s := range r.Sales {
		for _, problem := range s.Problems {
			fmt.Fprintf(&text, "\nvoucher %d, %s: %s\n", s.VoucherID, problem.Kind, problem.Detail)
			shown := problem.OrderIDs[:min(len(problem.OrderIDs), shownOrders)]
			if len(shown) > 0 {
				fmt.Fprintf(&text, "  %d of %d orders: %s\n", len(shown), problem.Orders, strings.Join(shown, " "))
			}
		}
	}
	for _, gap := range r.Gaps {
		fmt.Fprintf(&text,
			"\nwarning: API %s was last seen at %s with %d unstored orders, and %s was rebuilt without it.\n",
			gap.Instance, gap.LastSeen.Local().Format(time.RFC3339), gap.Unstored, gap.Stream)
		text.WriteString("  If Redis lost data then, those orders and its last second's may be lost. " +
			"--repair clears this warning.\n")
	}
	if r.DeadLetters > 0 {
		fmt.Fprintf(&text, "\nwarning: %s holds %d entries; see order-worker --replay-dead --dry-run.\n",
			ingest.DeadStream, r.DeadLetters)
	}
	if len(r.Repaired) > 0 {
		fmt.Fprintf(&text, "\nrebuilt: %v\n", r.Repaired)
	}
	_, err := io.WriteString(out, text.String())
	return err
}
