package inventory

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// RedisStore reads and changes what Redis holds of the streams and their sales. It keeps no state of its own.
type RedisStore struct{ client redis.UniversalClient }

// NewRedisStore wraps the client of the Redis that holds the orders.
func NewRedisStore(client redis.UniversalClient) RedisStore { return RedisStore{client} }

// runOnLoadedSale runs a script that returns 0 if the sale is not loaded, and turns that into ErrNotLoaded.
func (s RedisStore) runOnLoadedSale(ctx context.Context, script *redis.Script, sale SaleRef, args ...any) error {
	done, err := script.Run(ctx, s.client, sale.scriptKeys(), args...).Bool()
	if err == nil && !done {
		return ErrNotLoaded
	}
	return err
}

// asArgs lets a list of ids be passed as a command's arguments.
func asArgs[T any](values []T) []any {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	return args
}
