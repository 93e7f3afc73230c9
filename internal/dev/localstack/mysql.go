package localstack

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const mysqlUser = "snapup"

// MySQLOptions describe a MySQL or MariaDB server.
type MySQLOptions struct {
	// Dir holds the data, the password and the log. It is required.
	Dir string
	// Fast is for tests. The server skips disk syncs, so commits survive a kill but not a power cut.
	// Its first data folder is copied from the user's cache, which is quicker than initialising one.
	Fast bool
	// Flags override the server's usual ones.
	Flags []string
}

// MySQL is a private server. Its one network account has a random password,
// and root is reachable only through a socket in the private folder.
type MySQL struct {
	*Process
	folder serverFolder
}

// StartMySQL starts the server that SNAPUP_MYSQL_SERVER names, or else the
// installed one. The first start in a folder initialises it.
func StartMySQL(ctx context.Context, opts MySQLOptions) (*MySQL, error) {
	program, err := findMySQL(ctx)
	if err != nil {
		return nil, err
	}
	m := &MySQL{}
	m.folder, err = openFolder(ctx, opts.Dir, "mysql")
	if err != nil {
		return nil, fmt.Errorf("start mysql: %w", err)
	}
	dataDir := filepath.Join(m.folder.dir, "data")
	if err := program.ensureData(ctx, dataDir, opts.Fast); err != nil {
		return nil, fmt.Errorf("initialise %s: %w", dataDir, err)
	}
	account := fmt.Sprintf("'%s'@'%s'", mysqlUser, loopback)
	createAccount := fmt.Sprintf("CREATE USER IF NOT EXISTS %[1]s;\n"+
		"ALTER USER %[1]s IDENTIFIED BY '%[2]s';\n"+
		"GRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;", account, m.folder.password)
	if err := m.folder.write("init.sql", createAccount); err != nil {
		return nil, fmt.Errorf("start mysql: %w", err)
	}
	args := append(program.args(dataDir, opts.Fast),
		"--bind-address="+loopback, "--port="+strconv.Itoa(m.folder.port), "--skip-name-resolve",
		// These paths are relative to the data folder, because an absolute one may be too long for a socket.
		"--socket=mysql.sock", "--pid-file=server.pid",
		"--init-file="+filepath.Join(m.folder.dir, "init.sql"),
		"--character-set-server=utf8mb4", "--max-connections=1000",
		"--skip-log-bin", "--performance-schema=OFF", "--loose-mysqlx=OFF",
	)
	m.Process, err = StartProcess(ctx, ProcessOptions{
		Name: "mysql", Path: program.path, Args: slices.Concat(args, opts.Flags, rootArgs()), Dir: m.folder.dir,
		// A starting server deletes the temporary tables it finds, so each server needs its own temporary folder.
		Env:   []string{"TMPDIR=."},
		Ready: func(ctx context.Context) error { return m.Exec(ctx, "DO 1") },
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Addr is the server's host:port.
func (m *MySQL) Addr() string { return loopbackAddr(m.folder.port) }

// CreateDatabase creates the database unless it exists, and returns its DSN.
func (m *MySQL) CreateDatabase(ctx context.Context, name string) (dsn string, err error) {
	if err := m.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+strings.ReplaceAll(name, "`", "``")+"`"); err != nil {
		return "", fmt.Errorf("create database %q: %w", name, err)
	}
	return m.config(name).FormatDSN(), nil
}

// Exec runs one statement with every privilege, on a connection of its own.
func (m *MySQL) Exec(ctx context.Context, statement string) error {
	connector, err := mysql.NewConnector(m.config(""))
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	_, err = db.ExecContext(ctx, statement)
	return err
}

func (m *MySQL) config(database string) *mysql.Config {
	config := mysql.NewConfig()
	config.User, config.Passwd = mysqlUser, m.folder.password
	config.Net, config.Addr, config.DBName = "tcp", m.Addr(), database
	config.Logger = &mysql.NopLogger{}
	return config
}
