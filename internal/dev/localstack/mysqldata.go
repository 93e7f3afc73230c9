package localstack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// mysqlProgram is an installed MySQL or MariaDB server.
type mysqlProgram struct {
	path    string
	version string
}

func findMySQL(ctx context.Context) (mysqlProgram, error) {
	path, err := findServer("SNAPUP_MYSQL_SERVER", "mariadbd", "mysqld")
	if err != nil {
		return mysqlProgram{}, err
	}
	version, err := exec.CommandContext(ctx, path, "--no-defaults", "--version").CombinedOutput()
	if err != nil {
		return mysqlProgram{}, fmt.Errorf("%s --version: %w\n%s", path, err, version)
	}
	return mysqlProgram{path: path, version: string(version)}, nil
}

func (p mysqlProgram) isMariaDB() bool { return strings.Contains(p.version, "MariaDB") }

// args are the settings shared by initialising and running.
func (p mysqlProgram) args(dataDir string, fast bool) []string {
	args := []string{"--no-defaults", "--datadir=" + dataDir}
	redoLog := "--innodb-redo-log-capacity="
	if p.isMariaDB() {
		redoLog = "--innodb-log-file-size="
	}
	if fast {
		return append(args, redoLog+"32M", "--innodb-buffer-pool-size=128M",
			"--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync", "--skip-innodb-doublewrite",
			"--innodb-file-per-table=OFF", "--loose-debug-no-sync")
	}
	return append(args, redoLog+"256M", "--innodb-buffer-pool-size=512M", "--innodb-flush-log-at-trx-commit=1")
}

// rootArgs let the server run as root. MariaDB's installer must not get them:
// it would change the owner of files in the system's own installation.
func rootArgs() []string {
	if os.Geteuid() == 0 {
		return []string{"--user=root"}
	}
	return nil
}

// ensureData initialises dataDir unless it exists. With fast, it copies a template from the user's cache,
// and initialises that template first if there is none for this server version and these settings.
func (p mysqlProgram) ensureData(ctx context.Context, dataDir string, fast bool) error {
	initialise := func(dir string) error { return p.initialise(ctx, dir, fast) }
	cache, err := os.UserCacheDir()
	if !fast || err != nil {
		return buildOnce(dataDir, initialise)
	}
	key := sha256.Sum256(fmt.Append(nil, p.version, p.args("", fast)))
	template := filepath.Join(cache, "snapup", fmt.Sprintf("mysql-%x", key[:8]))
	return buildOnce(dataDir, func(dir string) error {
		if err := buildOnce(template, initialise); err != nil {
			return err
		}
		return os.CopyFS(dir, os.DirFS(template))
	})
}

// buildOnce fills a folder under another name and then renames it, so that an
// interrupted or concurrent build never leaves half a folder at dir.
func buildOnce(dir string, fill func(dir string) error) error {
	if exists(dir) {
		return nil
	}
	parent, err := privateDir(filepath.Dir(dir))
	if err != nil {
		return err
	}
	draft, err := os.MkdirTemp(parent, "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); err != nil && !exists(dir) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (p mysqlProgram) initialise(ctx context.Context, dataDir string, fast bool) error {
	program, args := p.path, slices.Concat(p.args(dataDir, fast), rootArgs(), []string{"--initialize-insecure"})
	if p.isMariaDB() {
		var err error
		program, err = p.mariaDBInstaller()
		if err != nil {
			return err
		}
		// The installer is a shell script that splits a path at its spaces, so it is given a relative one.
		args = append(p.args("./", fast),
			"--auth-root-authentication-method=socket", "--skip-test-db", "--skip-name-resolve")
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dataDir
	cmd.Env = append(cmd.Environ(), "TMPDIR=.")
	cmd.SysProcAttr = childAttributes()
	cmd.Cancel = func() error { killGroup(cmd.Process.Pid); return nil }
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// mariaDBInstaller prefers the installer that came with this server.
func (p mysqlProgram) mariaDBInstaller() (string, error) {
	const name = "mariadb-install-db"
	for _, dir := range []string{"bin", "scripts"} {
		if path := filepath.Join(filepath.Dir(p.path), "..", dir, name); exists(path) {
			return path, nil
		}
	}
	return FindProgram(name)
}
