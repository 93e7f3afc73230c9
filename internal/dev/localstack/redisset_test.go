package localstack_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/dev/localstack"
	"snapup/internal/testing/testkit"
)

var setKinds = map[string]localstack.RedisSetOptions{"plain": {}, "TLS and ACL user": {TLS: true, ACLUser: true}}

func trust(t *testing.T, config *tls.Config, caFile string) {
	t.Helper()
	if (config == nil) != (caFile == "") {
		t.Fatalf("the URL's scheme does not match CA file %q", caFile)
	}
	if config != nil {
		authority, err := os.ReadFile(caFile)
		check(t, err)
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(authority)
	}
}

// failOver kills the master of a replicated key and expects a replica to take over.
func failOver(t *testing.T, client redis.UniversalClient, replicas int, master func() (*localstack.Redis, error)) {
	t.Helper()
	ctx := t.Context()
	check(t, client.Set(ctx, "key", "through the URL", 0).Err())
	old, err := master()
	check(t, err)
	direct := old.Client()
	defer direct.Close()
	check(t, direct.Set(ctx, "key", "replicated", 0).Err())
	testkit.Eventually(t, "the replicas have the key", func() bool {
		return direct.Wait(ctx, replicas, time.Second).Val() == int64(replicas)
	})

	old.Kill()
	promoted, err := master()
	check(t, err)
	if promoted == old {
		t.Fatal("the killed node is still the master")
	}
	successor := promoted.Client()
	defer successor.Close()
	testkit.Eventually(t, "the new master serves the key", func() bool {
		return successor.Get(ctx, "key").Val() == "replicated"
	})
	check(t, old.Start(ctx))
	testkit.Eventually(t, "the old master rejoins as a replica", func() bool {
		return strings.Contains(direct.Info(ctx, "replication").Val(), "master_link_status:up")
	})
}

func TestSentinelFailsOver(t *testing.T) {
	t.Parallel()
	for name, opts := range setKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			set := testkit.Sentinel(t, opts)
			options, err := redis.ParseFailoverURL(set.URL())
			check(t, err)
			options.Username, options.Password = options.SentinelUsername, options.SentinelPassword
			trust(t, options.TLSConfig, set.CAFile())
			client := redis.NewFailoverClient(options)
			defer client.Close()
			failOver(t, client, 2, func() (*localstack.Redis, error) { return set.Master(t.Context()) })
		})
	}
}

func TestClusterFailsOver(t *testing.T) {
	t.Parallel()
	for name, opts := range setKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := testkit.Cluster(t, opts)
			options, err := redis.ParseClusterURL(strings.Replace(cluster.URL(), "cluster=true&", "", 1))
			check(t, err)
			trust(t, options.TLSConfig, cluster.CAFile())
			client := redis.NewClusterClient(options)
			defer client.Close()
			failOver(t, client, 1, func() (*localstack.Redis, error) { return cluster.Master(t.Context(), "key") })
		})
	}
}
