package testkit

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"snapup/internal/dev/localstack"
)

// Redis starts a server for this test alone. extraArgs override its durable
// defaults, as in "--appendonly", "no". It has a password: connect by URL().
func Redis(t testing.TB, extraArgs ...string) *localstack.Redis {
	t.Helper()
	server, err := localstack.StartRedis(t.Context(), localstack.RedisOptions{Dir: t.TempDir(), Args: extraArgs})
	check(t, err)
	t.Cleanup(server.Kill)
	return server
}

var shared struct {
	once      sync.Once
	dir       string
	server    *localstack.MySQL
	err       error
	databases atomic.Int64
}

// MySQLDSN creates an empty database on the server that the package's tests
// share. The package's TestMain must call Main.
func MySQLDSN(t testing.TB) string {
	t.Helper()
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "snapup-mysql-"); shared.err == nil {
			shared.server, shared.err = localstack.StartMySQL(context.Background(), localstack.MySQLOptions{Dir: shared.dir, Fast: true})
		}
	})
	check(t, shared.err)
	dsn, err := shared.server.CreateDatabase(t.Context(), fmt.Sprintf("test_%d", shared.databases.Add(1)))
	check(t, err)
	return dsn
}

func stopSharedMySQL() {
	if shared.server != nil {
		shared.server.Kill()
	}
	_ = os.RemoveAll(shared.dir) // A stray temporary folder fails no test.
}

// OwnMySQL starts a server that this test may kill or freeze, with one empty database.
func OwnMySQL(t testing.TB) (server *localstack.MySQL, dsn string) {
	t.Helper()
	server, err := localstack.StartMySQL(t.Context(), localstack.MySQLOptions{Dir: t.TempDir(), Fast: true})
	check(t, err)
	t.Cleanup(server.Kill)
	dsn, err = server.CreateDatabase(t.Context(), "snapup")
	check(t, err)
	return server, dsn
}

// Sentinel starts a Sentinel set for this test alone, in a folder of the test's.
func Sentinel(t testing.TB, opts localstack.RedisSetOptions) *localstack.Sentinel {
	t.Helper()
	opts.Dir = t.TempDir()
	set, err := localstack.StartSentinel(t.Context(), opts)
	check(t, err)
	t.Cleanup(set.Kill)
	return set
}

// Cluster starts a Cluster for this test alone, in a folder of the test's.
func Cluster(t testing.TB, opts localstack.RedisSetOptions) *localstack.Cluster {
	t.Helper()
	opts.Dir = t.TempDir()
	cluster, err := localstack.StartCluster(t.Context(), opts)
	check(t, err)
	t.Cleanup(cluster.Kill)
	return cluster
}
