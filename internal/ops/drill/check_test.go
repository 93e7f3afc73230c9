package drill

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
)

var ann, bo, cy, di = buyer{sale: 1, user: 10}, buyer{sale: 1, user: 11}, buyer{sale: 1, user: 12}, buyer{sale: 1, user: 13}

// honestSale has three units. Ann pays, Bo cancels and buys again, Cy repeats, and Di comes too late.
func honestSale() observations {
	return observations{
		faults: 1,
		sales:  map[ident.Voucher]saleFacts{1: {units: 3}},
		answers: []answer{
			{buyer: ann, kind: ordered, order: 100}, {buyer: ann, kind: paid, order: 100},
			{buyer: bo, kind: ordered, order: 101}, {buyer: bo, kind: askedToEnd, order: 101},
			{buyer: bo, kind: cancelled, order: 101}, {buyer: bo, kind: ordered, order: 102},
			{buyer: cy, kind: ordered, order: 103}, {buyer: cy, kind: ordered, order: 103},
			{buyer: di, kind: soldOut},
		},
		rows: []orderRow{
			{ann, 100, inventory.Paid}, {bo, 101, inventory.Cancelled},
			{bo, 102, inventory.Unpaid}, {cy, 103, inventory.Unpaid},
		},
	}
}

func TestCheckerSeesEachKindOfWrong(t *testing.T) {
	hear := func(more ...answer) func(*observations) {
		return func(e *observations) { e.answers = append(e.answers, more...) }
	}
	hiddenOrder := func(e *observations) {
		e.rows, e.sales[1] = append(e.rows, orderRow{di, 104, inventory.Unpaid}), saleFacts{units: 4}
	}
	lapsedHiddenOrder := func(e *observations) { e.rows = append(e.rows, orderRow{di, 104, inventory.Cancelled}) }
	secondUnitOfCy := func(limit int) func(*observations) {
		return func(e *observations) {
			e.rows = append(e.rows, orderRow{buyer{sale: 1, user: cy.user, unit: secondUnit}, 104, inventory.Unpaid})
			e.sales[1] = saleFacts{units: 4, limit: limit}
		}
	}
	for name, test := range map[string]struct {
		spoil func(*observations)
		want  Tally
	}{
		"nothing":                {func(*observations) {}, Tally{}},
		"an order removed":       {func(e *observations) { e.rows = e.rows[:3] }, Tally{Lost: 1}},
		"an order refused":       {func(e *observations) { e.rows[3].state = inventory.Refused }, Tally{Lost: 1}},
		"an order ended unasked": {func(e *observations) { e.rows[3].state = inventory.Cancelled }, Tally{Lost: 1}},
		"an order that lapsed": {func(e *observations) {
			e.rows[3].state, e.sales[1] = inventory.Cancelled, saleFacts{units: 3, left: 1, lapses: true}
		}, Tally{}},
		"a lost order's unit sold again": {func(e *observations) {
			e.rows[3], e.answers[8] = orderRow{di, 104, inventory.Unpaid}, answer{buyer: di, kind: ordered, order: 104}
		}, Tally{Lost: 1, Oversold: 1}},
		"one id for two buyers": {hear(answer{buyer: di, kind: ordered, order: 103}), Tally{Lost: 1, Oversold: 1}},
		"an order doubled": {func(e *observations) {
			e.rows = append(e.rows, e.rows[3])
		}, Tally{Duplicated: 1, Oversold: 1}},
		"a second live order": {func(e *observations) {
			e.rows = append(e.rows, orderRow{cy, 104, inventory.Unpaid})
		}, Tally{Duplicated: 1, Oversold: 1}},
		"a second unit within the limit": {secondUnitOfCy(2), Tally{}},
		"a second unit past the limit":   {secondUnitOfCy(1), Tally{Duplicated: 1}},
		"a unit too many":                {func(e *observations) { e.sales[1] = saleFacts{units: 2} }, Tally{Oversold: 1}},
		"a sold unit on sale": {func(e *observations) {
			e.sales[1] = saleFacts{units: 3, left: 1}
		}, Tally{Oversold: 1}},
		"a unit stranded":          {func(e *observations) { e.sales[1] = saleFacts{units: 4} }, Tally{Stranded: 1}},
		"a holder told sold out":   {hear(answer{buyer: cy, kind: soldOut}), Tally{Untrue: 1}},
		"an order denied":          {hear(answer{buyer: cy, kind: denied, order: 103}), Tally{Untrue: 1}},
		"a payment undone":         {func(e *observations) { e.rows[0].state = inventory.Unpaid }, Tally{Untrue: 1}},
		"a cancellation undone":    {hear(answer{buyer: cy, kind: cancelled, order: 103}), Tally{Untrue: 1}},
		"an order behind sold out": {hiddenOrder, Tally{Untrue: 1}},
		"an order behind an unknown outcome and then sold out": {func(e *observations) {
			hiddenOrder(e)
			e.answers = slices.Insert(e.answers, 8, answer{buyer: di, kind: outcomeUnknown})
		}, Tally{Untrue: 1}},
		"a lapsed order behind sold out": {lapsedHiddenOrder, Tally{Untrue: 1}},
		"an order that lapsed while its outcome was unknown": {func(e *observations) {
			lapsedHiddenOrder(e)
			e.answers = slices.Insert(e.answers, 8, answer{buyer: di, kind: outcomeUnknown})
		}, Tally{}},
		"a buyer refused after a withdrawal": {hear(answer{buyer: buyer{sale: 1, user: 14}, kind: cameAfterStop}), Tally{}},
		"an order after a withdrawal": {func(e *observations) {
			e.answers = slices.Insert(e.answers, 6, answer{buyer: cy, kind: cameAfterStop})
		}, Tally{Untrue: 1}},
		"an unanswered request that ran late": {func(e *observations) {
			hiddenOrder(e)
			e.answers = slices.Insert(e.answers, 8, answer{buyer: di, kind: noAnswer})
		}, Tally{}},
	} {
		t.Run(name, func(t *testing.T) {
			e := honestSale()
			test.spoil(&e)
			var report Report
			report.Faults = make([]Fault, e.faults)
			report.conclude(e, check(e), newAnswerLog(), 0)
			got := report.Total.Tally
			if got.Acknowledged < 4 || got.Acknowledged != got.Stored+got.Lost {
				t.Errorf("the orders do not add up: %+v", got)
			}
			got.Acknowledged, got.Stored = 0, 0
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("-want +got:\n%s%v", diff, report.Problems)
			}
			if clean := test.want.clean(); report.OK != clean || (len(report.Problems) == 0) != clean {
				t.Errorf("ok is %v, with the problems %v", report.OK, report.Problems)
			}
		})
	}
}

func TestCheckerFailsWhicheverOrderIsRemovedOrDoubled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := observations{faults: 5, sales: map[ident.Voucher]saleFacts{}}
		for i, number := range rapid.SliceOfN(rapid.Int64Range(1, 4), 1, 50).Draw(t, "sales") {
			sale := ident.Voucher(number)
			who, id := buyer{sale: sale, user: ident.User(i + 1)}, ident.Order(100+i)
			e.answers = append(e.answers, answer{buyer: who, kind: ordered, order: id, fault: int32(i / 10)})
			e.rows = append(e.rows, orderRow{who, id, inventory.Unpaid})
			e.sales[sale] = saleFacts{units: e.sales[sale].units + 1}
		}
		if found := check(e); len(found.examples) > 0 {
			t.Fatalf("honest evidence failed: %v", found.examples)
		}
		at, rows := rapid.IntRange(0, len(e.rows)-1).Draw(t, "at"), e.rows
		e.rows = slices.Delete(slices.Clone(rows), at, at+1)
		if found := check(e); found.tallies[at/10].Lost != 1 {
			t.Fatalf("a removed order is not put down to its fault: %+v", found)
		}
		e.rows = append(rows, rows[at])
		if found := check(e); !slices.ContainsFunc(found.tallies, func(t Tally) bool { return t.Duplicated == 1 }) {
			t.Fatalf("a doubled order passed: %+v", found)
		}
	})
}

func TestSlowRecoveryFailsTheDrill(t *testing.T) {
	for _, slow := range []Fault{{Reopening: timeLimit + 1}, {Takeover: timeLimit + 1}} {
		report := Report{Faults: []Fault{slow}}
		report.conclude(honestSale(), check(honestSale()), newAnswerLog(), 0)
		if report.OK || len(report.Slow) != 1 {
			t.Errorf("%+v passed", slow)
		}
	}
}
