//go:build long

package deploy_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"snapup/internal/dev/localstack"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func runIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	return strings.TrimSpace(outputOf(t, command))
}

func TestInstalledFromAClone(t *testing.T) {
	root, err := localstack.ProjectRoot()
	apptest.Must(t, err)
	clone, bin := t.TempDir(), t.TempDir()
	runIn(t, clone, "git", "clone", "--quiet", "file://"+root, ".")
	t.Setenv("GOBIN", bin)
	// These two settings let the build reuse the packages that `make build` has compiled.
	t.Setenv("GOFLAGS", "-trimpath")
	t.Setenv("CGO_ENABLED", "0")
	runIn(t, clone, "go", "install", "./cmd/...")
	tagOrCommit := runIn(t, clone, "git", "tag", "--points-at", "HEAD", "v[01].*")
	if tagOrCommit == "" {
		tagOrCommit = runIn(t, clone, "git", "rev-parse", "--short=12", "HEAD")
	}
	apptest.Must(t, os.RemoveAll(clone))
	runAWholeSale(t, bin, tagOrCommit)
}

func TestInstalledFromAnArchive(t *testing.T) {
	dir, name := t.TempDir(), fmt.Sprintf("snapup-v9.9.9-%s-%s", runtime.GOOS, runtime.GOARCH)
	runIn(t, "..", "scripts/dist.sh", "v9.9.9", dir, runtime.GOOS+"/"+runtime.GOARCH)
	sum := sha256.Sum256([]byte(readFile(t, filepath.Join(dir, name+".tar.gz"))))
	want, got := fmt.Sprintf("%x  %s.tar.gz\n", sum, name), readFile(t, filepath.Join(dir, "SHA256SUMS"))
	if got != want {
		t.Errorf("SHA256SUMS holds %q, want %q", got, want)
	}
	runIn(t, dir, "tar", "-xzf", name+".tar.gz")
	for _, file := range []string{
		"docs/deploy.md", "deploy/nginx.conf", "licenses/go/LICENSE",
		"licenses/web/preact.LICENSE", "licenses/github.com/redis/go-redis/v9/LICENSE",
	} {
		readFile(t, filepath.Join(dir, name, file))
	}
	runAWholeSale(t, filepath.Join(dir, name), "v9.9.9")
}

func runAWholeSale(t *testing.T, bin, version string) {
	s := newSite(t, bin)
	for _, program := range []string{"api", "order-worker", "snapup"} {
		if got := s.run(program, "--version"); !strings.Contains(got, version) {
			t.Errorf("%s --version prints %q, want %s", program, got, version)
		}
		if help := s.run(program, "--help"); !strings.Contains(help, "Examples:") {
			t.Errorf("%s --help has no examples:\n%s", program, help)
		}
	}

	// The installed API must make the tables itself.
	s.Settings.MySQLDSN = testkit.MySQLDSN(t)
	s.startWorker()
	api := s.startAPI()
	s.Stack = apptest.On(t, s.Settings)
	page := api.Call(apptest.Nobody, "GET /", nil)
	if page.Status != http.StatusOK || !strings.Contains(page.Body, "<html") {
		t.Errorf("the storefront answers %d: %s", page.Status, page.Body)
	}
	voucherID := s.openSale(api.Client, 20)
	won := s.sellTo(20, api.Client, voucherID)
	api.BuyPatiently(s.Buyers(1)[0], voucherID).Refused(fault.SoldOut)
	if diff := cmp.Diff(won, s.stored(voucherID)); diff != "" {
		t.Errorf("-won +stored:\n%s", diff)
	}
	s.run("snapup", "audit")

	s.Exec(`SET GLOBAL innodb_flush_log_at_trx_commit = 1`) // a test's server goes without
	s.run("snapup", "doctor")
}
