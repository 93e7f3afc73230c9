package stream

import (
	"context"
	"maps"

	"github.com/redis/go-redis/v9"
)

// A dead letter has the fields of the entry that was rejected, and these as well.
const (
	FieldReason       = "reason"
	FieldSourceStream = "sourceStream"
	FieldSourceEntry  = "sourceEntry"
)

// copyToDeadStream stores rejected entries as dead letters. It runs before they are acknowledged, so a crash in
// between can leave two copies of an entry but can never lose it.
func (c *Consumer) copyToDeadStream(ctx context.Context, rejections []Rejection) error {
	pipe := c.Redis.Pipeline()
	for _, rejection := range rejections {
		fields := map[string]any{}
		maps.Copy(fields, rejection.Entry.Values)
		fields[FieldReason] = rejection.Reason
		fields[FieldSourceStream] = c.Stream
		fields[FieldSourceEntry] = rejection.Entry.ID
		pipe.XAdd(ctx, &redis.XAddArgs{Stream: c.DeadStream, Values: fields})
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	if len(rejections) > 0 {
		c.Log.Error().Int("entries", len(rejections)).Str("firstReason", rejections[0].Reason).
			Msg("moved to " + c.DeadStream)
	}
	return nil
}

// ReplayDead gives every dead letter to handle again, and deletes the ones that are not rejected this time.
func ReplayDead(ctx context.Context, client redis.Cmdable, deadStream string, pageSize int, handle Handler) error {
	return Scan(ctx, client, deadStream, pageSize, func(letters []redis.XMessage) error {
		rejections, err := handle(ctx, letters)
		if err != nil {
			return err
		}
		stillDead := map[string]bool{}
		for _, rejection := range rejections {
			stillDead[rejection.Entry.ID] = true
		}
		var done []string
		for _, letter := range letters {
			if !stillDead[letter.ID] {
				done = append(done, letter.ID)
			}
		}
		if len(done) == 0 {
			return nil
		}
		return client.XDel(ctx, deadStream, done...).Err()
	})
}
