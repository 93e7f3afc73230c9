package monitor

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/redisx"
)

const (
	guardEvery   = 2 * time.Second
	guardTimeout = 2 * time.Second
)

var errUnsafeRedis = fault.New(fault.Busy,
	"Redis 当前的配置可能丢失订单，请运行 snapup doctor", "Redis's settings could lose orders; run snapup doctor")

// Guard notices when Redis's settings stop being safe, as after CONFIG SET or a failover to a badly set replica.
type Guard struct {
	Redis      redis.UniversalClient
	Durability redisx.Durability
	Log        zerolog.Logger

	unsafe atomic.Bool
}

// Err is a refusal while the settings are unsafe. It names no server, so anyone may read it.
func (g *Guard) Err() error {
	if g.unsafe.Load() {
		return errUnsafeRedis
	}
	return nil
}

// Run looks again and again until ctx ends.
func (g *Guard) Run(ctx context.Context) {
	loop.Every(ctx, g.Log, "checking Redis's settings", guardEvery, g.look)
}

// look keeps the last verdict while Redis does not answer.
func (g *Guard) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, guardTimeout)
	defer cancel()
	err := redisx.EachMaster(ctx, g.Redis, func(ctx context.Context, master *redis.Client) error {
		// A server that is loading its append-only file says that it keeps none, and refuses PING.
		if err := master.Ping(ctx).Err(); err != nil {
			return err
		}
		return redisx.CheckDurability(ctx, master, g.Durability)
	})
	_, misconfigured := errors.AsType[*redisx.UnsafeError](err)
	unsafe := misconfigured || errors.Is(err, redisx.ErrConfigHidden)
	if err != nil && !unsafe {
		return err
	}
	switch was := g.unsafe.Swap(unsafe); {
	case unsafe && !was:
		g.Log.Error().Err(err).Msg("Redis's settings are no longer safe")
	case was && !unsafe:
		g.Log.Info().Msg("Redis's settings are safe again")
	}
	return nil
}
