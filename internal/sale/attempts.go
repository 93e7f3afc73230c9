package sale

import (
	"hash/maphash"
	"time"
)

const attemptWindow = 5 * time.Second

// attemptCounter counts the attempts of each buyer, or each of their logins, at each sale in the present window.
// Only a lane's flush uses it, so it needs no lock.
type attemptCounter struct {
	started time.Time
	seed    maphash.Seed
	// counts is by hash, which keeps a crowd's tokens out of memory.
	counts map[uint64]int32
}

func (c *attemptCounter) expire(now time.Time) {
	if now.Sub(c.started) > attemptWindow {
		c.started, c.seed, c.counts = now, maphash.MakeSeed(), make(map[uint64]int32, len(c.counts))
	}
}

// count adds one attempt, and returns how many there have been.
func (c *attemptCounter) count(p *purchase) int {
	key := maphash.String(c.seed, p.login) ^ maphash.Comparable(c.seed, [2]int64{p.voucherID, p.userID})
	c.counts[key]++
	return int(c.counts[key])
}
