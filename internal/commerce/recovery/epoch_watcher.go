package recovery

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
)

const (
	checkEvery = 100 * time.Millisecond
	// compareEvery is how often the epoch is compared with MySQL's while Redis shows no trouble.
	compareEvery = time.Second
	// A stopping API waits up to drainTimeout for its orders to be stored, and is done within signOffTimeout.
	drainTimeout   = time.Second
	signOffTimeout = 2 * time.Second
)

// epochWatcher notices when Redis has lost data of one stream, and does this API's part in bringing it back.
// Apart from the tracker, only one goroutine at a time uses it.
type epochWatcher struct {
	stream       inventory.Stream
	db           *sqlx.DB
	redis        inventory.RedisStore
	directory    *sale.Directory
	registration registration
	log          zerolog.Logger
	tracker      Tracker

	// confirmedEpoch is the last epoch in which this API has handed back all of its unstored orders.
	confirmedEpoch int64
	// missedRebuild is set while this API holds orders that a rebuild did not wait for. Only a new epoch can save them.
	missedRebuild bool
	comparedAt    time.Time
}

// run watches until ctx ends. It then gives the workers a moment to store this API's last orders, and signs off.
func (w *epochWatcher) run(ctx context.Context) {
	loop.Every(ctx, w.log, "watching "+string(w.stream), checkEvery, w.check)

	signingOff, cancel := context.WithTimeout(context.WithoutCancel(ctx), signOffTimeout)
	defer cancel()
	draining, stopDraining := context.WithTimeout(signingOff, drainTimeout)
	defer stopDraining()
	for w.tracker.UnstoredCount() > 0 {
		if w.check(signingOff) != nil || !loop.Sleep(draining, checkEvery) {
			break
		}
	}
	if err := w.registration.signOff(signingOff, w.tracker.UnstoredCount()); err != nil {
		w.log.Warn().Err(err).Msg("could not sign off in MySQL; the other instances will notice within seconds")
	}
}

// check looks at the stream once. In the usual case it only forgets the orders that have reached MySQL.
func (w *epochWatcher) check(ctx context.Context) error {
	ledger, err := w.readLedger(ctx)
	if err != nil {
		return err
	}
	if !ledger.IsSettled() || ledger.Epoch != w.confirmedEpoch || time.Since(w.comparedAt) > compareEvery {
		ledger, err = w.agreeOnEpoch(ctx)
		if err != nil {
			return err
		}
		w.comparedAt = time.Now()
	}
	if ledger.Epoch != w.confirmedEpoch {
		return nil
	}
	return w.forgetOrHandBack(ctx, ledger.Epoch, ledger.Removed)
}

// readLedger reads the ledger, and marks it as not intact if it is behind a position that this API has seen.
// That catches a Redis which has gone back in time without restarting.
func (w *epochWatcher) readLedger(ctx context.Context) (inventory.Ledger, error) {
	seen := w.tracker.checkpoint()
	ledger, err := w.redis.ReadLedger(ctx, w.stream)
	if ledger.Epoch == seen.Epoch && ledger.Added < seen.Position {
		ledger.Intact = false
	}
	return ledger, err
}

// agreeOnEpoch begins a new epoch unless Redis holds MySQL's intact, and joins the epoch unless this API has.
// It returns the ledger, which is empty if the epoch has changed again meanwhile.
func (w *epochWatcher) agreeOnEpoch(ctx context.Context) (inventory.Ledger, error) {
	// MySQL is read before Redis. A new epoch is written to Redis before MySQL commits it, so in this order Redis can
	// be behind only if it has really lost data.
	epoch, err := w.registerAndReadEpoch(ctx)
	if err != nil {
		return inventory.Ledger{}, err
	}
	ledger, err := w.readLedger(ctx)
	if err != nil {
		return ledger, err
	}
	if !ledger.Intact || ledger.Epoch != epoch || w.missedRebuild {
		epoch, err = w.beginEpoch(ctx, epoch, ledger.Epoch)
		if err != nil {
			return ledger, err
		}
		w.missedRebuild = false
		ledger, err = w.readLedger(ctx)
		if err != nil || !ledger.Intact || ledger.Epoch != epoch {
			return inventory.Ledger{}, err
		}
	}
	if w.confirmedEpoch != epoch {
		if err := w.joinEpoch(ctx, epoch); err != nil {
			return ledger, err
		}
	}
	if !ledger.IsSettled() {
		return ledger, w.settleEpoch(ctx, epoch)
	}
	return ledger, forgetGoneInstances(ctx, w.db, w.stream, ledger)
}

// registerAndReadEpoch makes sure that rebuilds wait for this API from now on, and returns MySQL's epoch.
func (w *epochWatcher) registerAndReadEpoch(ctx context.Context) (int64, error) {
	// The epoch is read first. If the registration is still current afterwards, that epoch has been waiting for it.
	epoch, err := inventory.ReadEpoch(ctx, w.db, w.stream)
	if err != nil {
		return 0, err
	}
	registered, err := w.registration.isCurrent(ctx, w.confirmedEpoch)
	if err != nil || registered {
		return epoch, err
	}

	if err := w.registration.renew(ctx); err != nil {
		return 0, err
	}
	// An epoch may have begun and settled just before the row was written.
	epoch, err = inventory.ReadEpoch(ctx, w.db, w.stream)
	if err != nil {
		return 0, err
	}
	if epoch != w.confirmedEpoch && w.tracker.UnstoredCount() > 0 {
		w.missedRebuild = true
	}
	w.confirmedEpoch = 0
	return epoch, nil
}

// beginEpoch starts an epoch after both of those given, and returns it.
// If another API has just started one, it returns that one instead.
func (w *epochWatcher) beginEpoch(ctx context.Context, mysqlEpoch, redisEpoch int64) (epoch int64, err error) {
	err = mysqlx.InTx(ctx, w.db, func(tx *sqlx.Tx) (err error) {
		epoch, err = inventory.LockEpoch(ctx, tx, w.stream)
		if err != nil || epoch != mysqlEpoch {
			return err
		}
		epoch = max(mysqlEpoch, redisEpoch) + 1
		if err := inventory.SaveEpoch(ctx, tx, w.stream, epoch); err != nil {
			return err
		}
		if mysqlEpoch > 0 {
			w.log.Warn().Int64("epoch", epoch).
				Msg("Redis has restarted or changed; its sales reopen once they are checked against MySQL")
		}
		return w.redis.BeginEpoch(ctx, w.stream, epoch)
	})
	return epoch, err
}

// joinEpoch hands back every order of this API's that MySQL lacks, and then tells the other APIs.
func (w *epochWatcher) joinEpoch(ctx context.Context, epoch int64) error {
	if w.tracker.checkpoint().Epoch != epoch {
		if err := w.directory.RefreshInEpoch(ctx, w.stream, epoch); err != nil {
			return err
		}
		w.tracker.enterEpoch(epoch)
	}
	if err := w.forgetOrHandBack(ctx, epoch, 0); err != nil {
		return err
	}
	if err := w.registration.confirm(ctx, epoch); err != nil {
		return err
	}
	w.confirmedEpoch = epoch
	return nil
}

// settleEpoch lets the sales be rebuilt, once no API has orders left to hand back.
func (w *epochWatcher) settleEpoch(ctx context.Context, epoch int64) error {
	confirmed, err := allHaveConfirmed(ctx, w.db, w.stream, epoch)
	if err != nil || !confirmed {
		return err
	}
	return w.redis.SettleEpoch(ctx, w.stream, epoch)
}
