package sale

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/maypok86/otter/v2"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/account"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/config"
	"snapup/internal/platform/lock"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/orderid"
	"snapup/internal/platform/stream"
)

const (
	maxStreams     = 64
	directoryEvery = 500 * time.Millisecond
)

// Settings are the flags of the purchase path.
type Settings struct {
	MinReplicas   int   `help:"Redis replicas that must have an order before it is acknowledged." default:"0"`
	BacklogLimit  int64 `help:"Unstored orders on one stream past which buyers are told busy." default:"1000000"`
	BuyerAttempts int   `help:"Purchase attempts that one buyer may make on one sale in five seconds, on each instance." default:"250"`
	Streams       int   `help:"Streams to spread new sales over. Default: one for each Redis master." default:"0"`
}

// Validate implements kong's check of flags.
func (s Settings) Validate() error {
	switch {
	case s.MinReplicas < 0:
		return fmt.Errorf("--min-replicas must be 0 or more, not %d", s.MinReplicas)
	case s.Streams < 0 || s.Streams > maxStreams:
		return fmt.Errorf("--streams must be from 1 to %d, not %d", maxStreams, s.Streams)
	}
	return cmp.Or(config.Positive("backlog-limit", s.BacklogLimit), config.Positive("buyer-attempts", s.BuyerAttempts))
}

// Service is one instance's share in running the sales.
type Service struct {
	// Observer may be set before the first purchase.
	Observer Observer

	settings  Settings
	db        *sqlx.DB
	redis     redis.UniversalClient
	locks     *lock.Locker
	sessions  *account.Sessions
	clustered bool
	ids       *orderid.Generator
	log       zerolog.Logger
	// name is this instance's in tb_api_instance.
	name string
	// placement lists the streams that new sales go to.
	placement []keyspace

	directory  directory
	probes     *batch.Batcher[probe]
	pastSales  *batch.Batcher[pastPurchase]
	releases   *batch.Batcher[struct{}]
	live       *otter.Cache[int64, Live]
	breakdowns *otter.Cache[int64, keptBreakdown]
}

// Open joins the other instances and takes up the sales that are loaded. Run must follow.
func Open(
	ctx context.Context, settings Settings, db *sqlx.DB, client redis.UniversalClient, locks *lock.Locker, log zerolog.Logger,
) (*Service, error) {
	s := &Service{
		settings: settings, db: db, redis: client, locks: locks, log: log,
		sessions: account.NewSessions(client), ids: orderid.New(client), name: stream.UniqueName(),
	}
	_, s.clustered = client.(*redis.ClusterClient)
	s.directory = directory{sales: map[int64]Sale{}, lanes: map[keyspace]*lane{}}
	s.probes = batch.New(lookupLimits, s.probeStreams)
	s.pastSales = batch.New(lookupLimits, s.findPastOrders)
	s.releases = batch.New(releaseLimits, func(ctx context.Context, _ []struct{}) error { return s.releaseReturned(ctx) })
	if err := s.placeStreams(ctx); err != nil {
		return nil, err
	}
	if err := s.refreshDirectory(ctx); err != nil {
		return nil, err
	}
	for _, l := range s.directory.allLanes() {
		_ = l.keepEpoch(ctx) // Run goes on trying
	}
	s.live, s.breakdowns = newLiveCache(), newBreakdownCache()
	return s, nil
}

// IDs makes order ids.
func (s *Service) IDs() *orderid.Generator { return s.ids }

// Run keeps Redis in step with MySQL until ctx ends.
func (s *Service) Run(ctx context.Context) {
	defer s.live.StopAllGoroutines()
	defer s.breakdowns.StopAllGoroutines()
	var running sync.WaitGroup
	started := map[*lane]bool{}
	running.Go(func() { loop.Every(ctx, s.log, "reporting to MySQL", heartbeatEvery, s.newHeartbeat()) })
	running.Go(func() { loop.Every(ctx, s.log, "releasing returned units", upkeepEvery, s.releaseReturned) })
	loop.Every(ctx, s.log, "reading sales", directoryEvery, func(ctx context.Context) error {
		err := s.refreshDirectory(ctx)
		for _, l := range s.directory.allLanes() {
			if !started[l] {
				started[l] = true
				running.Go(func() { l.runKeeper(ctx) })
				running.Go(func() { loop.Every(ctx, s.log, "looking after sales on "+string(l.keys), upkeepEvery, l.upkeep) })
			}
		}
		return err
	})
	running.Wait()
}
