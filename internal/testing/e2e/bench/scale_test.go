package bench

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func BenchmarkAMillionKeys(b *testing.B) {
	small, large := startWithKeys(b, 100_000), startWithKeys(b, 1_000_000)
	results := alternate(b, entry{small, allKeys(longTrial)}, entry{large, allKeys(longTrial)})
	printRatio("checks a second, over those with 100,000", results[1], results[0], trial.rate, atLeast(0.85))
	printFigure("seconds to start", large.startupTime.Seconds(), noGoal)
	printFigure("that, over the seconds with 100,000", large.startupTime.Seconds()/small.startupTime.Seconds(), atMost(12))
	large.profile(b, allKeys(longTrial))
	printFigure("MB of the process at its peak", large.killAndReadPeakMemory()/1e6, atMost(500))
}

// startWithKeys starts an instance that has idle keys in addition to the active ones. They are
// inserted with SQL, because a config file with all of them would be too large.
func startWithKeys(b *testing.B, keys int) *quotaline {
	b.Helper()
	q := startQuotaline(b, rules(1))
	q.Kill()
	testenv.Execute(b, q.database, fmt.Sprintf(`
		INSERT INTO accounts (id, name, display_name, plan_id, time_zone, billing_anchor, suspended, created_at, revision)
		SELECT last_id + n, 'idle' || n, '', 'bench', 'UTC', '', false, now(), revision FROM installation, generate_series(1, %[1]d) n;
		INSERT INTO keys (id, account_id, name, hash, hint, created_at, revision, path)
		SELECT last_id + %[1]d + n, last_id + a, 'key' || n, sha256(n::text::bytea), 'idle', now(), revision, 'idle' || a || '/key' || n
		FROM installation, generate_series(1, %[1]d * %[2]d) n, LATERAL (SELECT (n - 1) / %[2]d + 1) owner (a);
		UPDATE installation SET last_id = last_id + %[1]d * (%[2]d + 1)`, (keys-activeKeys)/keysPerAccount, keysPerAccount),
		"VACUUM ANALYZE", "CHECKPOINT")
	q.server = start(b, q.cmd.Path, q.cmd.Args[1:]...)
	return q
}

// killAndReadPeakMemory kills the process, and returns its peak resident memory in bytes.
func (s *server) killAndReadPeakMemory() float64 {
	s.Kill()
	peak := float64(s.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		return peak * 1024
	}
	return peak
}
