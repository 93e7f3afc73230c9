package localstack_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"snapup/internal/dev/localstack"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one that says %q", err, part)
	}
}

// awkwardDir is too long for a socket path, and has spaces and Chinese in it.
func awkwardDir(t *testing.T) string {
	return filepath.Join(t.TempDir(), "my 项目 "+strings.Repeat("long", 30))
}

func connect(t *testing.T, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	check(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

func openDB(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestRedisKeepsDataAndAddressAcrossRuns(t *testing.T) {
	t.Parallel()
	ctx, opts := t.Context(), localstack.RedisOptions{Dir: awkwardDir(t)}
	first, err := localstack.StartRedis(ctx, opts)
	check(t, err)
	check(t, connect(t, first.URL()).Set(ctx, "key", "kept", 0).Err())
	first.Kill()

	second, err := localstack.StartRedis(ctx, opts)
	check(t, err)
	defer second.Kill()
	if got := connect(t, first.URL()).Get(ctx, "key").Val(); got != "kept" {
		t.Fatalf("key = %q after a restart", got)
	}
	wantError(t, connect(t, "redis://"+second.Addr()).Get(ctx, "key").Err(), "NOAUTH")
}

func TestRedisArgsOverrideDefaults(t *testing.T) {
	t.Parallel()
	client := connect(t, testkit.Redis(t, "--appendfsync", "no").URL())
	got := client.ConfigGet(t.Context(), "append*").Val()
	if got["appendonly"] != "yes" || got["appendfsync"] != "no" {
		t.Fatalf("settings = %v", got)
	}
}

func TestFailedStartQuotesTheLog(t *testing.T) {
	t.Parallel()
	opts := localstack.RedisOptions{Dir: t.TempDir(), Args: []string{"--no-such-setting", "1"}}
	_, err := localstack.StartRedis(t.Context(), opts)
	wantError(t, err, "no-such-setting")
}

func TestMissingServerNamesTheVariable(t *testing.T) {
	t.Setenv("SNAPUP_MYSQL_SERVER", filepath.Join(t.TempDir(), "mysqld"))
	_, err := localstack.StartMySQL(t.Context(), localstack.MySQLOptions{Dir: t.TempDir()})
	wantError(t, err, "SNAPUP_MYSQL_SERVER")
}

func TestMySQLKeepsCommitsThroughAKill(t *testing.T) {
	t.Parallel()
	for name, fast := range map[string]bool{"durable": false, "fast": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			server, err := localstack.StartMySQL(ctx, localstack.MySQLOptions{Dir: awkwardDir(t), Fast: fast})
			check(t, err)
			defer server.Kill()
			dsn, err := server.CreateDatabase(ctx, "shop")
			check(t, err)
			check(t, server.Exec(ctx, "CREATE TABLE shop.t AS SELECT 7 AS n"))
			server.Kill()
			check(t, server.Start(ctx))

			var n int
			check(t, openDB(t, dsn).QueryRowContext(ctx, "SELECT n FROM t").Scan(&n))
			if n != 7 {
				t.Fatalf("n = %d after a restart", n)
			}
			if err := openDB(t, "root@tcp("+server.Addr()+")/").PingContext(ctx); err == nil {
				t.Fatal("root logged in over the network without a password")
			}
		})
	}
}
