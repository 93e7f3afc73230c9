package drill

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// timeLimit is the longest that Snapup may take to reopen its sales after the backlog is stored, and to take over a
// dead worker's entries.
const timeLimit Seconds = 10

// Seconds is a duration as the report gives it.
type Seconds float64

func since(start time.Time) Seconds { return Seconds(time.Since(start).Milliseconds()) / 1000 }

func (s Seconds) String() string { return fmt.Sprintf("%.1f s", float64(s)) }

// Fault is one injected fault, with the orders acknowledged from its start until the next one's.
type Fault struct {
	Kind string `json:"kind"`
	Tally
	// Recovery is the time from removing the cause until the backlog is stored and every sale answers on every API.
	Recovery Seconds `json:"recoverySeconds"`
	// Reopening is the part of Recovery after the backlog was stored.
	Reopening Seconds `json:"reopeningSeconds"`
	// Takeover is the time from killing or freezing a worker until another worker holds its entries.
	Takeover Seconds `json:"takeoverSeconds,omitempty"`
}

// Report is the result of a drill.
type Report struct {
	OK bool `json:"ok"`
	// Interrupted is set if the drill was stopped early. It is then not OK, even if no fault did any harm.
	Interrupted bool    `json:"interrupted,omitempty"`
	Seed        uint64  `json:"seed"`
	Took        Seconds `json:"seconds"`
	Faults      []Fault `json:"faults"`
	// Total has the sums of the counts and the longest of the times.
	Total        Fault `json:"total"`
	Sales        int   `json:"sales"`
	SoldOutSales int   `json:"soldOutSales"`
	// Audits counts the audits of one sale, nearly all of them under load.
	Audits int `json:"audits"`
	// Events counts those that were read from the feed during the faults, and checked against MySQL.
	Events int64 `json:"events"`
	// Entries counts those of draws whose order was worked out again, and whose winners alone could buy.
	Entries int `json:"entries"`
	// Answers counts the requests by the code of their answer, and Orders counts the rows in MySQL by state.
	Answers map[fault.Code]int `json:"answers"`
	Orders  map[string]int     `json:"orders"`
	// Kept and Refunded count the charges by provider, as the providers' books have them at the end.
	Kept     map[string]int `json:"kept"`
	Refunded map[string]int `json:"refunded"`
	// SecondUnits counts the orders for a person's second unit of a sale.
	SecondUnits int `json:"secondUnits"`
	// Problems are wrong results, and Slow the times past their limit. Either fails the drill.
	Problems []string `json:"problems"`
	Slow     []string `json:"slow"`
	// Dir holds the logs and data, if they were kept.
	Dir string `json:"dir,omitempty"`
}

func (f *Fault) include(other Fault) {
	f.add(other.Tally)
	f.Recovery = max(f.Recovery, other.Recovery)
	f.Reopening = max(f.Reopening, other.Reopening)
	f.Takeover = max(f.Takeover, other.Takeover)
}

func (r *Report) conclude(e observations, found findings, j *answerLog, took Seconds) {
	r.Took = took
	r.Answers, r.Entries = j.codes, j.checkedEntries
	r.Orders = map[string]int{}
	r.Sales = len(e.sales)
	r.Total = Fault{Kind: "all"}
	r.Problems = append([]string{}, slices.Concat(found.examples, j.problems, r.Problems)...)
	r.Slow = []string{}
	for i := range r.Faults {
		f := &r.Faults[i]
		f.Tally = found.tallies[i]
		r.Total.include(*f)
		if max(f.Reopening, f.Takeover) > timeLimit {
			r.Slow = append(r.Slow, fmt.Sprintf("fault %d, %s: reopening took %s and the takeover %s; the limit is %s",
				i+1, f.Kind, f.Reopening, f.Takeover, timeLimit))
		}
	}
	for _, stored := range e.rows {
		r.Orders[stored.state.String()]++
		if stored.unit == secondUnit {
			r.SecondUnits++
		}
	}
	r.Kept, r.Refunded = map[string]int{}, map[string]int{}
	for _, charge := range slices.Concat(slices.Collect(maps.Values(e.charges))...) {
		if charge.refunded == 0 {
			r.Kept[charge.provider]++
		} else {
			r.Refunded[charge.provider]++
		}
	}
	soldOutSales := map[ident.Voucher]bool{}
	for _, a := range e.answers {
		if a.kind == soldOut {
			soldOutSales[a.sale] = true
		}
	}
	r.SoldOutSales = len(soldOutSales)
	r.OK = r.Total.clean() && len(r.Problems)+len(r.Slow) == 0 && !r.Interrupted
}

// Print writes the report for a terminal, a line for each kind of fault.
func (r Report) Print(out io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fault\ttimes\tacknowledged\tstored\tlost\tduplicated\toversold\tstranded\tuntrue\t"+
		"charges\tboth\tneither\trecovery\treopening\ttakeover")
	for _, name := range KindNames() {
		sum, times := Fault{Kind: name}, 0
		for _, f := range r.Faults {
			if f.Kind == name {
				sum.include(f)
				times++
			}
		}
		if times > 0 {
			sum.print(table, times)
		}
	}
	r.Total.print(table, len(r.Faults))
	_ = table.Flush()
	fmt.Fprintf(&text, "\nTimes are the longest seen. Seed %d, %s, %d sales of which %d sold out, %d audits, %d events, "+
		"%d entries of draws.\n", r.Seed, r.Took, r.Sales, r.SoldOutSales, r.Audits, r.Events, r.Entries)
	fmt.Fprintf(&text, "Answers: %s.\nOrders in MySQL: %s.\n", listCounts(r.Answers), listCounts(r.Orders))
	fmt.Fprintf(&text, "Charges kept: %s.\nCharges refunded: %s.\n", listCounts(r.Kept), listCounts(r.Refunded))
	for _, problem := range slices.Concat(r.Problems, r.Slow) {
		fmt.Fprintf(&text, "FAILED: %s\n", problem)
	}
	if r.OK {
		text.WriteString("PASSED: every acknowledged order is in MySQL once, no sale is oversold, " +
			"each charge is a voucher or a refund, and the feed agrees.\n")
	}
	if r.Interrupted {
		text.WriteString("INTERRUPTED: the figures are those of the faults so far.\n")
	}
	if r.Dir != "" {
		fmt.Fprintf(&text, "Logs and data are in %s.\n", r.Dir)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (f Fault) print(table io.Writer, times int) {
	takeover := "-"
	if f.Takeover > 0 {
		takeover = f.Takeover.String()
	}
	fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%s\n",
		f.Kind, times, f.Acknowledged, f.Stored, f.Lost, f.Duplicated, f.Oversold, f.Stranded, f.Untrue,
		f.Charges, f.Both, f.Neither, f.Recovery, f.Reopening, takeover)
}

func listCounts[Name ~string](counts map[Name]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[name], name))
	}
	return strings.Join(parts, ", ")
}
