package main

import (
	"context"
	"slices"
	"strconv"
)

// edgeShare is the part of the big sale that counts as its start, and as its end.
const edgeShare = 0.2

var bigSale = &scenario{
	name: "bigsale", title: "One big sale, to the last unit", once: true,
	measure: measureBigSale,
}

func measureBigSale(ctx context.Context, d *deployment) (sample, error) {
	units := d.opts.Units
	opened, _, err := d.beginSelling(ctx, 1, units)
	if err != nil {
		return sample{}, err
	}
	l, err := d.sellOutLoad(ctx, opened, units)
	if err != nil {
		return sample{}, err
	}
	bytesBefore, err := d.redisBytes(ctx)
	if err != nil {
		return sample{}, err
	}
	var result outcome
	var history timeline
	var stored figure
	peakMB := map[tier]float64{}
	err = watch(func() (err error) {
		result, history, err = d.runLoadWatched(ctx, l)
		if err == nil {
			stored, err = d.checkOrders(ctx, opened, units, units)
		}
		return err
	}, func() error {
		now, err := d.usage()
		for t, u := range now {
			peakMB[t] = max(peakMB[t], float64(u.rssBytes)/1e6)
		}
		return err
	})
	if err != nil {
		return sample{}, err
	}
	bytesAfter, err := d.redisBytes(ctx)
	edge := int(edgeShare * float64(units))
	result.figures = append(result.figures, history.longestLag(), stored,
		figure{"a second over the first fifth", history.rateBetween(0, edge)},
		figure{"a second over the last fifth", history.rateBetween(units-edge, units)},
		figure{"MB peak API memory", peakMB[tierAPI]},
		figure{"MB peak worker memory", peakMB[tierWorker]},
		figure{"bytes of Redis per stored order", (bytesAfter - bytesBefore) / float64(units)},
	)
	return result.sample, err
}

func (d *deployment) redisBytes(ctx context.Context) (float64, error) {
	info := d.redis.InfoMap(ctx, "memory")
	if info.Err() != nil {
		return 0, info.Err()
	}
	return strconv.ParseFloat(info.Item("Memory", "used_memory"), 64)
}

// rateBetween returns the orders accepted per second while their count rose between two numbers. It uses the
// shortest part of the timeline that covers both.
func (t timeline) rateBetween(from, to int) float64 {
	first := t[max(0, slices.IndexFunc(t, func(q streamState) bool { return q.accepted > from })-1)]
	last := t[max(0, slices.IndexFunc(t, func(q streamState) bool { return q.accepted >= to }))]
	if !last.at.After(first.at) {
		return 0
	}
	return float64(last.accepted-first.accepted) / last.at.Sub(first.at).Seconds()
}
