package testkit

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"snapup/internal/dev/localstack"
	"snapup/internal/platform/mysqlx"
)

// templateDatabase is migrated once on the shared server, and copied for each test.
const templateDatabase = "template"

// sharedMySQL is the server that the tests of one package share. The first test that needs it starts it.
var sharedMySQL struct {
	dir           string
	server        *localstack.MySQL
	databaseCount atomic.Int64
}

var startSharedMySQL = sync.OnceValue(func() (err error) {
	sharedMySQL.dir, err = os.MkdirTemp("", "snapup-mysql-")
	if err != nil {
		return err
	}
	options := localstack.MySQLOptions{Dir: sharedMySQL.dir, Fast: true}
	sharedMySQL.server, err = localstack.StartMySQL(context.Background(), options)
	return err
})

func stopSharedMySQL() {
	if sharedMySQL.server != nil {
		sharedMySQL.server.Kill()
	}
	_ = os.RemoveAll(sharedMySQL.dir) // A temporary folder that is left behind is no reason to fail the tests.
}

// MySQLDSN creates an empty database on the server that the package's tests share.
// The package's TestMain must call Main, which stops that server.
func MySQLDSN(t testing.TB) string {
	t.Helper()
	check(t, startSharedMySQL())
	dsn, err := sharedMySQL.server.CreateDatabase(t.Context(), fmt.Sprintf("test_%d", sharedMySQL.databaseCount.Add(1)))
	check(t, err)
	return dsn
}

// MigratedMySQLDSN is like MySQLDSN, but the database has the tables and rows that the migrations make.
// It copies them from a template, which takes about a third of the time of running the migrations again.
func MigratedMySQLDSN(t testing.TB) string {
	t.Helper()
	dsn := MySQLDSN(t)
	script, err := templateCopyScript()
	check(t, err)
	config, err := mysql.ParseDSN(dsn)
	check(t, err)
	config.MultiStatements = true
	db, err := sqlx.Open("mysql", config.FormatDSN())
	check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), script)
	check(t, err)
	return dsn
}

// templateCopyScript migrates the template, and returns the statements that copy its tables and their rows into
// the current database. A migration that adds a trigger or a stored routine needs that copied here too.
var templateCopyScript = sync.OnceValues(func() (string, error) {
	ctx := context.Background()
	dsn, err := sharedMySQL.server.CreateDatabase(ctx, templateDatabase)
	if err != nil {
		return "", err
	}
	if err := mysqlx.Migrate(ctx, dsn); err != nil {
		return "", err
	}
	db, err := mysqlx.OpenPatient(dsn)
	if err != nil {
		return "", err
	}
	defer db.Close()
	var tables []string
	if err := db.SelectContext(ctx, &tables, "SHOW TABLES"); err != nil {
		return "", err
	}
	var statements []string
	for _, table := range tables {
		var definition string
		if err := db.QueryRowContext(ctx, "SHOW CREATE TABLE "+table).Scan(new(string), &definition); err != nil {
			return "", err
		}
		copyRows := fmt.Sprintf("INSERT INTO %[1]s SELECT * FROM %[2]s.%[1]s", table, templateDatabase)
		statements = append(statements, definition, copyRows)
	}
	return strings.Join(statements, ";\n"), nil
})
