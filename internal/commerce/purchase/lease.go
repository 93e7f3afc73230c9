package purchase

import (
	"sync/atomic"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
)

// renewLeaseAfter leaves the renewal half of the lease's life to come back in, so that no other buyer need wait for it.
const renewLeaseAfter = inventory.LeaseLife / 2

// lease is Redis's promise that a sale goes on refusing, and gains no recipient, for inventory.LeaseLife.
// Whoever would change that waits until the promise has run out.
type lease struct {
	// askedAt is a moment before the call that was given the lease.
	askedAt time.Time
	epoch   int64
	// renewing is set once a purchase has been sent on to the script, whose call brings the next lease.
	renewing atomic.Bool
}

// covers reports whether a purchase that arrives now may be refused without a call. To renew the lease, it says no to one early.
func (l *lease) covers(now time.Time, epoch int64) bool {
	if l == nil || l.epoch != epoch {
		return false
	}
	// The monotonic clock may stand still while a machine is suspended, and the wall clock may be set back.
	age := max(now.Sub(l.askedAt), time.Duration(now.UnixNano()-l.askedAt.UnixNano()))
	return age < renewLeaseAfter || (age < inventory.LeaseLife && l.renewing.Swap(true))
}

// refuseUnderLease answers a bystander at once if their sale is leased. Otherwise it returns nil.
func (s *seller) refuseUnderLease(a *attempt) *fault.Error {
	refusal, held := s.recipients.refusalAndLease(&a.Reservation)
	if refusal == nil || !held.covers(a.arrivedAt, s.tracker.Epoch()) {
		return nil
	}
	if tooOften := s.attempts.Spend(a.quotaKey(), a.arrivedAt); tooOften != nil {
		return tooOften
	}
	return refusal
}
