package purchase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/recovery"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/orderid"
	"snapup/internal/platform/quota"
	"snapup/internal/platform/slicex"
)

const (
	attemptsPeriod = 5 * time.Second
	// An API stops selling once it holds twice the backlog limit in unstored orders, plus this many.
	// The allowance keeps a small backlog limit from being undercut.
	unstoredAllowance = 100_000
)

// Together with notLoadedWait, these limits keep every answer inside the 2 s that the course's pages wait.
var batchLimits = batch.Limits{Size: 1000, Queued: 20, Wait: 400 * time.Millisecond, Timeout: 1300 * time.Millisecond}

// seller decides the purchases of one stream, one batch at a time.
type seller struct {
	batcher     *batch.Batcher[attempt]
	script      *script
	attempts    *quota.Local
	orderIDs    *orderid.Generator
	tracker     *recovery.Tracker
	guard       *deployment.Guard
	directory   *sale.Directory
	live        *sale.LiveCache
	maxUnstored int64
	recipients  recipientsBySale
}

func newSeller(stream inventory.Stream, settings Settings, deps Dependencies) *seller {
	_, isCluster := deps.Redis.(*redis.ClusterClient)
	s := &seller{
		script:      &script{redis: deps.Redis, stream: stream, settings: settings, checksLogins: !isCluster},
		attempts:    &quota.Local{Uses: settings.BuyerAttempts, Period: attemptsPeriod},
		orderIDs:    orderid.New(deps.Redis, orderid.OfStream(string(stream), stream.Index())),
		tracker:     deps.Recovery.Tracker(stream),
		guard:       deps.Guard,
		directory:   deps.Directory,
		live:        deps.Live,
		maxUnstored: 2*settings.BacklogLimit + unstoredAllowance,
		recipients:  recipientsBySale{sales: map[ident.Voucher]*recipients{}},
	}
	s.batcher = batch.New(batchLimits, s.sell)
	s.batcher.Observe = func(attempts []attempt, took time.Duration, err error) {
		countBatch(deps.Observer, attempts, took, err)
	}
	return s
}

// sell decides a batch, nearly always with one call of the script.
func (s *seller) sell(ctx context.Context, arrived []attempt) error {
	attempts := s.admit(arrived)
	if len(attempts) == 0 {
		return nil
	}
	if err := s.guard.Err(); err != nil {
		return err
	}
	// The backlog limit does not bound the tracker if the workers can reach MySQL while this API cannot.
	if s.tracker.UnstoredCount() > s.maxUnstored {
		return fault.ErrBusy
	}
	s.recipients.forgetUnused(time.Now())

	request, bystanders := s.plan(attempts, true)
	if err := s.call(ctx, request); errors.Is(err, recovery.ErrUnconfirmed) {
		refuseAll(bystanders, fault.ErrBusy)
		return nil
	} else if err != nil {
		return err
	}
	bystanders = slices.DeleteFunc(bystanders, func(a *attempt) bool {
		a.refusal = s.recipients.of(a.VoucherID).refusalFor(a.UserID, a.Unit)
		return a.refusal != nil
	})
	if len(bystanders) > 0 {
		s.sellAfterAll(ctx, bystanders)
	}
	return nil
}

// sellAfterAll is for bystanders whose sale has turned out to be selling, or who have just become recipients.
// The others in their batch have their answers already, so a failure must reach only them.
func (s *seller) sellAfterAll(ctx context.Context, attempts []*attempt) {
	request, _ := s.plan(attempts, false)
	err := s.call(ctx, request)
	switch {
	case errors.Is(err, errOutcomeUnknown):
		refuseAll(attempts, errOutcomeUnknown)
	case err != nil && !errors.Is(err, recovery.ErrUnconfirmed):
		refuseAll(attempts, fault.ErrBusy)
	}
}

// plan makes the request for attempts that are grouped by sale. If it may, it leaves out the bystanders: those who will
// be refused unless the call shows that their sale has changed.
func (s *seller) plan(attempts []*attempt, mayLeaveOut bool) (request scriptRequest, bystanders []*attempt) {
	request.recipientBytes = s.recipients.bytesWanted()
	for saleID, ofSale := range slicex.Runs(attempts, voucherOf) {
		s.directory.MarkInUse(saleID)
		sale := saleRequest{id: saleID, known: s.recipients.of(saleID), attempts: make([]*attempt, 0, len(ofSale))}
		earlierBystanders := len(bystanders)
		for _, a := range ofSale {
			refusal := sale.known.refusalFor(a.UserID, a.Unit)
			switch {
			case refusal != nil && a.arrivedAt.Before(sale.known.refusedAt):
				// The sale has refused while this buyer waited. One call so answers a whole queue of batches.
				a.refusal = refusal
			case refusal != nil && mayLeaveOut:
				bystanders = append(bystanders, a)
			case a.loginChecked || s.script.checksLogins:
				sale.attempts = append(sale.attempts, a)
			default:
				a.refusal = errLoginUnchecked
			}
		}
		hasBystanders := len(bystanders) > earlierBystanders
		sale.wantsLease = hasBystanders && sale.known.isCrowded(time.Now())
		if hasBystanders || len(sale.attempts) > 0 {
			request.add(sale)
		}
	}
	return request, bystanders
}

// call runs the script once, answers the request's attempts, and brings the recipients of its sales up to date.
// With recovery.ErrUnconfirmed the attempts have their answers too.
func (s *seller) call(ctx context.Context, request scriptRequest) error {
	if len(request.sales) == 0 {
		return nil
	}
	if err := s.giveOrderIDs(ctx, request); err != nil {
		return fmt.Errorf("%w: %w", fault.ErrBusy, err)
	}
	var decided recovery.Decided
	var publics []publicRefusal
	var epoch int64
	askedAt := time.Now()
	err := s.tracker.Track(ctx, func(checkpoint recovery.Checkpoint) (recovery.Decided, error) {
		reply, err := s.script.run(ctx, checkpoint, request)
		if err == nil {
			decided, publics = reply.answer(request)
			epoch = checkpoint.Epoch
		}
		return decided, err
	})
	for saleID := range slicex.Runs(decided.Won, func(win inventory.Win) ident.Voucher { return win.VoucherID }) {
		s.live.InvalidateUnlessCrowded(saleID)
	}
	for n, sale := range request.sales {
		switch {
		case errors.Is(err, recovery.ErrUnconfirmed):
			withdrawAnswers(sale.attempts)
		case err != nil:
		case publics[n].isLeased:
			s.recipients.update(sale.id, publics[n], &lease{askedAt: askedAt, epoch: epoch}, askedAt)
		default:
			s.recipients.update(sale.id, publics[n], nil, askedAt)
		}
	}
	return err
}

func (s *seller) giveOrderIDs(ctx context.Context, request scriptRequest) error {
	if request.attemptCount == 0 {
		return nil
	}
	next, err := s.orderIDs.Take(ctx, request.attemptCount)
	for _, sale := range request.sales {
		for _, a := range sale.attempts {
			if !a.mayNotWin {
				a.OrderID = next
			}
			next++
		}
	}
	return err
}

// withdrawAnswers replaces the answers of a master that may have been replaced. Its refusals are not passed on, but they
// are certain to have sold nothing.
func withdrawAnswers(attempts []*attempt) {
	for _, a := range attempts {
		if a.refusal == nil || a.refusal.Code == fault.AlreadyBought || a.refusal == errOutcomeUnknown {
			a.refusal = errOutcomeUnknown
		} else {
			a.refusal = fault.ErrBusy
		}
	}
}

func refuseAll(attempts []*attempt, refusal *fault.Error) {
	for _, a := range attempts {
		a.refusal = refusal
	}
}

// admit refuses the buyers who try too often. It returns the others grouped by sale, each sale's in order of arrival.
func (s *seller) admit(arrived []attempt) []*attempt {
	admitted := make([]*attempt, 0, len(arrived))
	now := time.Now()
	for i := range arrived {
		a := &arrived[i]
		if !a.isRetry {
			a.refusal = s.attempts.Spend(a.quotaKey(), now)
		}
		if a.refusal == nil {
			admitted = append(admitted, a)
		}
	}
	slices.SortStableFunc(admitted, func(a, b *attempt) int { return cmp.Compare(a.VoucherID, b.VoucherID) })
	return admitted
}
