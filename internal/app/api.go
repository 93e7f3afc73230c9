package app

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"snapup/internal/account"
	"snapup/internal/httpapi"
	"snapup/internal/ops/courseimport"
	"snapup/internal/ops/monitor"
	"snapup/internal/platform/cache"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/httpserver"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/redisx"
)

// API is a running instance of cmd/api.
type API struct {
	Stores
	*httpapi.Server
	// Addr is where it listens.
	Addr string

	settings APISettings
	log      zerolog.Logger
	listener net.Listener
	stopping atomic.Bool
	tasks    tasks
	caches   *cache.Hub
	guard    *monitor.Guard
}

// NewAPI checks Redis, migrates MySQL and takes the listening address. Run must follow.
func NewAPI(ctx context.Context, settings APISettings, log zerolog.Logger) (*API, error) {
	stores, err := Reach(ctx, settings.Stores)
	if err != nil {
		return nil, err
	}
	a := &API{Stores: stores, settings: settings, log: log, caches: cache.NewHub(stores.CacheRedis, log)}
	a.tasks.onClose(stores.Close)
	a.tasks.add(a.caches.Run)
	if err := a.prepare(ctx); err != nil {
		a.tasks.close()
		return nil, err
	}
	return a, nil
}

func (a *API) prepare(ctx context.Context) (err error) {
	if err := redisx.CheckDurability(ctx, a.Redis, a.settings.Durability); err != nil {
		return err
	}
	if err := a.upgrade(ctx); err != nil {
		return err
	}
	services := httpapi.Services{Log: a.log, TrustedProxies: a.settings.TrustedProxies, ChangesPerUser: a.settings.ChangesPerUser, Ready: a.ready}
	// Each step fills in its feature's services, and may use those of the steps before it.
	for _, wire := range []func(context.Context, *httpapi.Services) error{
		a.wireSessions,
		a.wireAccounts,
		a.wireUploads,
		a.wireShops,
		a.wirePosts,
		a.wireSales,
		a.wireOrderLife,
		a.wireMonitor,
		a.wireDemo,
	} {
		if err := wire(ctx, &services); err != nil {
			return err
		}
	}
	a.Server = httpapi.New(services)
	if a.listener, err = (&net.ListenConfig{}).Listen(ctx, "tcp", a.settings.Listen); err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	a.Addr = a.listener.Addr().String()
	return nil
}

// upgrade migrates the database, and logs the rows from the course that break a rule.
func (a *API) upgrade(ctx context.Context) error {
	if err := mysqlx.Migrate(ctx, a.settings.MySQLDSN); err != nil {
		return err
	}
	db, err := mysqlx.OpenPatient(a.settings.MySQLDSN)
	if err != nil {
		return err
	}
	defer db.Close()
	return courseimport.FinishUpgrade(ctx, db, a.log)
}

func (a *API) wireSessions(_ context.Context, s *httpapi.Services) error {
	s.Sessions, s.Roles = account.NewSessions(a.Redis), account.NewRoles(a.DB)
	a.tasks.onClose(s.Roles.Close)
	return nil
}

// Run serves until ctx ends. Requests in flight finish before the background work stops.
func (a *API) Run(ctx context.Context) error {
	defer a.tasks.close()
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { a.tasks.run(background) })
	defer running.Wait()
	defer stopBackground()

	defer context.AfterFunc(ctx, func() { a.stopping.Store(true) })()
	a.log.Info().Str("address", a.Addr).Msg("serving")
	server := httpserver.Server{
		Shortcut: a.ServeHot, Handler: a.Server, Refuse: a.Refuse, MaxConnections: a.settings.MaxConnections, Log: a.log,
	}
	return server.Serve(ctx, a.listener)
}

// ready leaves MySQL out, because purchases go on without it.
func (a *API) ready(ctx context.Context) error {
	if a.stopping.Load() {
		return fault.ErrBusy
	}
	if err := a.Redis.Ping(ctx).Err(); err != nil {
		return fmt.Errorf("%w: %w", fault.ErrBusy, err)
	}
	return a.guard.Err()
}
