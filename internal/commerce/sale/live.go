package sale

import (
	"context"
	"errors"
	"time"

	"github.com/maypok86/otter/v2"

	"snapup/internal/platform/apitime"
)

const (
	// liveFor bounds what any number of watchers cost Redis, and how late another instance's purchases show.
	liveFor       = 100 * time.Millisecond
	liveTimeout   = 300 * time.Millisecond
	liveCacheSize = 100_000
)

// Live is a sale as a shopper sees it now.
type Live struct {
	Stock            int64        `json:"stock" doc:"Units left on open sale."`
	Total            int64        `json:"total" doc:"Units put on sale."`
	Waiting          int64        `json:"waiting" doc:"People on the waiting list."`
	Paused           bool         `json:"paused"`
	Withdrawn        bool         `json:"withdrawn,omitempty"`
	BeginTime        apitime.Time `json:"beginTime"`
	EndTime          apitime.Time `json:"endTime"`
	PayWithinSeconds int64        `json:"payWithinSeconds,omitempty"`
}

func newLiveCache() *otter.Cache[int64, Live] {
	return otter.Must(&otter.Options[int64, Live]{
		MaximumSize: liveCacheSize, ExpiryCalculator: otter.ExpiryWriting[int64, Live](liveFor), Logger: &otter.NoopLogger{},
	})
}

// Live returns those of the vouchers that are flash sales. Without Redis it gives MySQL's stock.
func (s *Service) Live(ctx context.Context, ids ...int64) (map[int64]Live, error) {
	return s.live.BulkGet(ctx, ids, otter.BulkLoaderFunc[int64, Live](s.readLive))
}

// LiveOne is Live for an id that anyone may have made up: an unknown one costs MySQL nothing.
func (s *Service) LiveOne(ctx context.Context, id int64) (Live, error) {
	if live, cached := s.live.GetIfPresent(id); cached {
		return live, nil
	}
	if _, err := s.locate(id); err != nil {
		return Live{}, err
	}
	all, err := s.Live(ctx, id)
	live, found := all[id]
	if err == nil && !found {
		err = ErrNotFound
	}
	return live, err
}

func (s *Service) readLive(ctx context.Context, ids []int64) (map[int64]Live, error) {
	ctx = context.WithoutCancel(ctx) // other callers wait for the same reading
	all, inRedis := map[int64]Live{}, map[keyspace][]int64{}
	for _, id := range ids {
		sale, err := s.known(ctx, id)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all[id] = Live{
			Stock: max(0, sale.Stock), Total: sale.Total, Paused: sale.Paused, PayWithinSeconds: sale.PayWithinSeconds,
			Withdrawn: sale.Withdrawn, BeginTime: apitime.Of(sale.Begin), EndTime: apitime.Of(sale.End),
		}
		if sale.Phase != finished {
			inRedis[sale.Stream] = append(inRedis[sale.Stream], id)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	for keys, ids := range inRedis {
		statuses, _ := readStatuses(ctx, s.redis, keys, ids)
		for i, st := range statuses {
			if live := all[ids[i]]; st.open {
				live.Stock, live.Total, live.Waiting = st.stock, st.total, st.waiting
				all[ids[i]] = live
			}
		}
	}
	return all, nil
}

// known returns a sale from the directory, or from MySQL if it is too new for that.
func (s *Service) known(ctx context.Context, id int64) (Sale, error) {
	if sale, found := s.directory.find(id); found {
		return sale, nil
	}
	sale, err := findSale(ctx, s.db, id)
	if err == nil {
		s.directory.put(sale)
	}
	return sale, err
}
