package inventory

import (
	"context"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"
)

// Stream is the name of a Redis stream on which accepted orders wait to be stored.
type Stream string

// FirstStream is the course's stream, and the only one unless sales are spread over several.
const FirstStream = "stream.orders"

// NthStream names the streams, counting from 0.
func NthStream(index int) Stream {
	if index == 0 {
		return FirstStream
	}
	return Stream(FirstStream + "." + strconv.Itoa(index))
}

// StreamRow is a stream as MySQL has it.
type StreamRow struct {
	Name Stream `db:"name"`
	// Epoch numbers one unbroken life of the stream's data in Redis. It rises whenever Redis may have lost some.
	Epoch int64 `db:"epoch"`
	// ReadAt is MySQL's clock at the time of reading.
	ReadAt time.Time `db:"read_at"`
}

// RegisterStream makes a stream known to the workers and the other APIs. A repeat changes nothing.
func RegisterStream(ctx context.Context, db sqlx.ExecerContext, stream Stream) error {
	_, err := db.ExecContext(ctx,
		`INSERT INTO tb_order_stream (name) VALUES (?) ON DUPLICATE KEY UPDATE name = name`, stream)
	return err
}

// StreamRows reads every registered stream, in order of name.
func StreamRows(ctx context.Context, db sqlx.QueryerContext) (rows []StreamRow, err error) {
	err = sqlx.SelectContext(ctx, db, &rows, `SELECT name, epoch, NOW() AS read_at FROM tb_order_stream ORDER BY name`)
	return rows, err
}

// Streams lists every stream that orders may be on. The list starts with FirstStream even if MySQL fails.
func Streams(ctx context.Context, db sqlx.QueryerContext) ([]Stream, error) {
	rows, err := StreamRows(ctx, db)
	streams := []Stream{FirstStream}
	for _, row := range rows {
		if row.Name != FirstStream {
			streams = append(streams, row.Name)
		}
	}
	return streams, err
}

// ReadEpoch returns the epoch that MySQL has for a stream.
func ReadEpoch(ctx context.Context, db sqlx.QueryerContext, stream Stream) (epoch int64, err error) {
	err = sqlx.GetContext(ctx, db, &epoch, `SELECT epoch FROM tb_order_stream WHERE name = ?`, stream)
	return epoch, err
}

// LockEpoch is ReadEpoch that keeps others from changing the epoch until the transaction ends.
func LockEpoch(ctx context.Context, tx *sqlx.Tx, stream Stream) (epoch int64, err error) {
	err = tx.GetContext(ctx, &epoch, `SELECT epoch FROM tb_order_stream WHERE name = ? FOR UPDATE`, stream)
	return epoch, err
}

// SaveEpoch changes an epoch that this transaction has locked.
func SaveEpoch(ctx context.Context, tx *sqlx.Tx, stream Stream, epoch int64) error {
	_, err := tx.ExecContext(ctx, `UPDATE tb_order_stream SET epoch = ? WHERE name = ?`, epoch, stream)
	return err
}
