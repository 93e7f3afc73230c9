package sale

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/redisx"
)

// Streams lists every stream that orders may be on.
func Streams(ctx context.Context, db sqlx.QueryerContext) ([]string, error) {
	var names []string
	err := sqlx.SelectContext(ctx, db, &names, `SELECT name FROM tb_order_stream WHERE name <> ? ORDER BY name`, FirstStream)
	return append([]string{FirstStream}, names...), err
}

// placeStreams chooses the streams for new sales, and registers them for the workers.
func (s *Service) placeStreams(ctx context.Context) error {
	var masters []redis.UniversalClient
	for i := range maxStreams {
		name := streamName(i)
		master, err := redisx.MasterOf(ctx, s.redis, string(name))
		if err != nil {
			return err
		}
		if i < s.settings.Streams || (s.settings.Streams == 0 && !slices.Contains(masters, master)) {
			masters, s.placement = append(masters, master), append(s.placement, name)
			if _, err := s.db.ExecContext(ctx, `INSERT INTO tb_order_stream (name) VALUES (?) ON DUPLICATE KEY UPDATE name = name`, name); err != nil {
				return err
			}
		}
	}
	return nil
}
