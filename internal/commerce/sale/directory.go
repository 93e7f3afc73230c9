package sale

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/stream"
)

// refreshOverlap covers transactions that commit some time after they stamped a row.
const refreshOverlap = 15 * time.Second

var lookupLimits = batch.Limits{Size: chunkSize, Queued: 20, Wait: 500 * time.Millisecond, Timeout: time.Second}

// directory is this instance's copy of the sales, so that a purchase never asks MySQL.
type directory struct {
	mu    sync.RWMutex
	sales map[int64]Sale
	lanes map[keyspace]*lane

	refreshing sync.Mutex
	// refreshed is on MySQL's clock.
	refreshed time.Time
}

func (d *directory) find(id int64) (Sale, bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	sale, found := d.sales[id]
	return sale, found
}

// put ignores a row that was read before an edit it already knows.
func (d *directory) put(sales ...Sale) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, sale := range sales {
		if sale.Version >= d.sales[sale.ID].Version {
			d.sales[sale.ID] = sale
		}
	}
}

func (d *directory) unfinished(on keyspace) []Sale {
	d.mu.RLock()
	defer d.mu.RUnlock()
	var sales []Sale
	for _, sale := range d.sales {
		if sale.Stream == on && sale.Phase != finished {
			sales = append(sales, sale)
		}
	}
	return sales
}

func (d *directory) allLanes() []*lane {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Collect(maps.Values(d.lanes))
}

// lane returns the lane of a stream, making it on first use.
func (s *Service) lane(name keyspace) *lane {
	d := &s.directory
	d.mu.RLock()
	l := d.lanes[name]
	d.mu.RUnlock()
	if l != nil {
		return l
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lanes[name] == nil {
		d.lanes[name] = newLane(s, name)
	}
	return d.lanes[name]
}

// refreshDirectory reads the streams, and the sales that have changed.
func (s *Service) refreshDirectory(ctx context.Context) error {
	d := &s.directory
	d.refreshing.Lock()
	defer d.refreshing.Unlock()
	var streams []struct {
		Name keyspace  `db:"name"`
		Now  time.Time `db:"now"`
	}
	if err := s.db.SelectContext(ctx, &streams, `SELECT name, NOW() AS now FROM tb_order_stream`); err != nil || len(streams) == 0 {
		return err
	}
	where, since := `WHERE s.update_time >= ?`, []any{d.refreshed.Add(-refreshOverlap)}
	if now := streams[0].Now; d.refreshed.IsZero() || now.Before(d.refreshed) {
		where, since = "", nil
	}
	var sales []Sale
	if err := s.db.SelectContext(ctx, &sales, selectSales+where, since...); err != nil {
		return err
	}
	d.put(sales...)
	d.refreshed = streams[0].Now
	for _, row := range streams {
		s.lane(row.Name)
	}
	return nil
}

// locate returns what a purchase needs to know of a sale: its stream and whether it is finished.
// One that another instance has only just created is found in Redis.
func (s *Service) locate(id int64) (Sale, error) {
	if sale, found := s.directory.find(id); found {
		return sale, nil
	}
	probed, err := s.probes.Do(probe{id: id})
	if err == nil && probed.stream == "" {
		err = ErrNotFound
	}
	return Sale{ID: id, Stream: probed.stream, Phase: open}, err
}

type probe struct {
	id     int64
	stream keyspace
}

func (s *Service) probeStreams(ctx context.Context, probes []probe) error {
	ids := make([]any, len(probes))
	for i, p := range probes {
		ids[i] = p.id
	}
	for _, l := range s.directory.allLanes() {
		pipe := s.redis.Pipeline()
		scores := pipe.Do(ctx, append([]any{"ZMSCORE", l.keys.sales()}, ids...)...)
		epoch := pipe.HGet(ctx, stream.LedgerKey(string(l.keys)), "epoch")
		if _, err := pipe.Exec(ctx); err != nil {
			return fmt.Errorf("%w: %w", fault.ErrBusy, err)
		}
		// Redis may have forgotten a new sale, and this instance reads the sales again before it joins an epoch.
		if number(epoch.Val()) != l.epoch.Load() {
			return errClosed
		}
		positions, _ := scores.Slice()
		for i, position := range positions {
			if position != nil {
				probes[i].stream = l.keys
			}
		}
	}
	return nil
}

func anys[T any](values []T) []any {
	boxed := make([]any, len(values))
	for i, value := range values {
		boxed[i] = value
	}
	return boxed
}
