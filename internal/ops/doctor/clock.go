package doctor

import (
	"time"
)

// maxSkew is the largest difference between clocks that passes. A larger one would show in a buyer's countdown.
const maxSkew = time.Second

// checkClock compares a server's clock with this host's, allowing for the round trip.
func checkClock(f *Findings, server string, read func() (time.Time, error)) {
	before := time.Now()
	theirs, err := read()
	if err != nil {
		f.unreadable("clock", err)
		return
	}
	if skew := max(before.Sub(theirs), time.Until(theirs)); skew > maxSkew {
		f.add(Warn, "clock", "Run NTP on every host. Sales open by Redis's clock, and pages count down by the API's.",
			"%s is %s apart from this host", server, skew.Round(100*time.Millisecond))
		return
	}
	f.pass("clock", "%s is within %s of this host", server, maxSkew)
}
