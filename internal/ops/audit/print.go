package audit

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"snapup/internal/commerce/sale"
)

// shownOrders keeps a terminal readable; the JSON has more.
const shownOrders = 20

// Print writes the report for a terminal.
func (r Report) Print(out io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, "voucher\tunits\tleft\toffered\tqueued\tstored\treturning\tverdict\t")
	for _, v := range r.Sales {
		verdict := map[bool]string{true: "ok", false: "FAILED"}[v.OK]
		_, _ = fmt.Fprintf(table, "%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t\n", v.VoucherID, v.Total, v.Left, v.Offered, v.Queued, v.Stored, v.Returning, verdict)
	}
	_ = table.Flush()
	for _, v := range r.Sales {
		for _, problem := range v.Problems {
			fmt.Fprintf(&text, "\nvoucher %d, %s: %s\n", v.VoucherID, problem.Kind, problem.Detail)
			if shown := problem.OrderIDs[:min(len(problem.OrderIDs), shownOrders)]; len(shown) > 0 {
				fmt.Fprintf(&text, "  %d of %d orders: %s\n", len(shown), problem.Orders, strings.Join(shown, " "))
			}
		}
	}
	for _, gap := range r.Gaps {
		fmt.Fprintf(&text, "\nwarning: API %s was last seen at %s with %d unstored orders, and %s was rebuilt without it.\n"+
			"  If Redis lost data then, those orders and its last second's may be lost. --repair clears this warning.\n",
			gap.Instance, gap.LastSeen.Local().Format(time.RFC3339), gap.Unstored, gap.Stream)
	}
	if r.DeadLetters > 0 {
		fmt.Fprintf(&text, "\nwarning: %s holds %d entries; see order-worker --replay-dead --dry-run.\n", sale.DeadStream, r.DeadLetters)
	}
	if len(r.Repaired) > 0 {
		fmt.Fprintf(&text, "\nrebuilt: %v\n", r.Repaired)
	}
	_, err := io.WriteString(out, text.String())
	return err
}
