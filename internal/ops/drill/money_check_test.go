package drill

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
)

func TestTheMoneyCheckCatchesBothAndNeither(t *testing.T) {
	const noRow = inventory.Queued
	kept := chargeFacts{amount: price}
	refunded := chargeFacts{amount: price, refunded: price, recordedReturn: price}
	aFenShort := chargeFacts{amount: price, refunded: price - 1, recordedReturn: price - 1}
	unrecorded := chargeFacts{amount: price, refunded: price}
	for name, test := range map[string]struct {
		state   inventory.OrderState
		charges []chargeFacts
		told    []answerKind
		want    Tally
	}{
		"a voucher":                      {state: inventory.Paid, charges: []chargeFacts{kept}, told: []answerKind{paid}},
		"a used voucher":                 {state: inventory.Redeemed, charges: []chargeFacts{kept}, told: []answerKind{paid, redeemed}},
		"a refund":                       {state: inventory.Refunded, charges: []chargeFacts{refunded}, told: []answerKind{paid, askedToEnd, refundBegun}},
		"late money given back":          {state: inventory.Cancelled, charges: []chargeFacts{refunded}},
		"a second charge given back":     {state: inventory.Paid, charges: []chargeFacts{refunded, kept}},
		"a voucher and its refund":       {inventory.Paid, []chargeFacts{refunded}, nil, Tally{Both: 1}},
		"a used voucher and a refund":    {inventory.Redeemed, []chargeFacts{refunded}, nil, Tally{Both: 1}},
		"both charges given back":        {inventory.Paid, []chargeFacts{refunded, refunded}, nil, Tally{Both: 1}},
		"a voucher never paid for":       {inventory.Paid, nil, nil, Tally{Both: 1}},
		"late money kept":                {inventory.Cancelled, []chargeFacts{kept}, nil, Tally{Neither: 1}},
		"money that nobody noticed":      {inventory.Unpaid, []chargeFacts{kept}, nil, Tally{Neither: 1}},
		"a second charge kept":           {inventory.Paid, []chargeFacts{kept, kept}, nil, Tally{Neither: 1}},
		"a refund that never left":       {inventory.Refunded, []chargeFacts{kept}, nil, Tally{Neither: 1}},
		"a refund that is stuck":         {inventory.Refunding, []chargeFacts{kept}, nil, Tally{Neither: 1}},
		"a refund a fen short":           {inventory.Refunded, []chargeFacts{aFenShort}, nil, Tally{Neither: 1}},
		"money for an order that's gone": {noRow, []chargeFacts{kept}, nil, Tally{Neither: 1}},
		"a refund that is not recorded":  {inventory.Refunded, []chargeFacts{unrecorded}, nil, Tally{Untrue: 1}},
		"a refund that never ends":       {inventory.Refunding, []chargeFacts{refunded}, nil, Tally{Untrue: 1}},
		"paid in time, and cancelled":    {inventory.Cancelled, []chargeFacts{refunded}, []answerKind{paid}, Tally{Untrue: 1}},
		"refunded unasked":               {inventory.Refunded, []chargeFacts{refunded}, []answerKind{paid}, Tally{Untrue: 1}},
		"a refund dropped":               {inventory.Paid, []chargeFacts{kept}, []answerKind{askedToEnd, refundBegun}, Tally{Untrue: 1}},
		"redeemed, and then refunded":    {inventory.Refunded, []chargeFacts{refunded}, []answerKind{redeemed}, Tally{Untrue: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			e := observations{faults: 1, charges: map[ident.Order][]chargeFacts{100: test.charges}}
			sale := saleFacts{units: 1, left: 1, isPaidOnline: true}
			if row := (orderRow{ann, 100, test.state}); test.state != noRow {
				e.rows = []orderRow{row}
				if row.live() {
					sale.left = 0
				}
			}
			e.sales = map[ident.Voucher]saleFacts{ann.sale: sale}
			for _, kind := range test.told {
				e.answers = append(e.answers, answer{buyer: ann, order: 100, kind: kind})
			}
			report := Report{Faults: make([]Fault, e.faults)}
			report.conclude(e, check(e), newAnswerLog(), 0)
			test.want.Charges = len(test.charges)
			if diff := cmp.Diff(test.want, report.Total.Tally); diff != "" || report.OK != test.want.clean() {
				t.Errorf("ok is %v; -want +got:\n%s%v", report.OK, diff, report.Problems)
			}
		})
	}
}
