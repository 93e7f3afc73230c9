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

// findProgram looks in the folder of the install, then on PATH.
func findProgram(dir, name string) (string, error) {
	path, err := exec.LookPath(filepath.Join(dir, name))
	if err != nil {
		if path, err = exec.LookPath(name); err != nil {
			return "", fmt.Errorf("the drill needs %s in %s or on PATH; `make build` puts it beside snapup", name, dir)
		}
	}
	return filepath.Abs(path)
}

// start may fail halfway, so close must follow either way.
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
		err := s.startProgram(ctx, &s.workers, localstack.ProcessOptions{Name: fmt.Sprint("worker-", i+1), Path: worker, Dir: dir, Env: env})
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
	if s.redisServer, err = localstack.StartRedis(ctx, localstack.RedisOptions{Dir: filepath.Join(dir, "redis")}); err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, s.redisServer.Kill)
	if s.mysqlServer, err = localstack.StartMySQL(ctx, localstack.MySQLOptions{Dir: filepath.Join(dir, "mysql")}); err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, s.mysqlServer.Kill)
	if dsn, err = s.mysqlServer.CreateDatabase(ctx, "drill"); err != nil {
		return "", err
	}
	if s.redis, err = redisx.Open(s.redisServer.URL(), ""); err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, func() { s.redis.Close() })
	if s.db, err = mysqlx.Open(dsn); err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, func() { s.db.Close() })
	return dsn, nil
}

func (s *stack) startRelays() error {
	// A purchase goes by the script's hash, and by its source when it is sent again.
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
		*wanted.into, s.cleanUps = started, append(s.cleanUps, started.Stop)
	}
	return nil
}

func (s *stack) startProgram(ctx context.Context, list *[]*localstack.Process, opts localstack.ProcessOptions) error {
	process, err := localstack.StartProcess(ctx, opts)
	if err == nil {
		*list, s.cleanUps = append(*list, process), append(s.cleanUps, process.Kill)
	}
	return err
}

func (s *stack) close() {
	for i := len(s.cleanUps) - 1; i >= 0; i-- {
		s.cleanUps[i]()
	}
}
