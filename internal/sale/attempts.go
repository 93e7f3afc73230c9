package sale

import "time"

const attemptWindow = 5 * time.Second

// attemptCounter counts each buyer's attempts at each sale in the present window.
// Only a lane's flush uses it, so it needs no lock.
type attemptCounter struct {
	started time.Time
	counts  map[[2]int64]int32
}

func (c *attemptCounter) expire(now time.Time) {
	if now.Sub(c.started) > attemptWindow {
		c.started, c.counts = now, make(map[[2]int64]int32, len(c.counts))
	}
}

// count adds one attempt, and returns how many there have been.
func (c *attemptCounter) count(voucherID, userID int64) int {
	key := [2]int64{voucherID, userID}
	c.counts[key]++
	return int(c.counts[key])
}
