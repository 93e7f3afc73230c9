package courseimport_test

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"snapup/internal/platform/mysqlx"
	"snapup/internal/testing/apptest"
	migrations "snapup/sql"
)

// valueQueries read every column that the database has now, in forms that an upgrade must not change.
func (in installation) valueQueries() (queries []string) {
	for _, table := range in.rows(`SHOW TABLES`) {
		var columns []string
		for _, column := range in.rows(`SELECT column_name, data_type FROM information_schema.columns
			WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position`, table) {
			switch name, kind, _ := strings.Cut(column, " "); {
			case slices.Contains([]string{"fans", "followee", "begin_time", "end_time"}, name): // checked on their own
			case kind == "timestamp":
				columns = append(columns, fmt.Sprintf("FLOOR(UNIX_TIMESTAMP(%s))", name))
			default:
				columns = append(columns, name)
			}
		}
		queries = append(queries, fmt.Sprintf("SELECT '%s', %s FROM %[1]s", table, strings.Join(columns, ", ")))
	}
	return queries
}

func (in installation) allRows(queries []string) (rows []string) {
	for _, query := range queries {
		rows = append(rows, in.rows(query)...)
	}
	return rows
}

func (in installation) expectAdopted() {
	in.t.Helper()
	expect(in.t, "sales, with times in UTC",
		in.rows(`SELECT voucher_id, stock, total, state, begin_time, end_time FROM tb_seckill_voucher ORDER BY 1`),
		[]string{
			"10 5 8 loading 2022-01-26 02:09:17.000 2037-12-31 15:59:59.000",
			"11 1 1 loading 2022-01-26 02:09:17.000 2037-12-31 15:59:59.000",
			"12 -1 1 loading 2022-01-26 02:09:17.000 2037-12-31 15:59:59.000",
			"13 9 10 finished 2022-01-26 02:09:17.000 2022-01-26 16:00:00.000",
			"14 9 9 finished 1970-01-01 00:00:00.000 1970-01-01 00:00:00.000",
			"15 9 9 loading 1970-01-01 00:00:00.000 2037-12-31 15:59:59.000",
			"17 9 9 finished 2022-01-26 02:09:17.000 2037-12-31 15:59:59.000",
		})
	expect(in.t, "live orders", in.rows(`SELECT id FROM tb_voucher_order WHERE live = 1 ORDER BY 1`),
		[]string{"104", "106", "107", "108", "678226613652946946"})
	expect(in.t, "live follows", in.rows(`SELECT id FROM tb_follow WHERE live = 1 ORDER BY 1`), []string{"1", "3"})
	expect(in.t, "fans and followed", in.rows(`SELECT user_id, fans, followee FROM tb_user_info ORDER BY 1`),
		[]string{"1 0 1", "2 2 0", "3 0 1"})
}

func TestEveryRowAndInstantIsKept(t *testing.T) {
	in := install(t)
	queries := in.valueQueries()
	before := in.allRows(queries)
	in.upgrade()
	after := in.allRows(queries)
	for _, row := range before {
		if !slices.Contains(after, row) {
			t.Errorf("lost or changed: %.200s", row)
		}
	}
	expect(t, "rows added: the profiles of two followed or following users", len(after)-len(before), 2)
	in.expectAdopted()
}

// dyingConn lets the server carry out a statement that no run has sent before,
// and then dies before its caller hears of it.
type dyingConn struct {
	net.Conn
	sent map[string]bool
}

func (c dyingConn) Write(packet []byte) (int, error) {
	const header, queryCommand = 4, 3
	written, err := c.Conn.Write(packet)
	if statement := string(packet[header:]); packet[3] == 0 && packet[header] == queryCommand && !c.sent[statement] {
		c.sent[statement] = true
		_, _ = c.Read(make([]byte, 1))
		_ = c.Close()
	}
	return written, err
}

func (in installation) schema() (tables []string) {
	for _, table := range in.rows(`SHOW TABLES`) {
		tables = append(tables, in.rows(`SHOW CREATE TABLE `+table)...)
	}
	return tables
}

func TestAMigrationKilledAfterEveryStatementFinishes(t *testing.T) {
	in, sent := install(t), map[string]bool{}
	mysql.RegisterDialContext("dying", func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
		return dyingConn{conn, sent}, err
	})
	for {
		before := len(sent)
		err := mysqlx.Migrate(t.Context(), strings.Replace(in.dsn, "@tcp(", "@dying(", 1))
		if err == nil {
			break
		}
		if len(sent) == before {
			t.Fatalf("a run that was not killed failed: %v", err)
		}
	}
	for _, step := range migrations.Steps() {
		if !sent["\x03"+step.SQL] {
			t.Errorf("no run was killed at statement %d of %s", step.Number, step.File)
		}
	}
	in.expectAdopted()
	unhurt := installAnother(t)
	unhurt.upgrade()
	expect(t, "the schema", in.schema(), unhurt.schema())
}

func TestAColumnOfTheLearnersOwnIsNeverTakenForOurs(t *testing.T) {
	in := install(t)
	in.db.MustExec(`ALTER TABLE tb_user ADD COLUMN role INT`)
	for range 2 {
		if err := mysqlx.Migrate(t.Context(), in.dsn); err == nil || !strings.Contains(err.Error(), "'role'") {
			t.Fatalf("want an error that names the column, got %v", err)
		}
	}
	in.db.MustExec(`ALTER TABLE tb_user RENAME COLUMN role TO my_role`)
	apptest.Must(t, mysqlx.Migrate(t.Context(), in.dsn))
	in.expectAdopted()
}
