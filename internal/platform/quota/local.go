package quota

import (
	"sync"
	"time"

	"snapup/internal/platform/fault"
)

// Local is a quota that each instance counts for itself, so it costs no round trip and works while Redis is down.
// All subjects get all their uses back at the end of each period.
type Local struct {
	Uses   int
	Period time.Duration

	mu    sync.Mutex
	ends  time.Time
	spent map[uint64]int
}

// Spend takes one use, or refuses as Quota.Spend does.
func (l *Local) Spend(subject uint64, now time.Time) *fault.Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !now.Before(l.ends) {
		l.ends = now.Add(l.Period)
		l.spent = make(map[uint64]int, len(l.spent))
	}
	l.spent[subject]++
	if l.spent[subject] > l.Uses {
		return tooOften(l.ends.Sub(now))
	}
	return nil
}
