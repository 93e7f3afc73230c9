// Package apptest runs the whole product inside a test, on real servers.
package apptest

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"snapup/internal/app"
	"snapup/internal/app/apiapp"
	"snapup/internal/app/workerapp"
	"snapup/internal/dev/localstack"
	"snapup/internal/platform/config"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/testing/testkit"
)

// Stack is one test's own Redis and migrated database.
type Stack struct {
	app.Stores
	Settings config.Stores
	// RedisServer is nil for a stack made by On.
	RedisServer *localstack.Redis
	t           testing.TB
}

// New makes a stack with no API or worker yet.
func New(t testing.TB) *Stack {
	t.Helper()
	server := testkit.Redis(t)
	stack := On(t, config.Stores{RedisURL: server.URL(), MySQLDSN: testkit.MigratedMySQLDSN(t)})
	stack.RedisServer = server
	return stack
}

// On makes a stack on servers that the test has started itself.
func On(t testing.TB, settings config.Stores) *Stack {
	t.Helper()
	stores, err := app.OpenStores(settings)
	Must(t, err)
	t.Cleanup(stores.Close)
	Must(t, mysqlx.Migrate(t.Context(), settings.MySQLDSN))
	return &Stack{Stores: stores, Settings: settings, t: t}
}

// StartAPI runs an API with default settings, as changed by edits, until Stop or the end of the test.
func (s *Stack) StartAPI(edits ...func(*apiapp.Settings)) *API {
	s.t.Helper()
	settings := config.Defaults[apiapp.Settings]()
	settings.Stores = s.Settings
	settings.Listen = "127.0.0.1:0"
	for _, edit := range edits {
		edit(&settings)
	}
	instance, err := apiapp.New(s.t.Context(), settings, s.Log())
	// An API exits if Redis takes a second to answer at the start, as it can beside other tests. A supervisor would retry.
	for range 3 {
		if errors.Is(err, context.DeadlineExceeded) {
			instance, err = apiapp.New(s.t.Context(), settings, s.Log())
		}
	}
	Must(s.t, err)
	stop := s.run(instance.Run)
	client := NewClient(s.t, "http://"+instance.Addr)
	return &API{API: instance, Client: client, Stop: func() {
		client.HTTP.CloseIdleConnections()
		stop()
	}}
}

// StartWorker runs an order worker until stop is called or the test ends.
func (s *Stack) StartWorker(edits ...func(*workerapp.Settings)) (stop func()) {
	settings := config.Defaults[workerapp.Settings]()
	settings.Stores = s.Settings
	for _, edit := range edits {
		edit(&settings)
	}
	return s.run(func(ctx context.Context) error { return workerapp.Run(ctx, settings, s.Log()) })
}

// Log writes to the test's log.
func (s *Stack) Log() zerolog.Logger {
	return zerolog.New(zerolog.NewTestWriter(s.t)).With().Timestamp().Logger()
}

func (s *Stack) run(program func(context.Context) error) (stop func()) {
	// The test's context ends before any clean-up runs, so all programs begin to stop at once instead of one after
	// another.
	ctx, cancel := context.WithCancel(s.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- program(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.t.Errorf("a program ended with: %v", err)
		}
	})
	s.t.Cleanup(stop)
	return stop
}

// Exec runs a statement and returns the id it inserted, if any.
func (s *Stack) Exec(query string, args ...any) int64 {
	s.t.Helper()
	result, err := s.DB.ExecContext(s.t.Context(), query, args...)
	// A test changes rows that the programs are working on, and need not lock them in the programs' order.
	for mysqlx.IsDeadlock(err) {
		result, err = s.DB.ExecContext(s.t.Context(), query, args...)
	}
	Must(s.t, err)
	id, _ := result.LastInsertId()
	return id
}

// Number runs a query that gives one number.
func (s *Stack) Number(query string, args ...any) int64 {
	s.t.Helper()
	var number int64
	Must(s.t, s.DB.GetContext(s.t.Context(), &number, query, args...))
	return number
}

// API is a running instance, and a client of it.
type API struct {
	*apiapp.API
	*Client
	Stop func()
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
