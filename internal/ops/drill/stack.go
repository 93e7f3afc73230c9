package drill

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/dev/localstack"
	"snapup/internal/dev/standin"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/redisx"
	"snapup/lua"
)

const (
	apiCount    = 2
	workerCount = 2

	// With the programs, these are the parties of the drill's network.
	redisParty   = "redis"
	standbyParty = "standby"
	mysqlParty   = "mysql"
)

var allAPIs = []int{0, 1}

func apiParty(index int) string    { return fmt.Sprint("api-", index+1) }
func workerParty(index int) string { return fmt.Sprint("worker-", index+1) }

// stack is the drill's own deployment. Every program reaches MySQL through a relay. The first API and the first worker
// reach Redis through one too, and the others directly, so a dead Redis shows both as a cut connection and as a refused
// one.
type stack struct {
	// standbyServer is idle, except in the faults that need a second master.
	redisServer, standbyServer *localstack.Redis

	mysqlServer   *localstack.MySQL
	apis, workers []*localstack.Process
	apiURLs       []string
	providers     []*standin.Server

	network localstack.Network
	// These relays lead to Redis from the first API, the first worker and the standby.
	purchases, workerReads, replication *relay
	// These lead to MySQL, one for each program.
	apiCommits, workerCommits []*relay

	// The drill's own clients.
	redis, standby *redis.Client
	db             *sqlx.DB

	cleanUps []func()
}

// findProgram looks for a program in dir, and then on PATH.
func findProgram(dir, name string) (string, error) {
	path, err := exec.LookPath(filepath.Join(dir, name))
	if err != nil {
		path, err = exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("the drill needs %s in %s or on PATH; `make build` puts it beside snapup", name, dir)
		}
	}
	return filepath.Abs(path)
}

// start starts the stores, the relays, the providers, the APIs and the workers. Call close even if it fails, because
// some of them may be running.
func (s *stack) start(ctx context.Context, dir, programDir string) error {
	api, err := findProgram(programDir, "api")
	if err != nil {
		return err
	}
	worker, err := findProgram(programDir, "order-worker")
	if err != nil {
		return err
	}
	dsn, err := s.startStores(ctx, dir)
	if err != nil {
		return err
	}
	if err := s.startRelays(); err != nil {
		return err
	}
	url := s.redisServer.URL()
	apiRedisURLs := [apiCount]string{s.purchases.reroute(url), url}
	workerRedisURLs := [workerCount]string{s.workerReads.reroute(url), url}
	for range apiCount {
		addr, err := localstack.FreeAddr()
		if err != nil {
			return err
		}
		s.apiURLs = append(s.apiURLs, "http://"+addr)
	}
	providersEnv, err := s.startProviders()
	if err != nil {
		return err
	}
	for i, apiURL := range s.apiURLs {
		env := slices.Concat(storesEnv(apiRedisURLs[i], s.apiCommits[i].reroute(dsn)), providersEnv)
		err := s.startProgram(ctx, &s.apis, localstack.ProcessOptions{
			Name: apiParty(i), Path: api, Dir: dir, Env: append(env, "SNAPUP_LISTEN="+strings.TrimPrefix(apiURL, "http://")),
			Ready: localstack.HTTPReady(apiURL + "/readyz"),
		})
		if err != nil {
			return err
		}
	}
	for i := range workerCount {
		env := storesEnv(workerRedisURLs[i], s.workerCommits[i].reroute(dsn))
		err := s.startProgram(ctx, &s.workers, localstack.ProcessOptions{
			Name: workerParty(i), Path: worker, Dir: dir, Env: env,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func storesEnv(redisURL, mysqlDSN string) []string {
	return []string{"SNAPUP_REDIS_URL=" + redisURL, "SNAPUP_MYSQL_DSN=" + mysqlDSN}
}

func (s *stack) startStores(ctx context.Context, dir string) (dsn string, err error) {
	if err := s.startRedisServers(ctx, dir); err != nil {
		return "", err
	}
	s.mysqlServer, err = localstack.StartMySQL(ctx, localstack.MySQLOptions{Dir: filepath.Join(dir, "mysql")})
	if err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, s.mysqlServer.Kill)
	dsn, err = s.mysqlServer.CreateDatabase(ctx, "drill")
	if err != nil {
		return "", err
	}
	s.db, err = mysqlx.Open(dsn)
	if err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, func() { s.db.Close() })
	return dsn, nil
}

func (s *stack) startRedisServers(ctx context.Context, dir string) (err error) {
	s.redisServer, err = localstack.StartRedis(ctx, localstack.RedisOptions{Dir: filepath.Join(dir, redisParty)})
	if err != nil {
		return err
	}
	s.cleanUps = append(s.cleanUps, s.redisServer.Kill)
	s.standbyServer, err = s.redisServer.StartTwin(ctx, localstack.RedisOptions{Dir: filepath.Join(dir, standbyParty)})
	if err != nil {
		return err
	}
	s.cleanUps = append(s.cleanUps, s.standbyServer.Kill)
	s.redis, err = s.connectTo(s.redisServer)
	if err != nil {
		return err
	}
	s.standby, err = s.connectTo(s.standbyServer)
	return err
}

func (s *stack) connectTo(server *localstack.Redis) (*redis.Client, error) {
	client, err := redisx.Open(server.URL(), "")
	if err != nil {
		return nil, err
	}
	s.cleanUps = append(s.cleanUps, func() { client.Close() })
	return client.(*redis.Client), nil
}

func (s *stack) startRelays() (err error) {
	s.cleanUps = append(s.cleanUps, s.network.Close)
	start := func(from string, to localstack.Endpoint, marks ...string) *relay {
		started, failure := startRelay(&s.network, from, to, marks...)
		err = errors.Join(err, failure)
		return started
	}
	redisServer := localstack.Endpoint{Party: redisParty, Addr: s.redisServer.Addr()}
	mysqlServer := localstack.Endpoint{Party: mysqlParty, Addr: s.mysqlServer.Addr()}
	// An API sends a purchase with the script's hash, but with EVAL and its source at first and after a failure.
	s.purchases = start(apiParty(0), redisServer, lua.Script("purchase").Hash(), "\r\neval\r\n")
	s.workerReads = start(workerParty(0), redisServer)
	s.replication = start(standbyParty, redisServer)
	const commit = "\x03COMMIT"
	for i := range apiCount {
		s.apiCommits = append(s.apiCommits, start(apiParty(i), mysqlServer, commit))
	}
	for i := range workerCount {
		s.workerCommits = append(s.workerCommits, start(workerParty(i), mysqlServer, commit))
	}
	return err
}

// redisRelays are those of the first API and the first worker.
func (s *stack) redisRelays() []*relay { return []*relay{s.purchases, s.workerReads} }

func (s *stack) standbyEndpoint() localstack.Endpoint {
	return localstack.Endpoint{Party: standbyParty, Addr: s.standbyServer.Addr()}
}

func (s *stack) startProgram(ctx context.Context, list *[]*localstack.Process, opts localstack.ProcessOptions) error {
	process, err := localstack.StartProcess(ctx, opts)
	if err == nil {
		*list = append(*list, process)
		s.cleanUps = append(s.cleanUps, process.Kill)
	}
	return err
}

func (s *stack) close() {
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		cleanUp()
	}
}
