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

// privateDir creates dir for its owner alone and returns its absolute path.
func privateDir(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("no folder (Dir) is set")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// home is a server's folder with the address and password kept in it.
type home struct {
	dir      string
	port     int
	password string
}

// openHome makes sure that the named server is not running in dir before it changes anything there.
func openHome(ctx context.Context, dir, server string) (h home, err error) {
	if h.dir, err = privateDir(dir); err != nil {
		return h, err
	}
	pidFile, err := claimPIDFile(ctx, h.dir, server)
	if err != nil {
		return h, err
	}
	defer pidFile.Close()
	if h.password, err = h.read("password"); err != nil {
		return h, err
	}
	if h.password == "" {
		h.password = rand.Text()
		if err := h.write("password", h.password); err != nil {
			return h, err
		}
	}
	h.port, err = h.choosePort()
	return h, err
}

// choosePort keeps the last run's port while it is free, so that addresses
// pasted into another terminal stay good.
func (h home) choosePort() (int, error) {
	saved, err := h.read("port")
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
	return port, h.write("port", strconv.Itoa(port))
}

func (h home) read(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(h.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

func (h home) write(name, content string) error {
	return os.WriteFile(filepath.Join(h.dir, name), []byte(content+"\n"), 0o600)
}
