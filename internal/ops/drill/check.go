package drill

import (
	"fmt"
	"maps"
	"slices"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
)

// maxExamples bounds how many problems are described in words. The counts always include every problem.
const maxExamples = 20

// Tally counts what became of the orders.
type Tally struct {
	// Acknowledged counts the orders whose id a buyer was told. Each of them is either Stored or Lost.
	Acknowledged int `json:"acknowledged"`
	Stored       int `json:"stored"`
	Lost         int `json:"lost"`
	// Duplicated counts the extra rows of one order, and the orders of one person beyond the sale's limit.
	Duplicated int `json:"duplicated"`
	// Oversold counts the units promised beyond a sale's stock. Stranded counts those neither sold nor on sale.
	Oversold int `json:"oversold"`
	Stranded int `json:"stranded"`
	// Untrue counts the other answers that MySQL contradicts.
	Untrue int `json:"untrue"`
	// Charges counts the payments that a provider took. Both counts the orders that are usable or used without their
	// money, and Neither those for which money was kept that bought no voucher.
	Charges int `json:"charges"`
	Both    int `json:"both"`
	Neither int `json:"neither"`
}

func (t Tally) clean() bool {
	return t.Lost+t.Duplicated+t.Oversold+t.Stranded+t.Untrue+t.Both+t.Neither == 0
}

func (t *Tally) add(more Tally) {
	t.Acknowledged += more.Acknowledged
	t.Stored += more.Stored
	t.Lost += more.Lost
	t.Duplicated += more.Duplicated
	t.Oversold += more.Oversold
	t.Stranded += more.Stranded
	t.Untrue += more.Untrue
	t.Charges += more.Charges
	t.Both += more.Both
	t.Neither += more.Neither
}

// findings are the checker's result: a tally for each fault, and descriptions of the first problems.
type findings struct {
	tallies  []Tally
	examples []string
}

func (f *findings) note(counter *int, count int, format string, args ...any) {
	*counter += count
	if len(f.examples) < maxExamples {
		f.examples = append(f.examples, fmt.Sprintf(format, args...))
	}
}

// buyerHistory is what the checker has learned about a buyer from the answers it has read so far.
type buyerHistory struct {
	// live is the buyer's live order at the end of the drill. knows is set once they have been told its id.
	live  ident.Order
	knows bool
	// lastAnswer is the latest answer to a purchase. For a sold_out, fault says during which fault it came.
	lastAnswer                     answerKind
	fault                          int32
	hadNoAnswer, hadUnknownOutcome bool
}

type checker struct {
	observations
	findings
	rowOf     map[ident.Order]orderRow
	histories map[buyer]buyerHistory
	// acknowledged holds the orders acknowledged so far, and askedToEnd every order that its buyer tried to cancel or
	// refund.
	acknowledged, askedToEnd map[ident.Order]bool
	// promised counts, by sale, the acknowledged orders that are lost though they should hold a unit.
	promised map[ident.Voucher]int64
	// lastFault is, by sale, the fault during which the sale last answered. Problems that belong to no single answer
	// are counted against that fault.
	lastFault map[ident.Voucher]int32
}

func newChecker(e observations) *checker {
	return &checker{
		observations: e, tallies: make([]Tally, e.faults),
		rowOf: make(map[ident.Order]orderRow, len(e.rows)), histories: make(map[buyer]buyerHistory, len(e.rows)),
		acknowledged: make(map[ident.Order]bool, len(e.rows)), askedToEnd: map[ident.Order]bool{},
		promised: map[ident.Voucher]int64{}, lastFault: map[ident.Voucher]int32{},
	}
}

// check compares what the buyers were told and charged with what MySQL holds. It is a pure function.
func check(e observations) findings {
	c := newChecker(e)
	for _, a := range e.answers {
		c.lastFault[a.sale] = a.fault
		if a.kind == askedToEnd {
			c.askedToEnd[a.order] = true
		}
	}
	live := c.indexRows()
	for _, a := range e.answers {
		c.checkAnswer(a)
	}
	c.checkHiddenOrders()
	c.checkUnits(live)
	c.checkMoney()
	return c.findings
}

// indexRows indexes the orders by id and by buyer, counts duplicates, and returns the number of live orders in each
// sale.
func (c *checker) indexRows() map[ident.Voucher]int64 {
	live := map[ident.Voucher]int64{}
	for _, r := range c.rows {
		tally := &c.tallies[c.lastFault[r.sale]]
		if _, seen := c.rowOf[r.id]; seen {
			c.note(&tally.Duplicated, 1, "order %d has two rows", r.id)
		} else if held := c.histories[r.buyer].live; held != 0 && r.live() {
			c.note(&tally.Duplicated, 1, "user %d has the live orders %d and %d in sale %d", r.user, held, r.id, r.sale)
		} else if r.unit > max(1, c.sales[r.sale].limit) {
			// With one live order for each unit, this is the only other way to pass the limit.
			c.note(&tally.Duplicated, 1, "user %d has order %d for unit %d, past the limit of sale %d", r.user, r.id, r.unit, r.sale)
		}
		c.rowOf[r.id] = r
		if r.live() {
			c.histories[r.buyer] = buyerHistory{live: r.id}
			live[r.sale]++
		}
	}
	return live
}

func (c *checker) checkAnswer(a answer) {
	tally := &c.tallies[a.fault]
	history := c.histories[a.buyer]
	r := c.rowOf[a.order]
	switch a.kind {
	case ordered:
		history.lastAnswer = ordered
		history.knows = history.knows || a.order == history.live
		c.checkOrder(a)
	case soldOut:
		history.lastAnswer, history.fault = soldOut, a.fault
		if history.knows {
			c.note(&tally.Untrue, 1, "user %d held order %d and was told that sale %d is sold out",
				a.user, history.live, a.sale)
		}
	case noAnswer:
		history.hadNoAnswer = true
	case outcomeUnknown:
		history.hadUnknownOutcome = true
	case cameAfterStop:
		if history.live != 0 {
			c.note(&tally.Untrue, 1, "user %d came after sale %d was stopped, and has order %d",
				a.user, a.sale, history.live)
		}
	case cancelled:
		c.checkState(a, "cancelled", inventory.Cancelled)
	case paid:
		if !c.askedToEnd[a.order] || r.state != inventory.Refunded {
			c.checkState(a, "paid", inventory.Paid, inventory.Redeemed)
		}
	case refundBegun:
		c.checkState(a, "accepted for a refund", inventory.Refunded)
	case redeemed:
		c.checkState(a, "redeemed", inventory.Redeemed)
	case denied:
		c.note(&tally.Untrue, 1, "order %d was acknowledged, and then said not to exist", a.order)
	}
	c.histories[a.buyer] = history
}

// checkState checks that an order has ended in one of the states that what was done to it allows.
func (c *checker) checkState(a answer, done string, allowed ...inventory.OrderState) {
	if r := c.rowOf[a.order]; !slices.Contains(allowed, r.state) {
		c.note(&c.tallies[a.fault].Untrue, 1, "order %d was %s, but is %s", a.order, done, describe(r))
	}
}

func (c *checker) checkOrder(a answer) {
	r := c.rowOf[a.order]
	if c.acknowledged[a.order] && (r.buyer == a.buyer || r.id == 0) {
		return
	}
	c.acknowledged[a.order] = true
	tally := &c.tallies[a.fault]
	tally.Acknowledged++
	mayHaveEnded := c.askedToEnd[a.order] || c.sales[a.sale].lapses
	switch {
	case r.id != 0 && r.buyer != a.buyer:
		c.note(&tally.Lost, 1, "order %d was given to user %d in sale %d, but is user %d's in sale %d",
			a.order, a.user, a.sale, r.user, r.sale)
	case r.id == 0 || r.state == inventory.Refused || (!r.live() && !mayHaveEnded):
		c.note(&tally.Lost, 1, "order %d of user %d in sale %d was acknowledged, but is %s",
			a.order, a.user, a.sale, describe(r))
	default:
		tally.Stored++
		return
	}
	if !mayHaveEnded {
		c.promised[a.sale]++
	}
}

// checkHiddenOrders finds buyers whose last answer was sold_out although they have an order that they were never told
// of. A buyer with an unanswered purchase is excused, because that purchase may have run later. After an unknown
// outcome, an order is excused if it has ended, because it may have lapsed before its buyer got through again.
func (c *checker) checkHiddenOrders() {
	for _, r := range c.rows {
		history := c.histories[r.buyer]
		excused := history.hadNoAnswer || r.state == inventory.Refused || (!r.live() && history.hadUnknownOutcome)
		if !c.acknowledged[r.id] && history.lastAnswer == soldOut && !excused {
			c.note(&c.tallies[history.fault].Untrue, 1, "user %d was told that sale %d is sold out, but has order %d",
				r.user, r.sale, r.id)
		}
	}
}

func (c *checker) checkUnits(live map[ident.Voucher]int64) {
	for _, id := range slices.Sorted(maps.Keys(c.sales)) {
		facts := c.sales[id]
		tally := &c.tallies[c.lastFault[id]]
		if over := live[id] + c.promised[id] + facts.left - facts.units; over > 0 {
			c.note(&tally.Oversold, int(over), "sale %d of %d units has promised %d and offers %d more",
				id, facts.units, live[id]+c.promised[id], facts.left)
		} else if over < 0 {
			c.note(&tally.Stranded, int(-over), "sale %d of %d units has sold %d and offers only %d more",
				id, facts.units, live[id], facts.left)
		}
	}
}

func describe(r orderRow) string {
	if r.id == 0 {
		return "not in MySQL"
	}
	return r.state.String()
}
