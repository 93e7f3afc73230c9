// Package app wires the features into the API and the worker.
package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/config"
	"snapup/internal/mysqlx"
	"snapup/internal/redisx"
)

// Stores are the open clients of Redis and MySQL.
type Stores struct {
	Redis redis.UniversalClient
	DB    *sqlx.DB
}

// OpenStores checks the settings and makes the clients. It does not connect yet.
func OpenStores(settings config.Stores) (Stores, error) {
	if settings.RedisURL == "" {
		return Stores{}, errors.New("set --redis-url or SNAPUP_REDIS_URL, such as redis://127.0.0.1:6379")
	}
	client, err := redisx.Open(settings.RedisURL, settings.RedisCAFile)
	if err != nil {
		return Stores{}, fmt.Errorf("--redis-url: %w", err)
	}
	db, err := mysqlx.Open(settings.MySQLDSN)
	if err != nil {
		return Stores{}, errors.Join(err, client.Close())
	}
	return Stores{Redis: client, DB: db}, nil
}

// Ping fails, naming the setting to look at, unless both stores answer.
func (s Stores) Ping(ctx context.Context) error {
	if err := s.Redis.Ping(ctx).Err(); err != nil {
		return fmt.Errorf("cannot reach Redis (--redis-url): %w", err)
	}
	if err := s.DB.PingContext(ctx); err != nil {
		return fmt.Errorf("cannot reach MySQL (--mysql-dsn): %w", err)
	}
	return nil
}

// Close closes both clients.
func (s Stores) Close() {
	_ = s.Redis.Close()
	_ = s.DB.Close()
}
