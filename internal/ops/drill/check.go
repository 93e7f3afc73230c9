package drill

import (
	"fmt"
	"maps"
	"slices"

	"snapup/internal/commerce/inventory"
)

// maxExamples bounds the findings that are spelled out; the counts are always whole.
const maxExamples = 20

// word is what a buyer heard, as far as the checker cares.
type word uint8

const (
	// ordered is a success or an already_bought: either names an order.
	ordered word = iota
	soldOut
	// silence is a purchase with no answer at all, which may still run at any later time.
	silence
	askedToCancel
	cancelled
	paid
	// denied is a not_found for an order that the buyer was told they have.
	denied
)

// buyer is one person in one sale. Their requests never overlap.
type buyer struct{ sale, user int64 }

type answer struct {
	buyer
	order int64
	// fault is the index of the last fault that had begun.
	fault int32
	word  word
}

type row struct {
	buyer
	id    int64
	state inventory.OrderState
}

func (r row) live() bool {
	return r.state != inventory.Cancelled && r.state != inventory.Refunded && r.state != inventory.Refused
}

// saleFacts are a sale's terms, and the stock that shoppers see at the end.
type saleFacts struct {
	units, left int64
	lapses      bool
}

// evidence is every answer in the order given, and MySQL's orders once all has come to rest.
type evidence struct {
	faults  int
	answers []answer
	rows    []row
	sales   map[int64]saleFacts
}

// Tally counts what became of the orders.
type Tally struct {
	// Acknowledged orders were named to a buyer. Each is either Stored or Lost.
	Acknowledged int `json:"acknowledged"`
	Stored       int `json:"stored"`
	Lost         int `json:"lost"`
	// Duplicated are second rows of an order and second live orders of a buyer.
	Duplicated int `json:"duplicated"`
	// Oversold and Stranded count units: promised beyond the sale's, and neither sold nor on sale.
	Oversold int `json:"oversold"`
	Stranded int `json:"stranded"`
	// Untrue are the other answers that MySQL contradicts.
	Untrue int `json:"untrue"`
}

func (t Tally) clean() bool { return t.Lost+t.Duplicated+t.Oversold+t.Stranded+t.Untrue == 0 }

func (t *Tally) add(more Tally) {
	*t = Tally{
		t.Acknowledged + more.Acknowledged, t.Stored + more.Stored, t.Lost + more.Lost, t.Duplicated + more.Duplicated,
		t.Oversold + more.Oversold, t.Stranded + more.Stranded, t.Untrue + more.Untrue,
	}
}

// findings has a tally for each fault.
type findings struct {
	tallies  []Tally
	examples []string
}

func (f *findings) note(counter *int, count int, format string, args ...any) {
	if *counter += count; len(f.examples) < maxExamples {
		f.examples = append(f.examples, fmt.Sprintf(format, args...))
	}
}

// course is what the checker knows of a buyer so far.
type course struct {
	// live is their live order at the end, and knows is set once they have been told of it.
	live  int64
	knows bool
	// lastWord is their latest answer to a purchase, which came during fault.
	lastWord word
	fault    int32
	silenced bool
}

type checker struct {
	evidence
	findings
	rowOf   map[int64]row
	courses map[buyer]course
	// named are the acknowledged orders so far, and askedToEnd all those that their buyer tried to cancel.
	named, askedToEnd map[int64]bool
	// promised counts, by sale, the acknowledged orders that are lost though they should hold a unit.
	promised map[int64]int64
	// lastFault is, by sale, the fault during which it last answered.
	lastFault map[int64]int32
}

// check judges the evidence. It is a pure function.
func check(e evidence) findings {
	c := checker{
		evidence: e, findings: findings{tallies: make([]Tally, e.faults)},
		rowOf: make(map[int64]row, len(e.rows)), courses: make(map[buyer]course, len(e.rows)),
		named: make(map[int64]bool, len(e.rows)), askedToEnd: map[int64]bool{},
		promised: map[int64]int64{}, lastFault: map[int64]int32{},
	}
	for _, a := range e.answers {
		c.lastFault[a.sale] = a.fault
		if a.word == askedToCancel {
			c.askedToEnd[a.order] = true
		}
	}
	live := c.indexRows()
	for _, a := range e.answers {
		c.checkAnswer(a)
	}
	c.checkHiddenOrders()
	c.checkUnits(live)
	return c.findings
}

// indexRows returns the number of live orders in each sale.
func (c *checker) indexRows() map[int64]int64 {
	live := map[int64]int64{}
	for _, r := range c.rows {
		tally := &c.tallies[c.lastFault[r.sale]]
		if _, seen := c.rowOf[r.id]; seen {
			c.note(&tally.Duplicated, 1, "order %d has two rows", r.id)
		} else if held := c.courses[r.buyer].live; held != 0 && r.live() {
			c.note(&tally.Duplicated, 1, "user %d has the live orders %d and %d in sale %d", r.user, held, r.id, r.sale)
		}
		if c.rowOf[r.id] = r; r.live() {
			c.courses[r.buyer] = course{live: r.id}
			live[r.sale]++
		}
	}
	return live
}

func (c *checker) checkAnswer(a answer) {
	tally, so, r := &c.tallies[a.fault], c.courses[a.buyer], c.rowOf[a.order]
	switch a.word {
	case ordered:
		so.lastWord, so.knows = ordered, so.knows || a.order == so.live
		c.checkOrder(a)
	case soldOut:
		if so.lastWord, so.fault = soldOut, a.fault; so.knows {
			c.note(&tally.Untrue, 1, "user %d held order %d and was told that sale %d is sold out", a.user, so.live, a.sale)
		}
	case silence:
		so.silenced = true
	case cancelled:
		if r.state != inventory.Cancelled {
			c.note(&tally.Untrue, 1, "order %d was cancelled, but is %s", a.order, describe(r))
		}
	case paid:
		if r.state != inventory.Paid {
			c.note(&tally.Untrue, 1, "order %d was paid, but is %s", a.order, describe(r))
		}
	case denied:
		c.note(&tally.Untrue, 1, "order %d was acknowledged, and then said not to exist", a.order)
	}
	c.courses[a.buyer] = so
}

func (c *checker) checkOrder(a answer) {
	r := c.rowOf[a.order]
	if c.named[a.order] && (r.buyer == a.buyer || r.id == 0) {
		return
	}
	c.named[a.order] = true
	tally := &c.tallies[a.fault]
	tally.Acknowledged++
	mayHaveEnded := c.askedToEnd[a.order] || c.sales[a.sale].lapses
	switch {
	case r.id != 0 && r.buyer != a.buyer:
		c.note(&tally.Lost, 1, "order %d was given to user %d in sale %d, but is user %d's in sale %d", a.order, a.user, a.sale, r.user, r.sale)
	case r.id == 0 || r.state == inventory.Refused || (!r.live() && !mayHaveEnded):
		c.note(&tally.Lost, 1, "order %d of user %d in sale %d was acknowledged, but is %s", a.order, a.user, a.sale, describe(r))
	default:
		tally.Stored++
		return
	}
	if !mayHaveEnded {
		c.promised[a.sale]++
	}
}

// checkHiddenOrders finds buyers who left on a sold_out with an order that nobody told them of.
func (c *checker) checkHiddenOrders() {
	for _, r := range c.rows {
		if so := c.courses[r.buyer]; so.live == r.id && !so.knows && so.lastWord == soldOut && !so.silenced {
			c.note(&c.tallies[so.fault].Untrue, 1, "user %d was told that sale %d is sold out, but has order %d", r.user, r.sale, r.id)
		}
	}
}

func (c *checker) checkUnits(live map[int64]int64) {
	for _, id := range slices.Sorted(maps.Keys(c.sales)) {
		facts, tally := c.sales[id], &c.tallies[c.lastFault[id]]
		if over := live[id] + c.promised[id] + facts.left - facts.units; over > 0 {
			c.note(&tally.Oversold, int(over), "sale %d of %d units has promised %d and offers %d more", id, facts.units, live[id]+c.promised[id], facts.left)
		} else if over < 0 {
			c.note(&tally.Stranded, int(-over), "sale %d of %d units has sold %d and offers only %d more", id, facts.units, live[id], facts.left)
		}
	}
}

func describe(r row) string {
	if r.id == 0 {
		return "not in MySQL"
	}
	return r.state.String()
}
