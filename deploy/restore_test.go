package deploy_test

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/google/go-cmp/cmp"

	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// mysqlTool runs a client program on the site's database, with input on its standard input.
func (s site) mysqlTool(program, input string, args ...string) string {
	s.t.Helper()
	dsn, err := mysql.ParseDSN(s.Settings.MySQLDSN)
	apptest.Must(s.t, err)
	host, port, _ := net.SplitHostPort(dsn.Addr)
	args = append([]string{
		"--no-defaults", "--protocol=tcp", "--host=" + host, "--port=" + port, "--user=" + dsn.User,
	}, args...)
	command := exec.CommandContext(s.t.Context(), program, append(args, dsn.DBName)...)
	command.Env, command.Stdin = append(os.Environ(), "MYSQL_PWD="+dsn.Passwd), strings.NewReader(input)
	return outputOf(s.t, command)
}

func (s site) backUp() string {
	return s.mysqlTool(findProgram(s.t, "mariadb-dump", "mysqldump"),
		"", "--single-transaction", "--no-tablespaces", "--hex-blob")
}

func (s site) restore(dump string) { s.mysqlTool(findProgram(s.t, "mariadb", "mysql"), dump) }

func TestRestoringMySQL(t *testing.T) {
	t.Parallel()
	const units, beforeBackup, afterBackup = 40, 10, 20
	for _, c := range []struct {
		name                     string
		redisRestarts, redisLost bool
	}{
		{name: "Redis gives back the orders since the backup"},
		{name: "also when its epoch has moved on", redisRestarts: true},
		{name: "without Redis the sale goes on from the backup", redisLost: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, testkit.Binaries(t))
			api, worker := s.startAPI(), s.startWorker()
			voucherID := s.openSale(api.Client, units)
			want := s.sellTo(beforeBackup, api.Client, voucherID)
			s.AwaitStored()
			dump := s.backUp()
			if c.redisRestarts {
				s.RedisServer.Kill()
				apptest.Must(t, s.RedisServer.Start(t.Context()))
				testkit.Eventually(t, "the test's own client is back", func() bool {
					return s.Redis.Ping(t.Context()).Err() == nil
				})
			}
			if later := s.sellTo(afterBackup, api.Client, voucherID); !c.redisLost {
				maps.Copy(want, later)
			}
			laterSale := s.openSale(api.Client, 1)
			s.AwaitStored()
			api.Stop()
			worker.Stop()

			s.restore(dump)
			s.restore(documented(t, "operations.md", `(?m)(^ +ALTER TABLE .*;\n)+`))
			if c.redisLost {
				apptest.Must(t, s.Redis.FlushAll(t.Context()).Err())
			}
			apptest.Must(t, worker.Start(t.Context()))
			report, err := s.try("snapup", "audit")
			named := strings.Contains(report, fmt.Sprintf("of %d orders", afterBackup))
			if err == nil || named == c.redisLost {
				t.Errorf("the audit after the restore: %v\n%s", err, report)
			}
			t.Logf("%s\n%s", report, s.run("snapup", "audit", "--repair"))
			if diff := cmp.Diff(want, s.stored(voucherID)); diff != "" {
				t.Fatalf("-want +stored:\n%s", diff)
			}

			apptest.Must(t, api.Start(t.Context()))
			api.Buy(s.Buyers(1)[0], laterSale).Refused(fault.NotFound)
			if next := s.openSale(api.Client, 1); next <= laterSale {
				t.Errorf("a new sale takes id %d, though a lost one had %d", next, laterSale)
			}
			s.sellTo(units-len(want), api.Client, voucherID)
			api.BuyPatiently(s.Buyers(1)[0], voucherID).Refused(fault.SoldOut)
			s.AwaitStored()
			s.run("snapup", "audit")
		})
	}
}
