package drill

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/dev/localstack"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/redisx"
	"snapup/lua"
)

const (
	apiCount    = 2
	workerCount = 2
)

// stack is the drill's own deployment. The first API and the first worker reach the stores through relays,
// and the others directly, so a dead server shows both as a cut connection and as a refused one.
type stack struct {
	redisServer   *localstack.Redis
	mysqlServer   *localstack.MySQL
	apis, workers []*localstack.Process
	apiURLs       []string

	purchases, apiCommits, workerCommits *relay

	// The drill's own clients.
	redis redis.UniversalClient
	db    *sqlx.DB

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

// start starts the stores, the relays, the APIs and the workers. Call close even if it fails, because some of them may
// be running.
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
	for i := range apiCount {
		env := storesEnv(url, dsn)
		if i == 0 {
			env = storesEnv(s.purchases.reroute(url), s.apiCommits.reroute(dsn))
		}
		addr, err := localstack.FreeAddr()
		if err != nil {
			return err
		}
		s.apiURLs = append(s.apiURLs, "http://"+addr)
		err = s.startProgram(ctx, &s.apis, localstack.ProcessOptions{
			Name: fmt.Sprint("api-", i+1), Path: api, Dir: dir, Env: append(env, "SNAPUP_LISTEN="+addr),
			Ready: localstack.HTTPReady(s.apiURLs[i] + "/readyz"),
		})
		if err != nil {
			return err
		}
	}
	for i := range workerCount {
		env := storesEnv(url, dsn)
		if i == 0 {
			env = storesEnv(url, s.workerCommits.reroute(dsn))
		}
		err := s.startProgram(ctx, &s.workers, localstack.ProcessOptions{
			Name: fmt.Sprint("worker-", i+1), Path: worker, Dir: dir, Env: env,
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
	s.redisServer, err = localstack.StartRedis(ctx, localstack.RedisOptions{Dir: filepath.Join(dir, "redis")})
	if err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, s.redisServer.Kill)
	s.mysqlServer, err = localstack.StartMySQL(ctx, localstack.MySQLOptions{Dir: filepath.Join(dir, "mysql")})
	if err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, s.mysqlServer.Kill)
	dsn, err = s.mysqlServer.CreateDatabase(ctx, "drill")
	if err != nil {
		return "", err
	}
	s.redis, err = redisx.Open(s.redisServer.URL(), "")
	if err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, func() { s.redis.Close() })
	s.db, err = mysqlx.Open(dsn)
	if err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, func() { s.db.Close() })
	return dsn, nil
}

func (s *stack) startRelays() error {
	// An API sends a purchase with the script's hash, and with EVAL and the script's source when it sends it again.
	purchase := []string{lua.Script("purchase").Hash(), "\r\neval\r\n"}
	commit := []string{"\x03COMMIT"}
	for _, wanted := range []struct {
		into     **relay
		upstream string
		marks    []string
	}{
		{&s.purchases, s.redisServer.Addr(), purchase},
		{&s.apiCommits, s.mysqlServer.Addr(), commit},
		{&s.workerCommits, s.mysqlServer.Addr(), commit},
	} {
		started, err := startRelay(wanted.upstream, wanted.marks...)
		if err != nil {
			return err
		}
		*wanted.into = started
		s.cleanUps = append(s.cleanUps, started.Stop)
	}
	return nil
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
	for i := len(s.cleanUps) - 1; i >= 0; i-- {
		s.cleanUps[i]()
	}
}
