package catalogue

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/redisx"
)

const maxStreams = 64

// Settings are the flags of creating sales.
type Settings struct {
	Streams int `help:"Streams to spread new sales over. Default: one for each Redis master." default:"0"`
}

// Validate implements kong's check of flags.
func (s Settings) Validate() error {
	if s.Streams < 0 || s.Streams > maxStreams {
		return fmt.Errorf("--streams must be from 1 to %d, not %d", maxStreams, s.Streams)
	}
	return nil
}

// RegisterStreams chooses the streams that new sales go to, and makes them known to the workers.
// By default it takes the first stream whose name falls on each master.
func RegisterStreams(
	ctx context.Context, settings Settings, db *sqlx.DB, client redis.UniversalClient,
) ([]inventory.Stream, error) {
	var streams []inventory.Stream
	var masters []redis.UniversalClient
	for i := range maxStreams {
		stream := inventory.NthStream(i)
		master, err := redisx.MasterOf(ctx, client, string(stream))
		if err != nil {
			return nil, err
		}
		if i < settings.Streams || (settings.Streams == 0 && !slices.Contains(masters, master)) {
			if err := inventory.RegisterStream(ctx, db, stream); err != nil {
				return nil, err
			}
			streams = append(streams, stream)
			masters = append(masters, master)
		}
	}
	return streams, nil
}
