package dev

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"snapup/internal/dev/localstack"
)

// privateServers stand in for the stores that have no address.
type privateServers struct {
	processes []*localstack.Process
	// envFile gives a shell their addresses while they run. It is empty if there are none.
	envFile string
}

// start fills in the addresses. stop must follow, also after an error.
func (p *privateServers) start(ctx context.Context, settings *Settings, log zerolog.Logger) error {
	var exports []byte
	if settings.API.RedisURL == "" {
		redis, err := localstack.StartRedis(ctx, localstack.RedisOptions{Dir: filepath.Join(settings.DataDir, "redis")})
		if err != nil {
			return err
		}
		p.processes, settings.API.RedisURL = append(p.processes, redis.Process), redis.URL()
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
		if settings.API.MySQLDSN, err = mysql.CreateDatabase(ctx, "snapup"); err != nil {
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
	_ = os.Remove(p.envFile) // the next run writes it anew in any case
	for _, process := range p.processes {
		process.Stop()
	}
}
