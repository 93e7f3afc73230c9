package localstack

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// privateDir creates dir so that only its owner can enter it, and returns its absolute path.
func privateDir(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("no folder (Dir) is set")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// serverFolder is a server's folder, together with the port and password that are saved in it for the next start.
type serverFolder struct {
	dir      string
	port     int
	password string
}

// openFolder reads the port and password saved in dir, or chooses and saves new ones.
// It fails without changing anything if the named server is already running there.
func openFolder(ctx context.Context, dir, server string) (f serverFolder, err error) {
	f.dir, err = privateDir(dir)
	if err != nil {
		return f, err
	}
	pidFile, err := claimPIDFile(ctx, f.dir, server)
	if err != nil {
		return f, err
	}
	defer pidFile.Close()
	f.password, err = f.read("password")
	if err != nil {
		return f, err
	}
	if f.password == "" {
		f.password = rand.Text()
		if err := f.write("password", f.password); err != nil {
			return f, err
		}
	}
	f.port, err = f.choosePort()
	return f, err
}

// choosePort keeps the last run's port while it is free, so that addresses
// pasted into another terminal still work.
func (f serverFolder) choosePort() (int, error) {
	saved, err := f.read("port")
	if err != nil {
		return 0, err
	}
	if port, err := strconv.Atoi(saved); err == nil && portIsFree(port) {
		return port, nil
	}
	port, err := FreePort()
	if err != nil {
		return 0, err
	}
	return port, f.write("port", strconv.Itoa(port))
}

func (f serverFolder) read(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(f.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

func (f serverFolder) write(name, content string) error {
	return os.WriteFile(filepath.Join(f.dir, name), []byte(content+"\n"), 0o600)
}
