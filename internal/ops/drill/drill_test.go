package drill_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"snapup/internal/ops/drill"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// snapup runs the program in dir with more variables, and keeps what it leaves behind in the test's folder.
func snapup(t *testing.T, dir string, env []string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "snapup"), args...)
	cmd.Env, cmd.Stderr = append(append(os.Environ(), "TMPDIR="+t.TempDir()), env...), &complaints
	output, err := cmd.Output()
	return string(output), complaints.String(), err
}

// The short drill has a fault of each family. The long tests run every kind.
func TestAShortDrillLosesNothing(t *testing.T) {
	t.Parallel()
	kinds := []string{
		"kill-api", "kill-worker", "kill-redis", "kill-mysql", "lose-script-reply", "lose-commit-reply",
		"wipe-redis+stopped", "old-snapshot+behind",
	}
	checkDrillLosesNothing(t, len(kinds), "--kinds="+strings.Join(kinds, ","))
}

// checkDrillLosesNothing runs a drill whose flags choose kindCount kinds of fault.
func checkDrillLosesNothing(t *testing.T, kindCount int, flags ...string) {
	// Were these inherited, the APIs would refuse to start, or put their caches in the user's Redis.
	usersRedis := testkit.Redis(t)
	env := []string{
		"SNAPUP_REDIS_URL=" + usersRedis.URL(), "SNAPUP_CACHE_REDIS_URL=" + usersRedis.URL(), "SNAPUP_BACKLOG_LIMIT=0",
	}
	args := append([]string{"drill", "--json", "--seed=1", "--outage=6s", "--rate=300"}, flags...)
	stdout, stderr, err := snapup(t, testkit.Binaries(t), env, args...)
	var report drill.Report
	if json.Unmarshal([]byte(stdout), &report) != nil {
		t.Fatalf("no report: %v\n%s", err, stderr)
	}
	var printed strings.Builder
	_ = report.Print(&printed)
	t.Log("\n" + printed.String())

	// Times are left out of the verdict: the machine may be busy.
	total := report.Total
	if len(report.Problems) > 0 || total.Stored != total.Acknowledged || report.OK != (err == nil) {
		t.Fatalf("the drill failed: %v\n%s", err, stderr)
	}
	if len(report.Faults) != kindCount {
		t.Errorf("%d faults were injected, not one of each of the %d kinds", len(report.Faults), kindCount)
	}
	for what, count := range map[string]int{
		"sold-out sale": report.SoldOutSales, "audit": report.Audits, "entry of a draw": report.Entries,
		"paid order": report.Orders["paid"], "cancelled order": report.Orders["cancelled"],
		"repeat": report.Answers[fault.AlreadyBought], "unknown outcome": report.Answers[fault.OutcomeUnknown],
		"lost token": report.Answers[fault.Unauthorized], "second unit": report.SecondUnits,
		"refunded order": report.Orders["refunded"], "redeemed order": report.Orders["redeemed"],
		"charge at Alipay": report.Kept["alipay"], "charge at WeChat Pay": report.Kept["wechatpay"],
		"charge at Stripe": report.Kept["stripe"],
	} {
		if count == 0 {
			t.Errorf("the drill saw no %s", what)
		}
	}
	users := usersRedis.Client()
	defer users.Close()
	if keys, err := users.DBSize(t.Context()).Result(); err != nil || keys > 0 {
		t.Errorf("the user's Redis has %d keys: %v", keys, err)
	}
}

func TestBadFlagsAndAMissingProgramAreNamed(t *testing.T) {
	t.Parallel()
	alone := t.TempDir()
	program, err := os.ReadFile(filepath.Join(testkit.Binaries(t), "snapup"))
	if err == nil {
		err = os.WriteFile(filepath.Join(alone, "snapup"), program, 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]string{
		"--kinds=flood": `no fault "flood"`, "--faults=-1": "--faults",
		"--rate=0": "--rate", "--outage=1h": "--outage", "--orders=-1": "--orders",
		"--kinds= Kill-API": "needs api in " + alone,
	} {
		_, stderr, err := snapup(t, alone, []string{"PATH=" + alone}, "drill", flag)
		if err == nil || !strings.Contains(stderr, want) {
			t.Errorf("%s: want a failure that says %q, got %v: %s", flag, want, err, stderr)
		}
	}
}
