package localstack

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// ACLUser is the user that RedisSetOptions.ACLUser creates.
	ACLUser = "snapup"
	// failureTimeoutMillis is how long a node is silent before it counts as failed.
	// Much less, and a loaded machine causes failovers of its own.
	failureTimeoutMillis = 2000
	// askTimeout keeps a frozen node from holding up a question to the others.
	askTimeout = time.Second
)

// RedisSetOptions describe a Sentinel set or a Cluster.
type RedisSetOptions struct {
	// Dir gets a folder for each node. It is required, and must not have held a set before.
	Dir string
	// Args override the durable defaults of every data node.
	Args []string
	// TLS turns off plain TCP. Clients must trust CAFile.
	TLS bool
	// ACLUser makes URL log in as a named user with every right and a password of its own.
	ACLUser bool
}

// redisSet is what a Sentinel set and a Cluster have in common.
type redisSet struct {
	opts           RedisSetOptions
	home           home
	tls            *tls.Config
	user, password string
	// shared is the configuration of data nodes and sentinels alike.
	shared           []string
	nodes, sentinels []*Redis
}

// build runs assemble on a prepared set, and leaves no process behind if it fails.
func (s *redisSet) build(ctx context.Context, opts RedisSetOptions, assemble func(context.Context) error) error {
	if err := s.prepare(ctx, opts); err != nil {
		return err
	}
	if err := assemble(ctx); err != nil {
		s.Kill()
		return err
	}
	return nil
}

func (s *redisSet) prepare(ctx context.Context, opts RedisSetOptions) (err error) {
	s.opts = opts
	if s.home, err = openHome(ctx, opts.Dir, "redis"); err != nil {
		return err
	}
	if exists(filepath.Join(s.home.dir, "node-0")) {
		return fmt.Errorf("%s has held a set before: use an empty folder", s.home.dir)
	}
	s.password = s.home.password
	if opts.ACLUser {
		s.user, s.password = ACLUser, rand.Text()
		s.shared = append(s.shared, fmt.Sprintf("user %s on >%s ~* &* +@all", s.user, s.password))
	}
	if opts.TLS {
		s.shared = append(s.shared,
			"tls-cert-file ../"+caFileName, "tls-ca-cert-file ../"+caFileName, "tls-key-file ../"+keyFileName,
			"tls-auth-clients no", "tls-replication yes", "tls-cluster yes")
		s.tls, err = issueCertificate(s.home)
	}
	return err
}

func (s *redisSet) startMember(ctx context.Context, name string, config, args []string) (*Redis, error) {
	dir, err := privateDir(filepath.Join(s.home.dir, name))
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	member := &Redis{home: home{dir: dir, port: port, password: s.home.password}, tls: s.tls}
	return member, member.launch(ctx, slices.Concat(s.shared, config), args)
}

func (s *redisSet) addNode(ctx context.Context, config ...string) error {
	replication := []string{"masterauth " + s.home.password, "repl-diskless-sync-delay 0", "repl-ping-replica-period 1"}
	node, err := s.startMember(ctx, fmt.Sprintf("node-%d", len(s.nodes)), slices.Concat(durableRedis, replication, config), s.opts.Args)
	if err == nil {
		s.nodes = append(s.nodes, node)
	}
	return err
}

// Nodes are the servers that hold data, masters and replicas, running or not.
func (s *redisSet) Nodes() []*Redis { return slices.Clone(s.nodes) }

// CAFile is the certificate that clients of a TLS set must trust, and empty without TLS.
func (s *redisSet) CAFile() string {
	if s.tls == nil {
		return ""
	}
	return filepath.Join(s.home.dir, caFileName)
}

// Kill ends every process of the set.
func (s *redisSet) Kill() {
	for _, member := range slices.Concat(s.sentinels, s.nodes) {
		member.Kill()
	}
}

// url names the first of entries as the host and the others as addr parameters.
func (s *redisSet) url(entries []*Redis, query string) string {
	parts := []string{entries[0].urlFor(s.user, s.password) + "?" + query}
	for _, entry := range entries[1:] {
		parts = append(parts, "addr="+entry.Addr())
	}
	return strings.Join(parts, "&")
}

// awaitMaster waits until one of witnesses names a node that answers as a master.
func (s *redisSet) awaitMaster(ctx context.Context, witnesses []*Redis, names func(ctx context.Context, witness, node *Redis) error) (*Redis, error) {
	var master *Redis
	err := poll(ctx, func(context.Context) error {
		for _, master = range s.nodes {
			if master.says(ctx, "role:master", "INFO", "replication") != nil {
				continue
			}
			if slices.ContainsFunc(witnesses, func(witness *Redis) bool { return names(ctx, witness, master) == nil }) {
				return nil
			}
		}
		return errors.New("no running node is the master")
	})
	if err != nil {
		return nil, err
	}
	return master, nil
}

// ask sends one command on a connection of its own.
func (r *Redis) ask(ctx context.Context, command ...any) (any, error) {
	if !r.Running() {
		return nil, fmt.Errorf("%s is not running", r.Addr())
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	client := r.Client()
	defer client.Close()
	return client.Do(ctx, command...).Result()
}

// says checks that the reply to a command, as fmt prints it, contains want.
func (r *Redis) says(ctx context.Context, want string, command ...any) error {
	reply, err := r.ask(ctx, command...)
	if err != nil {
		return fmt.Errorf("%v on %s: %w", command, r.Addr(), err)
	}
	if !strings.Contains(fmt.Sprint(reply), want) {
		return fmt.Errorf("%v on %s does not say %q: %v", command, r.Addr(), want, reply)
	}
	return nil
}

// awaitAll repeats a command on each of members until its reply contains want.
func awaitAll(ctx context.Context, members []*Redis, want string, command ...any) error {
	for _, member := range members {
		if err := poll(ctx, func(ctx context.Context) error { return member.says(ctx, want, command...) }); err != nil {
			return err
		}
	}
	return nil
}
