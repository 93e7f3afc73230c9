package sale

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/loop"
	"snapup/internal/platform/mysqlx"
	"snapup/lua"
)

const (
	keepEvery = 100 * time.Millisecond
	// consultEvery is how often an untroubled keeper compares epochs with MySQL.
	consultEvery = time.Second
	leaveTimeout = 2 * time.Second
)

var (
	beginScript  = lua.Script("epoch_begin")
	settleScript = lua.Script("epoch_settle")

	errEpochPassed = errors.New("the stream's epoch changed meanwhile")
)

// keeper is the state of a lane's watch over its stream. Only keepEpoch's goroutine touches it.
type keeper struct {
	// confirmed is the last epoch to which this instance handed back all it remembers.
	confirmed int64
	// late is set while this instance has orders for an epoch that did not wait for it.
	late      bool
	consulted time.Time
}

func (l *lane) runKeeper(ctx context.Context) {
	loop.Every(ctx, l.log, "watching "+string(l.keys), keepEvery, l.keepEpoch)

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	patience, giveUp := context.WithTimeout(leaving, leaveTimeout/2)
	defer giveUp()
	for l.memory.size() > 0 && l.keepEpoch(leaving) == nil && loop.Sleep(patience, keepEvery) {
	}
	if err := l.leave(leaving); err != nil {
		l.log.Warn().Err(err).Msg("could not sign off in MySQL; the other instances will notice within seconds")
	}
}

// keepEpoch notices when Redis has forgotten something, and does this instance's part in bringing it back.
func (l *lane) keepEpoch(ctx context.Context) error {
	book, err := l.trustedLedger(ctx)
	if err != nil {
		return err
	}
	if !book.isSettled() || book.epoch != l.keeper.confirmed || time.Since(l.keeper.consulted) > consultEvery {
		if book, err = l.agreeOnEpoch(ctx); err != nil {
			return err
		}
		l.keeper.consulted = time.Now()
	}
	if book.epoch != l.keeper.confirmed {
		return nil
	}
	return l.checkMemory(ctx, book.epoch, book.removed)
}

// trustedLedger also catches a Redis that has gone back in time without restarting.
func (l *lane) trustedLedger(ctx context.Context) (ledger, error) {
	seen := l.seen.Load()
	book, err := readLedger(ctx, l.redis, l.keys)
	book.intact = book.intact && (book.epoch != l.epoch.Load() || book.added >= seen)
	return book, err
}

// agreeOnEpoch starts a new epoch if Redis does not hold MySQL's, and joins the epoch if this instance has not.
func (l *lane) agreeOnEpoch(ctx context.Context) (ledger, error) {
	// MySQL first: an epoch is marked in Redis before it is committed, so Redis cannot then be behind by accident.
	epoch, registered, err := l.register(ctx)
	if err != nil {
		return ledger{}, err
	}
	if !registered {
		l.keeper.late = l.keeper.late || (epoch != l.keeper.confirmed && l.memory.size() > 0)
		l.keeper.confirmed = 0
	}
	book, err := l.trustedLedger(ctx)
	if err != nil {
		return book, err
	}
	if !book.intact || book.epoch != epoch || l.keeper.late {
		if epoch, err = l.beginEpoch(ctx, epoch, book.epoch); err != nil {
			return book, err
		}
		l.keeper.late = false
		if book, err = l.trustedLedger(ctx); err != nil || !book.intact || book.epoch != epoch {
			return ledger{}, err
		}
	}
	if l.keeper.confirmed != epoch {
		if err := l.joinEpoch(ctx, epoch); err != nil {
			return book, err
		}
	}
	if !book.isSettled() {
		return book, l.settleEpoch(ctx, epoch)
	}
	return book, l.forgetGoneInstances(ctx, book)
}

// beginEpoch returns an epoch after the one given, which it starts unless another instance just has.
func (l *lane) beginEpoch(ctx context.Context, inMySQL, inRedis int64) (epoch int64, err error) {
	err = mysqlx.InTx(ctx, l.db, func(tx *sqlx.Tx) error {
		err := tx.GetContext(ctx, &epoch, `SELECT epoch FROM tb_order_stream WHERE name = ? FOR UPDATE`, l.keys)
		if err != nil || epoch != inMySQL {
			return err
		}
		epoch = max(inMySQL, inRedis) + 1
		if _, err := tx.ExecContext(ctx, `UPDATE tb_order_stream SET epoch = ? WHERE name = ?`, epoch, l.keys); err != nil {
			return err
		}
		if inMySQL > 0 {
			l.log.Warn().Str("stream", string(l.keys)).Int64("epoch", epoch).
				Msg("Redis has restarted or changed; its sales reopen once they are checked against MySQL")
		}
		return l.runForEpoch(ctx, beginScript, epoch)
	})
	return epoch, err
}

// joinEpoch hands back every remembered order that MySQL lacks, and then tells the others.
func (l *lane) joinEpoch(ctx context.Context, epoch int64) error {
	if l.epoch.Load() != epoch {
		if err := l.refreshDirectory(ctx); err != nil {
			return err
		}
		l.selling.Lock()
		l.epoch.Store(epoch)
		l.seen.Store(0)
		l.memory.misplace()
		l.selling.Unlock()
	}
	if err := l.checkMemory(ctx, epoch, 0); err != nil {
		return err
	}
	if err := l.confirm(ctx, epoch); err != nil {
		return err
	}
	l.keeper.confirmed = epoch
	return nil
}

// settleEpoch lets the rebuild go ahead once no instance is still to hand back.
func (l *lane) settleEpoch(ctx context.Context, epoch int64) error {
	awaited, err := l.awaitedInstances(ctx, epoch)
	if err != nil || awaited > 0 {
		return err
	}
	return l.runForEpoch(ctx, settleScript, epoch)
}

func (l *lane) runForEpoch(ctx context.Context, script *redis.Script, epoch int64) error {
	done, err := script.Run(ctx, l.redis, l.keys.forScript(), epoch).Bool()
	if err == nil && !done {
		return errEpochPassed
	}
	return err
}
