package sale

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"snapup/internal/account"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/quota"
)

const (
	// A closed sale is usually back within moments, so a buyer waits this long before being told busy.
	closedWait  = 600 * time.Millisecond
	closedPause = 50 * time.Millisecond

	attemptsPeriod = 5 * time.Second
)

// Together these keep every answer inside the 2 s that the course's pages wait.
var purchaseLimits = batch.Limits{Size: chunkSize, Queued: 20, Wait: 400 * time.Millisecond, Timeout: 1300 * time.Millisecond}

// Buyer is a user id, or else a login token. The purchase script looks the token up itself,
// which saves a round trip and a disk sync.
type Buyer struct {
	ID    int64
	Token string
}

// Buy answers one purchase with the id of the new order, or a refusal. It never waits for MySQL while the sale lasts.
func (s *Service) Buy(ctx context.Context, voucherID int64, buyer Buyer) (int64, error) {
	for waited := time.Duration(0); ; waited += closedPause {
		sale, err := s.locate(voucherID)
		sellable := err == nil && sale.Phase != finished
		// On a Cluster, logins lie in other slots than the script's.
		if buyer.ID == 0 && (!sellable || s.clustered || !account.MayBeToken(buyer.Token)) {
			var unknown error
			var id ident.User
			id, unknown = s.sessions.UserID(buyer.Token)
			if buyer.ID = int64(id); unknown != nil {
				return 0, unknown
			}
		}
		if err != nil {
			return 0, s.countAlone(noSale, err)
		}
		if !sellable {
			return 0, s.countAlone(noSale, s.refuseAfterFinish(voucherID, buyer.ID))
		}
		done, err := s.lane(sale.Stream).purchases.Do(newPurchase(voucherID, buyer, waited > 0))
		switch {
		case err != nil:
			return 0, s.countOnce(done, err)
		case done.refusal == nil:
			return done.id, nil
		case done.refusal != errClosed || waited >= closedWait || !loop.Sleep(ctx, closedPause):
			return 0, s.countOnce(done, done.refusal)
		}
	}
}

// ticket is an order that Redis has accepted.
type ticket struct{ id, userID, voucherID int64 }

type purchase struct {
	ticket
	// login is the key of the buyer's login while userID is not known.
	login   string
	retry   bool
	counted bool
	refusal *fault.Error
}

func newPurchase(voucherID int64, buyer Buyer, retry bool) purchase {
	p := purchase{ticket: ticket{voucherID: voucherID, userID: buyer.ID}, retry: retry}
	if buyer.ID == 0 {
		p.login = account.SessionKey(buyer.Token)
	}
	return p
}

var attempterSeed = maphash.MakeSeed()

// attempter stands for this buyer, or this login of theirs, at this sale. A hash keeps a crowd's tokens out of memory.
func (p *purchase) attempter() uint64 {
	return maphash.String(attempterSeed, p.login) ^ maphash.Comparable(attempterSeed, [2]int64{p.voucherID, p.userID})
}

// lane is this instance's way into one stream.
type lane struct {
	*Service
	keys      keyspace
	purchases *batch.Batcher[purchase]
	attempts  *quota.Local
	keeper    keeper

	// selling is held from the script call until its orders are remembered, so that a change of epoch misses none.
	selling sync.Mutex
	epoch   atomic.Int64
	// seen is the highest position of the stream that this instance has seen in this epoch.
	seen   atomic.Int64
	memory memory
}

func newLane(s *Service, keys keyspace) *lane {
	l := &lane{Service: s, keys: keys, attempts: &quota.Local{Uses: s.settings.BuyerAttempts, Period: attemptsPeriod}}
	l.purchases = batch.New(purchaseLimits, l.sell)
	l.purchases.Observe = s.countBatch
	return l
}

// refusals are the outcomes of lua/purchase.lua, by number.
var refusals = []*fault.Error{nil, ErrSoldOut, ErrNotStarted, ErrEnded, ErrPaused, errClosed, fault.ErrBusy, fault.ErrUnauthorized}

// sell decides a batch with one script call.
func (l *lane) sell(ctx context.Context, arrived []purchase) error {
	purchases := l.admit(arrived)
	if len(purchases) == 0 {
		return nil
	}
	// Memory outgrows the backlog only when the workers reach MySQL and this instance does not.
	if l.memory.size() > 2*l.settings.BacklogLimit+minMemory {
		return fault.ErrBusy
	}
	firstID, err := l.ids.Take(ctx, len(purchases))
	if err != nil {
		return fmt.Errorf("%w: %w", fault.ErrBusy, err)
	}
	for i, p := range purchases {
		p.id = firstID + int64(i)
	}

	l.selling.Lock()
	defer l.selling.Unlock()
	reply, err := l.send(ctx, l.scriptCall(purchases))
	if err != nil {
		return err
	}
	l.settle(purchases, reply)
	return nil
}

// admit turns away buyers who try too often, and groups the rest by sale, each in order of arrival.
func (l *lane) admit(arrived []purchase) []*purchase {
	admitted, now := make([]*purchase, 0, len(arrived)), time.Now()
	for i := range arrived {
		p := &arrived[i]
		if !p.retry {
			p.refusal = l.attempts.Spend(p.attempter(), now)
		}
		if p.refusal == nil {
			admitted = append(admitted, p)
		}
	}
	slices.SortStableFunc(admitted, func(a, b *purchase) int { return cmp.Compare(a.voucherID, b.voucherID) })
	return admitted
}

// scriptCall lays a batch out for lua/purchase.lua. Pointers spare each argument an allocation.
func (l *lane) scriptCall(purchases []*purchase) scriptCall {
	var saleIDs []int64
	logins, ofSales := make([]string, 0, len(purchases)), make([]any, 0, 2*len(purchases)+2)
	for ofSale := range runs(purchases, func(p *purchase) int64 { return p.voucherID }) {
		saleIDs, ofSales = append(saleIDs, ofSale[0].voucherID), append(ofSales, ofSale[0].voucherID, len(ofSale))
		for _, p := range ofSale {
			if ofSales = append(ofSales, &p.userID); p.userID == 0 {
				logins = append(logins, p.login)
			}
		}
		for _, p := range ofSale {
			ofSales = append(ofSales, &p.id)
		}
	}
	head := []any{l.epoch.Load(), l.seen.Load(), l.settings.BacklogLimit, l.settings.MinReplicas, account.SessionLifetime.Seconds(), len(saleIDs)}
	return scriptCall{keys: append(l.keys.forScript(saleIDs...), logins...), args: append(head, ofSales...)}
}

// settle gives each purchase its answer, and remembers every order that an answer names.
func (l *lane) settle(purchases []*purchase, reply scriptReply) {
	var won, repeated []ticket
	for i, p := range purchases {
		var held int64
		switch result := reply.results[i].(type) {
		case int64:
			p.refusal = refusals[result]
		case string:
			p.userID = number(result)
		case []any:
			p.userID, held = number(result[0].(string)), number(result[1].(string))
		}
		switch {
		case held != 0 && held != p.id:
			p.id, p.refusal = held, alreadyBought(held)
			repeated = append(repeated, p.ticket)
		case p.refusal == nil:
			won = append(won, p.ticket)
		case reply.resent && (p.refusal == errClosed || p.refusal == fault.ErrUnauthorized):
			p.refusal = errOutcomeUnknown // the first sending may have won
		}
		if reply.unreplicated && (held != 0 || p.refusal == nil) {
			p.refusal = errOutcomeUnknown
		}
	}
	l.seen.Store(max(l.seen.Load(), reply.added))
	if reply.added > reply.removed {
		l.memory.remember(reply.added, won, repeated)
	}
	for ofSale := range runs(won, func(t ticket) int64 { return t.voucherID }) {
		l.live.Invalidate(ofSale[0].voucherID)
	}
}

func alreadyBought(orderID int64) *fault.Error {
	return errAlreadyBought.WithData(strconv.FormatInt(orderID, 10))
}

// number reads an id that Redis holds. What is none gives 0.
func number(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}
