package main

import (
	"context"
	"slices"
	"time"
)

// scenarios is every scenario, in the order of the report. A new one gets a file and a place here.
var scenarios = []*scenario{
	healthz, purchases, refusals, singleBuyer, shopReads, typeList, plainInserts, backlog, expiry, bigSale, export, watchers, slowClients,
}

type scenario struct {
	name  string
	title string
	// measure gets a new deployment whose API is ready and whose workers have not been started.
	measure func(context.Context, *deployment) (sample, error)
	// limit is the scenario that shows the most this one could reach.
	limit *scenario
	// peer picks the server to compare with. Without it only Snapup is measured.
	peer func(*options) *peer
	// once scenarios run in the first round only, and extra ones only when named.
	once, extra bool
}

func mainPeer(opts *options) *peer { return &opts.Peer }

// sample is one measurement. Only rate is required.
type sample struct {
	rate    float64
	p99     time.Duration
	cpu     cpuMicros
	figures []figure
}

// figure is a further result. Every sample of a series has the same ones in the same order.
type figure struct {
	name  string
	value float64
}

// series is the samples of one scenario on Snapup (peer is nil) or on a peer.
type series struct {
	scenario *scenario
	peer     *peer
	samples  []sample
}

func (s *series) targetName() string {
	if s.peer == nil {
		return "Snapup"
	}
	return s.peer.Name
}

func (s *series) median(of func(sample) float64) float64 {
	var values []float64
	for _, sample := range s.samples {
		values = append(values, of(sample))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func planSeries(opts *options) []*series {
	chosen := map[*scenario]bool{}
	for _, s := range scenarios {
		if slices.Contains(opts.Scenarios, s.name) || len(opts.Scenarios) == 0 && !s.extra {
			chosen[s], chosen[s.limit] = true, true
		}
	}
	var plan []*series
	for _, s := range scenarios {
		if chosen[s] && !opts.PeersOnly {
			plan = append(plan, &series{scenario: s})
		}
		if chosen[s] && s.peer != nil && s.peer(opts).given() {
			plan = append(plan, &series{scenario: s, peer: s.peer(opts)})
		}
	}
	return plan
}
