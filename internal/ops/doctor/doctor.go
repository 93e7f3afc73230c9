// Package doctor checks a deployment and says how to mend it. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/redisx"
)

// stepTimeout bounds the wait for each store, and then for the pipeline.
const stepTimeout = 4 * time.Second

// Level is how bad a finding is.
type Level string

// The levels.
const (
	OK Level = "ok"
	// Warn is a risk that an operator may have chosen.
	Warn Level = "warn"
	// Fail means that orders are at risk, or are not being taken or stored.
	Fail Level = "fail"
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level" enum:"ok,warn,fail"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Findings are in the order of reading.
type Findings []Finding

func (f *Findings) pass(check, detail string, args ...any) { f.add(OK, check, "", detail, args...) }

func (f *Findings) add(level Level, check, fix, detail string, args ...any) {
	*f = append(*f, Finding{Check: check, Level: level, Detail: fmt.Sprintf(detail, args...), Fix: fix})
}

func (f *Findings) unreadable(check string, err error) {
	f.add(Fail, check, "Mend the other findings, make sure that the user may run this command, and try again.", "could not be checked: %v", err)
}

// Count says how many findings have a level.
func (f Findings) Count(level Level) (count int) {
	for _, finding := range f {
		if finding.Level == level {
			count++
		}
	}
	return count
}

// Print writes the findings for a terminal.
func (f Findings) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, finding := range f {
		level := string(finding.Level)
		if finding.Level != OK {
			level = strings.ToUpper(level)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", level, finding.Check, finding.Detail)
		if finding.Fix != "" {
			_, _ = fmt.Fprintf(table, "\t\tfix: %s\n", finding.Fix)
		}
	}
	return table.Flush()
}

// Doctor judges the stores against the settings that the API runs with.
type Doctor struct {
	DB          *sqlx.DB
	Redis       redis.UniversalClient
	Durability  redisx.Durability
	MinReplicas int
}

// Examine runs every check that the stores' state allows. A store that is down is a finding.
func (d Doctor) Examine(ctx context.Context) Findings {
	var ofRedis, ofMySQL Findings
	var redisUp, schemaCurrent bool
	reaching, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	var both sync.WaitGroup
	both.Go(func() { redisUp = d.examineRedis(reaching, &ofRedis) })
	both.Go(func() { schemaCurrent = d.examineMySQL(reaching, &ofMySQL) })
	both.Wait()

	findings := slices.Concat(ofRedis, ofMySQL)
	ctx, cancel = context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if redisUp {
		d.checkPipeline(ctx, &findings)
	}
	if redisUp && schemaCurrent {
		d.checkSales(ctx, &findings)
	}
	return findings
}

// maxSkew is the difference between clocks that a buyer's countdown would show.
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
