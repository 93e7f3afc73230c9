// Bench measures Snapup from the outside, on private servers. It can compare it with any other server that implements
// the course's API.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"snapup/internal/dev/localstack"
)

const description = `Measures the built programs with wrk and prints Markdown tables of medians.

Every measurement gets a new Redis (appendfsync always), a new database (durable commits) and new processes with default settings.

Examples:
  make bench
  make bench ARGS="purchases refusals --rounds 1"
  make bench ARGS="backlog --workers 4 --sales 100"
  make bench ARGS="routes --scale 0.1 --only blog"`

func main() {
	var opts options
	cli := newParser(&opts)
	_, err := cli.Parse(os.Args[1:])
	cli.FatalIfErrorf(err)
	localstack.ForgetSettings()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, &opts, os.Stdout, os.Stderr)
	stop()
	cli.FatalIfErrorf(err)
}

func newParser(opts *options) *kong.Kong {
	names := []string{routesName}
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	vars := kong.Vars{"scenarios": strings.Join(names, ",")}
	return kong.Must(opts, kong.Name("bench"), kong.Description(description), vars)
}

// run takes the measurements and writes the report. Each round goes through every scenario and server, so that a change
// in the machine's speed affects all of them alike.
func run(ctx context.Context, opts *options, report, progress io.Writer) error {
	harness, err := newHarness(ctx, opts)
	if err != nil {
		return err
	}
	defer harness.close(progress)

	if opts.timesRoutes() {
		return harness.timeRoutes(ctx, report, progress)
	}
	plan := planSeries(opts)
	for round := 1; round <= opts.Rounds; round++ {
		for _, s := range plan {
			if s.scenario.once && round > 1 {
				continue
			}
			result, err := harness.measure(ctx, s)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", s.scenario.name, s.targetName(), err)
			}
			s.samples = append(s.samples, result)
			fmt.Fprintf(progress, "round %d  %-10s %-20s %9s/s\n",
				round, s.scenario.name, s.targetName(), formatWhole(result.rate))
		}
	}
	_, err = io.WriteString(report, harness.conditions()+tables(plan))
	return err
}
