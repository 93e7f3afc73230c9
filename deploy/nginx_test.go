package deploy_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"snapup/internal/dev/localstack"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// startNginx runs nginx.conf with only its addresses and its folder changed.
func startNginx(t *testing.T, one, other server) *apptest.Client {
	addr, dir := freeAddr(t), t.TempDir()
	config := readFile(t, "nginx.conf")
	for shipped, local := range map[string]string{
		"api-1:8081": one.addr, "api-2:8081": other.addr, "listen 8080": "listen " + addr, "/tmp/": dir + "/",
	} {
		if !strings.Contains(config, shipped) {
			t.Fatalf("nginx.conf no longer has %q", shipped)
		}
		config = strings.ReplaceAll(config, shipped, local)
	}
	path := filepath.Join(dir, "nginx.conf")
	apptest.Must(t, os.WriteFile(path, []byte(config), 0o600))
	nginx, err := localstack.StartProcess(t.Context(), localstack.ProcessOptions{
		// Started by root, nginx would otherwise turn into a user who cannot enter the test's folder.
		Path: findProgram(t, "nginx"), Args: []string{"-c", path, "-e", "stderr", "-g", "daemon off; user root;"},
		Dir: dir, Ready: localstack.HTTPReady("http://" + addr + "/healthz"),
	})
	apptest.Must(t, err)
	t.Cleanup(nginx.Kill)
	return apptest.NewClient(t, "http://"+addr)
}

func TestARollingRestartBehindNginxLosesNothing(t *testing.T) {
	t.Parallel()
	const crowd, ordersBetweenSteps = 16, 50
	s := newSite(t, testkit.Binaries(t))
	apis, workers := []server{s.startAPI(), s.startAPI()}, []server{s.startWorker(), s.startWorker()}
	front := startNginx(t, apis[0], apis[1])
	voucherID := s.openSale(front, 1_000_000)

	var mu sync.Mutex
	var answered atomic.Int64
	var over atomic.Bool
	var buying sync.WaitGroup
	acknowledged := map[ident.User]ident.Order{}
	finish := func() { over.Store(true); buying.Wait() }
	defer finish()
	for range crowd {
		buying.Go(func() {
			for ; !over.Load(); time.Sleep(10 * time.Millisecond) {
				buyer := s.Buyers(1)[0]
				answer := front.Buy(buyer, voucherID)
				if !answer.Success && strings.Contains(answer.ErrorMsg, "暂时") {
					t.Errorf("nginx found no API: %s", answer.Body) // an API would have answered in English
				}
				if answer.OrderID() == 0 {
					answer = front.BuyPatiently(buyer, voucherID)
				}
				mu.Lock()
				acknowledged[buyer.ID] = answer.OrderID()
				mu.Unlock()
				answered.Add(1)
			}
		})
	}
	salesGoOn := func() {
		from := answered.Load()
		testkit.Eventually(t, "more buyers are answered", func() bool {
			return answered.Load() > from+ordersBetweenSteps
		})
	}
	for _, program := range append(apis, workers...) {
		salesGoOn()
		program.Stop()
		apptest.Must(t, program.Wait(t.Context()))
		salesGoOn()
		apptest.Must(t, program.Start(t.Context()))
	}
	salesGoOn()
	finish()

	if diff := cmp.Diff(acknowledged, s.stored(voucherID)); diff != "" {
		t.Errorf("-acknowledged +stored:\n%s", diff)
	}
	t.Logf("%d orders\n%s", len(acknowledged), s.run("snapup", "audit"))

	front.Call(apptest.Nobody, "POST /upload/blog", strings.Repeat("x", 2<<20)).Refused(fault.Unauthorized)
	front.Call(apptest.Nobody, "POST /upload/blog", strings.Repeat("x", 22<<20)).Refused(fault.TooLarge)
	if status := front.Call(apptest.Nobody, "GET /metrics", nil).Status; status != http.StatusNotFound {
		t.Errorf("the public port answers /metrics with %d", status)
	}
	apis[0].Kill()
	apis[1].Kill()
	front.Buy(s.Buyers(1)[0], voucherID).Refused(fault.OutcomeUnknown, "暂时")
}
