package sale

import (
	"context"
	"errors"
	"time"
)

const (
	heartbeatEvery = time.Second
	// goneAfter is the silence after which a rebuild stops waiting for an instance.
	goneAfter = 5 * time.Second
	// unknownPosition is the gone_at of an instance whose last position is still to be noted.
	unknownPosition = -1
)

var errNotAwaited = errors.New("the other instances took this one for dead")

// register returns the stream's epoch, and whether rebuilds have been waiting for this instance. From now on they will.
// A row behind what this instance confirmed was written anew by a call whose reply was lost.
func (l *lane) register(ctx context.Context) (epoch int64, registered bool, err error) {
	read := func() error {
		return l.db.QueryRowContext(ctx, `
			SELECT epoch, EXISTS (SELECT 1 FROM tb_api_instance WHERE stream = s.name AND name = ? AND gone_at IS NULL AND epoch >= ?)
			FROM tb_order_stream s WHERE name = ?`, l.name, l.keeper.confirmed, l.keys).Scan(&epoch, &registered)
	}
	if err := read(); err != nil || registered {
		return epoch, registered, err
	}
	if _, err = l.db.ExecContext(ctx, `REPLACE INTO tb_api_instance (stream, name, seen_time) VALUES (?, ?, NOW(3))`, l.keys, l.name); err == nil {
		err = read() // an epoch may have come and settled just before the row did
	}
	return epoch, false, err
}

// confirm tells the other instances that this one has handed back.
func (l *lane) confirm(ctx context.Context, epoch int64) error {
	result, err := l.db.ExecContext(ctx, `
		UPDATE tb_api_instance SET epoch = ?, seen_time = NOW(3) WHERE stream = ? AND name = ? AND gone_at IS NULL`, epoch, l.keys, l.name)
	if err != nil {
		return err
	}
	if changed, _ := result.RowsAffected(); changed == 0 {
		return errNotAwaited
	}
	return nil
}

func (l *lane) awaitedInstances(ctx context.Context, epoch int64) (count int, err error) {
	err = l.db.GetContext(ctx, &count, `SELECT COUNT(*) FROM tb_api_instance WHERE stream = ? AND epoch < ? AND gone_at IS NULL`, l.keys, epoch)
	return count, err
}

// leave signs off. An instance that still remembers orders leaves its row behind, as a dead one does.
func (l *lane) leave(ctx context.Context) error {
	if unstored := l.memory.size(); unstored > 0 {
		_, err := l.db.ExecContext(ctx, `UPDATE tb_api_instance SET gone_at = ?, unstored = ? WHERE stream = ? AND name = ?`,
			unknownPosition, unstored, l.keys, l.name)
		return err
	}
	_, err := l.db.ExecContext(ctx, `DELETE FROM tb_api_instance WHERE stream = ? AND name = ?`, l.keys, l.name)
	return err
}

// forgetGoneInstances drops the row of a gone instance once all it could have acknowledged is stored.
// If the epoch ends first the row stays, and the audit reports it.
func (l *lane) forgetGoneInstances(ctx context.Context, book ledger) error {
	var gone bool
	const ofEpoch = ` WHERE stream = ? AND epoch IN (0, ?) AND gone_at `
	if err := l.db.GetContext(ctx, &gone, `SELECT COUNT(*) > 0 FROM tb_api_instance`+ofEpoch+`IS NOT NULL`, l.keys, book.epoch); err != nil || !gone {
		return err
	}
	if _, err := l.db.ExecContext(ctx, `UPDATE tb_api_instance SET gone_at = ?`+ofEpoch+`= ?`, book.added, l.keys, book.epoch, unknownPosition); err != nil {
		return err
	}
	_, err := l.db.ExecContext(ctx, `DELETE FROM tb_api_instance`+ofEpoch+`BETWEEN 0 AND ?`, l.keys, book.epoch, book.removed)
	return err
}

// newHeartbeat returns the step that shows this instance alive and marks silent ones as gone.
// It judges others only after reaching MySQL for a while itself, since an outage silences everyone.
func (s *Service) newHeartbeat() func(context.Context) error {
	var steadySince, last time.Time
	return func(ctx context.Context) error {
		for _, l := range s.directory.allLanes() {
			_, err := s.db.ExecContext(ctx, `UPDATE tb_api_instance SET seen_time = NOW(3), unstored = ? WHERE stream = ? AND name = ?`,
				l.memory.size(), l.keys, s.name)
			if err != nil {
				last = time.Time{}
				return err
			}
		}
		if time.Since(last) > goneAfter/2 {
			steadySince = time.Now()
		}
		if last = time.Now(); time.Since(steadySince) < goneAfter-heartbeatEvery {
			return nil
		}
		_, err := s.db.ExecContext(ctx, `UPDATE tb_api_instance SET gone_at = ? WHERE gone_at IS NULL AND seen_time < NOW(3) - INTERVAL ? SECOND`,
			unknownPosition, goneAfter.Seconds())
		return err
	}
}
