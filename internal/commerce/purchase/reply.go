package purchase

import (
	"strconv"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/recovery"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
)

// scriptRefusals are indexed by the numbers that lua/purchase.lua gives them.
var scriptRefusals = [...]*fault.Error{
	1: ErrSoldOut,
	2: errNotStarted,
	3: inventory.ErrSaleEnded,
	4: errPaused,
	5: inventory.ErrNotLoaded,
	6: fault.ErrBusy,
	7: fault.ErrUnauthorized,
	8: idempotency.ErrKeyReused,
	9: errRulesUnchecked,
}

// reply is what the script returned for a batch, and what is known of how it got there.
type reply struct {
	// Decided lacks the orders, which answer adds.
	recovery.Decided
	// results has one item for each attempt, and one more for each sale.
	results []any
	// resent is set if an earlier sending of the same batch may have run.
	resent bool
	// unreplicated is set if fewer replicas confirmed the writes than the settings require.
	unreplicated bool
}

// answer writes each attempt's answer into it. It returns every order that Redis holds for these buyers, and what each
// sale tells everyone else.
func (r reply) answer(request scriptRequest) (recovery.Decided, []publicRefusal) {
	results := r.results
	publics := make([]publicRefusal, len(request.sales))
	for n, sale := range request.sales {
		for i, a := range sale.attempts {
			r.answerOne(a, results[i])
		}
		publics[n] = parsePublicRefusal(results[len(sale.attempts)].([]any))
		results = results[len(sale.attempts)+1:]
	}
	return r.Decided, publics
}

func (r *reply) answerOne(a *attempt, result any) {
	isNew := true
	switch result := result.(type) {
	case int64:
		if result < 0 {
			a.refusal = inventory.AboveLimit(-result)
			return
		}
		a.refusal = scriptRefusals[result]
		// These two refusals say nothing of whether an earlier sending won.
		if r.resent && (a.refusal == inventory.ErrNotLoaded || a.refusal == fault.ErrUnauthorized) {
			a.refusal = errOutcomeUnknown
		}
		return
	case string:
		a.UserID = ident.User(parseID(result))
	case []any:
		a.UserID = ident.User(parseID(result[0].(string)))
		// If the order that the buyer holds has this attempt's own id, an earlier sending of the attempt won it.
		if held := ident.Order(parseID(result[1].(string))); held != a.OrderID {
			a.OrderID, isNew = held, false
			if wonWithThisKey := len(result) > 2; !wonWithThisKey {
				a.refusal, a.RequestKey = inventory.AlreadyBought(held), 0
			}
		}
	}

	if isNew {
		r.Won = append(r.Won, a.Win)
	} else {
		r.Repeated = append(r.Repeated, a.Win)
	}
	if r.unreplicated {
		a.refusal = errOutcomeUnknown
	}
}

func parsePublicRefusal(values []any) publicRefusal {
	if len(values) == 0 {
		return publicRefusal{}
	}
	return publicRefusal{
		refusal: scriptRefusals[values[0].(int64)], loading: values[1].(string),
		length: values[2].(int64), offset: values[3].(int64), text: values[4].(string),
		isLeased: values[5].(int64) == 1,
	}
}

// parseID reads an id that the script has checked, or that it wrote itself.
func parseID(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}
