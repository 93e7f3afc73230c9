package drill

import (
	"fmt"
	"time"
)

const (
	maxFaults = 10_000
	maxOrders = 10_000_000
	minRate   = 20
	maxRate   = 10_000
	maxOutage = 15 * time.Minute
)

// Options are the flags of a drill.
type Options struct {
	Seed   uint64        `help:"Decides the order and timing of the faults, and what each buyer does. Default: a random one, which is printed."`
	Faults int           `help:"Faults to inject. Default: one of each kind."`
	Kinds  []string      `help:"Only these kinds of fault; --list names them. Default: all." placeholder:"KIND"`
	Orders int           `help:"Go on selling until at least this many orders are acknowledged."`
	Rate   int           `help:"New buyers a second." default:"400"`
	Outage time.Duration `help:"How long MySQL stays down in mysql-outage." default:"10s"`
	Keep   bool          `help:"Keep the folder with the logs and data. It is always kept after a bad result."`
}

// Validate checks the flags. kong calls it after parsing them.
func (o Options) Validate() error {
	switch {
	case o.Faults < 0 || o.Faults > maxFaults:
		return fmt.Errorf("--faults must be from 1 to %d, not %d", maxFaults, o.Faults)
	case o.Orders < 0 || o.Orders > maxOrders:
		return fmt.Errorf("--orders must be from 0 to %d, not %d", maxOrders, o.Orders)
	case o.Rate < minRate || o.Rate > maxRate:
		return fmt.Errorf("--rate must be from %d to %d, not %d", minRate, maxRate, o.Rate)
	case o.Outage < 0 || o.Outage > maxOutage:
		return fmt.Errorf("--outage must be from 0s to %s, not %s", maxOutage, o.Outage)
	}
	_, err := chooseKinds(o.Kinds)
	return err
}
