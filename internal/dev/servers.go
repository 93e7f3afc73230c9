package dev

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"snapup/internal/dev/localstack"
)

// privateServers are the Redis and MySQL that `snapup dev` starts itself when it is given no address for them.
type privateServers struct {
	processes []*localstack.Process
	// envFile is a shell script that exports their addresses. It is empty if no server was started.
	envFile string
}

// start starts a server for each store that has no address, and writes the address into settings. Call stop even if it
// fails.
func (p *privateServers) start(ctx context.Context, settings *Settings, log zerolog.Logger) error {
	var exports []byte
	if settings.API.RedisURL == "" {
		redis, err := localstack.StartRedis(ctx, localstack.RedisOptions{Dir: filepath.Join(settings.DataDir, "redis")})
		if err != nil {
			return err
		}
		p.processes = append(p.processes, redis.Process)
		settings.API.RedisURL = redis.URL()
		log.Info().Str("address", redis.Addr()).Msg("started Redis")
		exports = fmt.Appendf(exports, "export SNAPUP_REDIS_URL='%s'\n", settings.API.RedisURL)
	}
	if settings.API.MySQLDSN == "" {
		mysql, err := localstack.StartMySQL(ctx, localstack.MySQLOptions{Dir: filepath.Join(settings.DataDir, "mysql")})
		if err != nil {
			return err
		}
		p.processes = append(p.processes, mysql.Process)
		log.Info().Str("address", mysql.Addr()).Msg("started MySQL")
		settings.API.MySQLDSN, err = mysql.CreateDatabase(ctx, "snapup")
		if err != nil {
			return err
		}
		exports = fmt.Appendf(exports, "export SNAPUP_MYSQL_DSN='%s'\n", settings.API.MySQLDSN)
	}
	if exports == nil {
		return nil
	}
	p.envFile = filepath.Join(settings.DataDir, "env")
	return os.WriteFile(p.envFile, exports, 0o600)
}

func (p *privateServers) stop() {
	// An error does not matter, because the next run overwrites the file.
	_ = os.Remove(p.envFile)
	for _, process := range p.processes {
		process.Stop()
	}
}
