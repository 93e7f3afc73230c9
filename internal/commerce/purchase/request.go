package purchase

import (
	"slices"

	"snapup/internal/account"
	"snapup/internal/commerce/recovery"
	"snapup/internal/platform/ident"
)

// scriptRequest is what one call of lua/purchase.lua is asked.
type scriptRequest struct {
	sales []saleRequest
	// attemptCount counts the attempts of all the sales.
	attemptCount int
	// recipientBytes is the most to return of each sale's recipients.
	recipientBytes int
}

// saleRequest is one sale's part of a call. It has no attempts if the call is only to see whether the sale refuses.
type saleRequest struct {
	id       ident.Voucher
	attempts []*attempt
	// known may be nil.
	known      *recipients
	wantsLease bool
}

func (r *scriptRequest) add(sale saleRequest) {
	r.sales = append(r.sales, sale)
	r.attemptCount += len(sale.attempts)
}

// keysAndArgs lays a request out as the script's header describes, with room for the two times that send fills in.
// Ids are passed as pointers to plain integers, which spares each of them an allocation.
func (s *script) keysAndArgs(checkpoint recovery.Checkpoint, request scriptRequest) (keys []string, args []any) {
	waitFollows := s.settings.MinReplicas > 0 || checkpoint.Replicas > 0
	args = append(make([]any, 0, 17+2*request.attemptCount),
		nil, nil, checkpoint.Epoch, checkpoint.Position, s.settings.BacklogLimit, s.settings.MinReplicas, waitFollows,
		account.SessionLifetime.Seconds(), request.recipientBytes, len(request.sales))
	var saleIDs []ident.Voucher
	for _, sale := range request.sales {
		saleIDs = append(saleIDs, sale.id)
		args = sale.appendArgs(args)
	}
	return s.keys(request, saleIDs), args
}

func (s *script) keys(request scriptRequest, saleIDs []ident.Voucher) []string {
	keys := s.stream.ScriptKeys(saleIDs...)
	if !s.checksLogins {
		return keys
	}
	keys = slices.Grow(keys, request.attemptCount)
	for _, sale := range request.sales {
		for _, a := range sale.attempts {
			keys = append(keys, account.SessionKey(a.token))
		}
	}
	return keys
}

func (r saleRequest) appendArgs(args []any) []any {
	var known recipients
	if r.known != nil {
		known = *r.known
	}
	hasKeys := slices.ContainsFunc(r.attempts, hasRequestKey)
	hasUnits := slices.ContainsFunc(r.attempts, wantsFurtherUnit)
	args = append(args, int64(r.id), known.loading, known.readLength, r.wantsLease, len(r.attempts), hasKeys, hasUnits)
	for _, a := range r.attempts {
		args = append(args, (*int64)(&a.UserID))
	}
	for _, a := range r.attempts {
		args = append(args, (*int64)(&a.OrderID))
	}
	if hasKeys {
		for _, a := range r.attempts {
			args = append(args, (*int64)(&a.RequestKey))
		}
	}
	if hasUnits {
		for _, a := range r.attempts {
			args = append(args, a.Unit.Number())
		}
	}
	return args
}
