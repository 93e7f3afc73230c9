// Package deploy_test tries the files in this folder, and the procedures of docs/deploy.md and docs/operations.md.
package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"snapup/internal/dev/localstack"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// site runs the programs of one folder as an operator does: in an empty folder, with only the two store settings.
type site struct {
	*apptest.Stack
	t        *testing.T
	bin, dir string
}

func newSite(t *testing.T, bin string) site {
	return site{Stack: apptest.New(t), t: t, bin: bin, dir: t.TempDir()}
}

func (s site) env() []string {
	return []string{"SNAPUP_REDIS_URL=" + s.Settings.RedisURL, "SNAPUP_MYSQL_DSN=" + s.Settings.MySQLDSN}
}

// server is a running API or worker.
type server struct {
	*localstack.Process
	*apptest.Client
	addr, metricsURL string
}

func (s site) startAPI(args ...string) server {
	addr := freeAddr(s.t)
	api := s.start("api", "http://"+addr+"/readyz", append(args, "--listen", addr)...)
	api.addr, api.Client = addr, apptest.NewClient(s.t, "http://"+addr)
	return api
}

func (s site) startWorker() server { return s.start("order-worker", "") }

func (s site) start(program, readyURL string, args ...string) server {
	metrics := freeAddr(s.t)
	if readyURL == "" {
		readyURL = "http://" + metrics + "/healthz"
	}
	process, err := localstack.StartProcess(s.t.Context(), localstack.ProcessOptions{
		Path: filepath.Join(s.bin, program), Args: append(args, "--metrics-listen", metrics),
		Env: s.env(), Dir: s.t.TempDir(), Ready: localstack.HTTPReady(readyURL),
	})
	apptest.Must(s.t, err)
	s.t.Cleanup(process.Kill)
	return server{Process: process, metricsURL: "http://" + metrics}
}

// try runs a program to its end, and returns what it printed.
func (s site) try(program string, args ...string) (string, error) {
	command := exec.CommandContext(s.t.Context(), filepath.Join(s.bin, program), args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), s.env()...)
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (s site) run(program string, args ...string) string {
	s.t.Helper()
	output, err := s.try(program, args...)
	if err != nil {
		s.t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return output
}

func (s site) openSale(api *apptest.Client, stock int) ident.Voucher {
	s.t.Helper()
	admin := apptest.Person{Token: s.run("snapup", "token", "--phone", "13800000000", "--role", "admin")}
	return apptest.Data[ident.Voucher](api.Call(admin, "POST /voucher/seckill", apptest.SaleBody(s.Shop(), stock)))
}

// sellTo has each of some new buyers win, and returns their orders by user id.
func (s site) sellTo(count int, api *apptest.Client, voucherID ident.Voucher) map[ident.User]ident.Order {
	s.t.Helper()
	orders := map[ident.User]ident.Order{}
	for _, buyer := range s.Buyers(count) {
		orders[buyer.ID] = api.BuyPatiently(buyer, voucherID).OK().OrderID()
	}
	return orders
}

// stored waits for the workers, and returns a sale's live orders by user id.
func (s site) stored(voucherID ident.Voucher) map[ident.User]ident.Order {
	s.t.Helper()
	s.AwaitStored()
	var rows []struct {
		ID    ident.Order
		Buyer ident.User
	}
	apptest.Must(s.t, s.DB.SelectContext(s.t.Context(), &rows,
		`SELECT id, user_id AS buyer FROM tb_voucher_order WHERE voucher_id = ? AND live = 1`, voucherID))
	orders := map[ident.User]ident.Order{}
	for _, row := range rows {
		orders[row.Buyer] = row.ID
	}
	return orders
}

func freeAddr(t *testing.T) string {
	addr, err := localstack.FreeAddr()
	apptest.Must(t, err)
	return addr
}

func findProgram(t *testing.T, names ...string) string {
	path, err := localstack.FindProgram(names...)
	apptest.Must(t, err)
	return path
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	apptest.Must(t, err)
	return string(content)
}

// documented returns the part of a page that matches a pattern.
func documented(t *testing.T, page, pattern string) string {
	found := regexp.MustCompile(pattern).FindString(readFile(t, "../docs/"+page))
	if found == "" {
		t.Fatalf("%s has nothing like %s", page, pattern)
	}
	return found
}

// outputOf ends the test unless the command succeeds.
func outputOf(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command.Args, err, &complaints)
	}
	return string(output)
}
