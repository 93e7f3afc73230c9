package testkit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"snapup/internal/dev/localstack"
)

// Binaries returns a folder holding api, order-worker and snapup, built from the current source.
func Binaries(t testing.TB) string {
	t.Helper()
	dir, err := buildBinaries()
	check(t, err)
	return dir
}

// buildBinaries uses one locked folder for the tests of every package. The go command leaves a program alone
// if it is up to date, so only the first package has to wait for the linker.
var buildBinaries = sync.OnceValues(func() (string, error) {
	root, err := localstack.ProjectRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, ".tools", "test-binaries")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-o", dir, "./cmd/...")
	build.Dir = root
	// The race detector turns cgo on for the tests. The programs are built without it, as a release is.
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return dir, nil
})
