// Package reconcile brings a deployment back into service after MySQL has gone back in time.
//
// The deployment stays halted until the last step. Each step before it can be repeated, and none destroys what an
// earlier one reads until that is in MySQL. A run that is cut off is therefore finished by the next.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/account"
	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/actions"
	"snapup/internal/commerce/payment"
	"snapup/internal/commerce/recovery"
	"snapup/internal/platform/cache"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/lock"
	"snapup/internal/platform/loop"
	"snapup/internal/reviews/blog"
)

const (
	// lockWait outlasts the lease of a run that was killed.
	lockWait = 5 * time.Second
	// haltTakes is how long running programs may take to notice a halt, and to finish what they had begun.
	haltTakes = 2 * time.Second
)

// Options are the flags of a reconcile.
type Options struct {
	Force bool `help:"Reconcile even though nothing shows that MySQL has gone back. All of the provider's history is read." env:"-"`
	Adopt bool `help:"The database is a backup of the deployment that used this Redis, though one of them lacks its id. Everybody is logged out." env:"-"`
}

// Reconciler reconciles one deployment.
type Reconciler struct {
	// DB should have no timeouts, because some steps read whole tables.
	DB                *sqlx.DB
	Redis, CacheRedis redis.UniversalClient
	Locks             *lock.Locker
	Guard             *deployment.Guard
	// Admit is the program's way in to the stores, which ends in Guard.Admit.
	Admit    func(context.Context) error
	Payments payment.SetUp
	Log      zerolog.Logger
}

// run is the state of one call of Reconciler.Run.
type run struct {
	Reconciler
	redis    inventory.RedisStore
	sessions *account.Sessions
	payments *payment.Service

	survey   survey
	traces   []payment.Trace
	unlisted []payment.Unlisted
	report   Report
}

// Run reconciles if MySQL has gone back, and otherwise only reports the orders that are still held.
// It leaves the loading of the sales into Redis to an API, or to AwaitSales.
func (r Reconciler) Run(ctx context.Context, options Options) (Report, error) {
	// The deployment is halted throughout, so the services that do the work must go unguarded.
	orders := actions.Service{DB: r.DB, Redis: r.Redis, Changer: order.NewChanger(r.DB, nil, nil)}
	current := &run{
		Reconciler: r,
		redis:      inventory.NewRedisStore(r.Redis),
		sessions:   account.NewSessions(r.Redis),
		payments:   payment.New(orders, r.Payments, r.Log),
	}
	err := r.Locks.Do(ctx, "reconcile", lockWait, func(ctx context.Context) error {
		needed, err := current.halt(ctx, options)
		if err != nil || !needed {
			return err
		}
		return current.reconcile(ctx, options)
	})
	if errors.Is(err, lock.ErrHeld) {
		err = errors.New("another `snapup reconcile` is running; wait for it to end")
	}
	if err == nil {
		current.report.Held, err = order.CountHeld(ctx, r.DB)
	}
	return current.report.withEmptyLists(), err
}

// halt makes sure that every program has stopped, and reports false if there is nothing to reconcile.
func (r *run) halt(ctx context.Context, options Options) (needed bool, err error) {
	if options.Adopt {
		err := r.Guard.Adopt(ctx, func(ctx context.Context) (err error) {
			r.report.LoginsEnded, err = r.sessions.EndAllLogins(ctx)
			return err
		})
		if err != nil {
			return false, err
		}
	}
	err = r.Admit(ctx)
	if errors.Is(err, deployment.ErrGoneBack) {
		return true, nil
	}
	if err != nil || !options.Force {
		return false, err
	}
	if err := r.payments.CheckProviders(ctx); err != nil {
		return false, err
	}
	if err := r.Guard.Halt(ctx); err != nil {
		return false, err
	}
	loop.Sleep(ctx, haltTakes)
	return true, ctx.Err()
}

func (r *run) reconcile(ctx context.Context, options Options) error {
	for _, step := range []struct {
		doing string
		do    func(context.Context) error
	}{
		{"checking the payment settings", r.payments.CheckProviders},
		{"telling the feed's readers", func(ctx context.Context) error { return event.AnnounceRestore(ctx, r.DB) }},
		// The holds come first, because any change of an order that is past its deadline would expire it.
		{"holding the open orders", r.holdOrders},
		{"reading Redis", r.readRedis},
		{"asking the payment providers", func(ctx context.Context) error {
			history, err := r.payments.History(ctx, options.Force)
			r.traces, r.unlisted = history.Traces, history.Unlisted
			return err
		}},
		{"moving the ids on", r.skipIDs},
		{"ending logins", func(ctx context.Context) error { return r.endLogins(ctx, options) }},
		{"pausing the sales", r.restateSales},
		// Orders end before others are stored, because their units may have been sold again.
		{"recording refunds", r.restateRefunds},
		{"ending the orders that have ended", r.endOrders},
		{"storing the orders that Redis knows", r.storeOrdersOfRedis},
		{"ending the queued orders that have ended", r.endOrders},
		{"storing the orders that only the provider knows", r.storeOrdersOfProvider},
		{"holding the recovered orders", r.holdOrders},
		{"recording payments", r.restatePayments},
		{"writing the report", r.finishReport},
		{"emptying the sales in Redis", r.resetSales},
		{"forgetting the backup's APIs", func(ctx context.Context) error {
			return recovery.ForgetInstances(ctx, r.DB)
		}},
		{"dropping cached copies", r.dropCachedCopies},
		{"resuming", r.Guard.Resume},
	} {
		r.Log.Info().Msg(step.doing)
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("%s: %w; the deployment stays halted until this command has run to its end",
				step.doing, err)
		}
	}
	r.report.Reconciled = true
	return nil
}

func (r *run) holdOrders(ctx context.Context) error { return order.HoldOpenOrders(ctx, r.DB) }

func (r *run) dropCachedCopies(ctx context.Context) error {
	return errors.Join(cache.DropAll(ctx, r.CacheRedis), blog.DropLikers(ctx, r.CacheRedis))
}

func (r *run) endLogins(ctx context.Context, options Options) error {
	ended, err := r.sessions.EndDoubtfulLogins(ctx, r.DB)
	r.report.LoginsEnded += ended
	if err != nil {
		return err
	}
	ended, err = r.sessions.EndDoubtfulRemembered(ctx, r.DB, r.survey.redisIsAhead && !options.Adopt)
	r.report.LoginsEnded += ended
	return err
}
