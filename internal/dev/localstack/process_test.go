package localstack_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"snapup/internal/dev/localstack"
	"snapup/internal/testing/testkit"
)

func sleeper(dir string) localstack.ProcessOptions {
	return localstack.ProcessOptions{Path: "sleep", Args: []string{"600"}, Dir: dir}
}

func start(t *testing.T, opts localstack.ProcessOptions) *localstack.Process {
	t.Helper()
	process, err := localstack.StartProcess(t.Context(), opts)
	check(t, err)
	t.Cleanup(process.Kill)
	return process
}

func TestFolderInUseIsRefused(t *testing.T) {
	t.Parallel()
	first := testkit.Redis(t)
	_, err := localstack.StartRedis(t.Context(), localstack.RedisOptions{Dir: first.Dir()})
	wantError(t, err, fmt.Sprint("already running as process ", first.PID()))

	first.Stop()
	again, err := localstack.StartRedis(t.Context(), localstack.RedisOptions{Dir: first.Dir()})
	check(t, err)
	defer again.Kill()
	if again.URL() != first.URL() {
		t.Fatalf("the refused start moved the server from %s to %s", first.Addr(), again.Addr())
	}
}

func TestLeftoverOfADeadParentIsRemoved(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	leftover := start(t, sleeper(dir))
	deadParent := exec.CommandContext(t.Context(), "true")
	check(t, deadParent.Run())
	pids := fmt.Appendln(nil, leftover.PID(), deadParent.Process.Pid)
	check(t, os.WriteFile(filepath.Join(dir, "sleep.pid"), pids, 0o600))

	start(t, sleeper(dir))
	wantError(t, leftover.Wait(t.Context()), "killed")
}

func TestReusedProcessIDIsLeftAlone(t *testing.T) {
	t.Parallel()
	bystander, dir := start(t, sleeper(t.TempDir())), t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "sleep.pid"), fmt.Appendln(nil, bystander.PID(), 1<<30), 0o600))
	start(t, sleeper(dir))
	bystander.Stop()
	wantError(t, bystander.Wait(t.Context()), "terminated")
}

func TestFreezeThawAndStop(t *testing.T) {
	t.Parallel()
	server := testkit.Redis(t)
	frozen := func() bool {
		state, err := exec.CommandContext(t.Context(), "ps", "-o", "state=", "-p", fmt.Sprint(server.PID())).Output()
		check(t, err)
		return strings.Contains(string(state), "T")
	}
	server.Freeze()
	testkit.Eventually(t, "the server is suspended", frozen)
	server.Thaw()
	check(t, connect(t, server.URL()).Ping(t.Context()).Err())

	server.Freeze()
	server.Stop()
	check(t, server.Wait(t.Context()))
}

func TestCancelledStartReportsTheLastAttempt(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	opts := sleeper(t.TempDir())
	opts.Ready = func(context.Context) error {
		cancel()
		return os.ErrDeadlineExceeded
	}
	_, err := localstack.StartProcess(ctx, opts)
	wantError(t, err, os.ErrDeadlineExceeded.Error())
	start(t, sleeper(opts.Dir)) // The folder is free again.
}
