package apiapp_test

import (
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"snapup/internal/app/apiapp"
	"snapup/internal/platform/config"
	"snapup/internal/platform/redisx"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func wantStartRefused(t *testing.T, stores config.Stores, durability redisx.Durability, mentions ...string) {
	t.Helper()
	settings := config.Defaults[apiapp.Settings]()
	settings.Stores, settings.Durability = stores, durability
	_, err := apiapp.New(t.Context(), settings, zerolog.Nop())
	for _, mention := range mentions {
		if err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want a refusal with %q and no password, got %v", mention, err)
		}
	}
}

func TestTheAPIStartsOnlyOnARedisThatKeepsOrders(t *testing.T) {
	t.Parallel()
	dsn := testkit.MySQLDSN(t)
	on := func(args ...string) config.Stores {
		return config.Stores{RedisURL: testkit.Redis(t, args...).URL(), MySQLDSN: dsn}
	}
	sells := func(stores config.Stores, durability redisx.Durability) {
		stack := apptest.On(t, stores)
		api := stack.StartAPI(func(s *apiapp.Settings) { s.Durability = durability })
		api.Win(stack.Buyers(1)[0], stack.Sale(api, 1))
		api.Stop()
	}

	plain := on("--appendonly", "no", "--appendfsync", "everysec")
	wantStartRefused(t, plain, redisx.Disk, "CONFIG SET appendonly yes",
		"CONFIG SET appendfsync always", "--durability=memory")
	wantStartRefused(t, plain, redisx.Trusted, "CONFIG SET appendonly yes")
	sells(plain, redisx.Memory)

	wantStartRefused(t, on("--no-appendfsync-on-rewrite", "yes"),
		redisx.Disk, "CONFIG SET no-appendfsync-on-rewrite no")
	wantStartRefused(t, on("--maxmemory-policy", "volatile-lru"),
		redisx.Memory, "CONFIG SET maxmemory-policy noeviction")

	hidden := on("--rename-command", "CONFIG", "hidden")
	wantStartRefused(t, hidden, redisx.Disk, "--durability=trusted")
	sells(hidden, redisx.Trusted)
}

func TestWrongSettingsAreNamed(t *testing.T) {
	t.Parallel()
	redisURL, dsn := testkit.Redis(t).URL(), testkit.MySQLDSN(t)
	for _, wrong := range []struct{ redisURL, dsn, flag string }{
		{"", dsn, "SNAPUP_REDIS_URL"}, {"127.0.0.1:6379", dsn, "--redis-url"},
		{"redis://:hunter2@127.0.0.1:port", dsn, "--redis-url"},
		{"redis://:hunter2@127.0.0.1:1", dsn, "cannot reach Redis"},
		{redisURL, "", "SNAPUP_MYSQL_DSN"}, {redisURL, "root:hunter2@tcp(127.0.0.1:1)/", "names no database"},
		{redisURL, "root:hunter2@127.0.0.1:1/shop", "--mysql-dsn"},
		{redisURL, "mysql://root:hunter2@127.0.0.1:1/shop", "--mysql-dsn"},
		{redisURL, "root:hunter2@tcp(127.0.0.1:1)/shop", "cannot reach MySQL"},
	} {
		wantStartRefused(t, config.Stores{RedisURL: wrong.redisURL, MySQLDSN: wrong.dsn}, redisx.Disk, wrong.flag)
	}
}
