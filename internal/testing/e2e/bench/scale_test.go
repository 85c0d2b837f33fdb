package bench

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func BenchmarkAMillionKeys(b *testing.B) {
	small, large := startWithKeys(b, 100_000), startWithKeys(b, 1_000_000)
	results := alternate(b, entry{small, allKeys(twoFlushes)}, entry{large, allKeys(twoFlushes)})
	printRatio("checks a second, over those with 100,000", results[1], results[0], trial.rate, atLeast(0.85))
	printFigure("seconds to start", large.startupTime.Seconds(), noGoal)
	printFigure("that, over the seconds with 100,000", large.startupTime.Seconds()/small.startupTime.Seconds(), atMost(12))
	large.profile(b, allKeys(twoFlushes))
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

// BenchmarkSoak runs at full speed for ten minutes, with no pause for Postgres to catch up.
func BenchmarkSoak(b *testing.B) {
	q := startQuotaline(b, rules(10))
	fmt.Println("    minute  checks/s  MB resident  goroutines  seconds of usage not yet stored")
	for minute := range 10 {
		t := q.server.run(b, allKeys(time.Minute))
		q.decided += int64(t.decisions)
		fmt.Printf("    %6d  %8.0f  %11.0f  %10.0f  %5.1f\n", minute+1, t.rate(),
			q.metric(b, "process_resident_memory_bytes")/1e6, q.metric(b, "go_goroutines"), float64(q.decided-q.stored(b))/t.rate())
	}
	q.run(b, allKeys(time.Second))
}
