// Bench measures Snapup from the outside, on private servers, beside any
// other server that speaks the course's API.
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
	return kong.Must(opts, kong.Name("bench"), kong.Description(description), kong.Vars{"scenarios": strings.Join(names, ",")})
}

// run interleaves scenarios and targets within each round, so that a change
// in the machine's speed falls on all of them.
func run(ctx context.Context, opts *options, report, progress io.Writer) error {
	lab, err := openLab(ctx, opts)
	if err != nil {
		return err
	}
	defer lab.close(progress)

	if opts.timesRoutes() {
		return lab.timeRoutes(ctx, report, progress)
	}
	plan := planSeries(opts)
	for round := 1; round <= opts.Rounds; round++ {
		for _, s := range plan {
			if s.scenario.once && round > 1 {
				continue
			}
			result, err := lab.measure(ctx, s)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", s.scenario.name, s.targetName(), err)
			}
			s.samples = append(s.samples, result)
			fmt.Fprintf(progress, "round %d  %-10s %-20s %9s/s\n", round, s.scenario.name, s.targetName(), whole(result.rate))
		}
	}
	_, err = io.WriteString(report, lab.conditions()+tables(plan))
	return err
}
