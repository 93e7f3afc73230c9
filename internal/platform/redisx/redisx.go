// Package redisx opens a single Redis, a Sentinel set or a Cluster from one URL.
package redisx

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const (
	dialTimeout = time.Second
	// A client that resends on its own would run a write twice unseen, so callers retry instead.
	noRetries = -1
	// RESP3 costs a check for push messages around every reply, and nothing here uses them.
	protocol = 2
)

func init() { logging.Disable() } // every failure also comes back as an error

// Open returns a client that does not connect yet. caFile may be empty.
func Open(rawURL, caFile string) (redis.UniversalClient, error) {
	address, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil {
		return nil, errors.Unwrap(err) // the wrapper would print the password
	}
	if address.Scheme != "redis" && address.Scheme != "rediss" {
		return nil, errors.New("the form is redis://user:password@host:6379/0, or rediss:// for TLS")
	}
	tlsConfig, err := tlsFor(address, caFile)
	if err != nil {
		return nil, err
	}
	query := address.Query()
	cluster := query.Get("cluster") == "true"
	query.Del("cluster")
	address.RawQuery = query.Encode()
	switch {
	case cluster:
		return openCluster(address.String(), tlsConfig)
	case query.Has("master_name"):
		return openSentinel(address.String(), tlsConfig)
	}
	o, err := redis.ParseURL(address.String())
	if err != nil {
		return nil, err
	}
	o.TLSConfig, o.Protocol, o.MaxRetries, o.ContextTimeoutEnabled = tlsConfig, protocol, noRetries, true
	o.DialTimeout, o.DialerRetries = cmp.Or(o.DialTimeout, dialTimeout), 1
	return redis.NewClient(o), nil
}

func openSentinel(address string, tlsConfig *tls.Config) (redis.UniversalClient, error) {
	o, err := redis.ParseFailoverURL(address)
	if err != nil {
		return nil, err
	}
	o.Username, o.Password = cmp.Or(o.Username, o.SentinelUsername), cmp.Or(o.Password, o.SentinelPassword)
	o.TLSConfig, o.Protocol, o.MaxRetries, o.ContextTimeoutEnabled = tlsConfig, protocol, noRetries, true
	o.DialTimeout, o.DialerRetries = cmp.Or(o.DialTimeout, dialTimeout), 1
	return redis.NewFailoverClient(o), nil
}

func openCluster(address string, tlsConfig *tls.Config) (redis.UniversalClient, error) {
	o, err := redis.ParseClusterURL(address)
	if err != nil {
		return nil, err
	}
	o.TLSConfig, o.Protocol, o.MaxRetries, o.ContextTimeoutEnabled = tlsConfig, protocol, noRetries, true
	o.DialTimeout, o.DialerRetries = cmp.Or(o.DialTimeout, dialTimeout), 1
	o.ClusterStateReloadInterval = time.Second // a dead master sends no redirect
	return redis.NewClusterClient(o), nil
}

// tlsFor leaves the server name empty, so that each node is checked under its own.
func tlsFor(address *url.URL, caFile string) (*tls.Config, error) {
	if address.Scheme != "rediss" {
		return nil, nil //nolint:nilnil // no TLS
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return config, nil
}

// MasterOf returns the client of the one server that takes writes to key.
func MasterOf(ctx context.Context, client redis.UniversalClient, key string) (redis.UniversalClient, error) {
	if cluster, ok := client.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, key)
	}
	return client, nil
}

// EachMaster visits every server that takes writes; on a Cluster, concurrently.
func EachMaster(ctx context.Context, client redis.UniversalClient, visit func(context.Context, *redis.Client) error) error {
	if cluster, ok := client.(*redis.ClusterClient); ok {
		return cluster.ForEachMaster(ctx, visit)
	}
	return visit(ctx, client.(*redis.Client))
}

// IgnoreNil drops the error that only says a key or field is missing.
func IgnoreNil(err error) error {
	if errors.Is(err, redis.Nil) {
		return nil
	}
	return err
}
