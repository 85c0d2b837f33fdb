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
	played := alternate(b, entry{small, allKeys(twoFlushes)}, entry{large, allKeys(twoFlushes)})
	showRatio("checks a second, over those with 100,000", played[1], played[0], turn.rate, atLeast(0.85))
	show("seconds to start", large.startUp.Seconds(), noGoal)
	show("that, over the seconds with 100,000", large.startUp.Seconds()/small.startUp.Seconds(), atMost(12))
	large.profile(b, allKeys(twoFlushes))
	show("MB of the process at its peak", large.killAndWeigh()/1e6, atMost(500))
}

// startWithKeys starts an instance that has idle keys beside the active ones. A
// config file would be too large for them.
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

// killAndWeigh returns the most bytes that the process ever had resident.
func (s *server) killAndWeigh() float64 {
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
		t := q.server.play(b, allKeys(time.Minute))
		q.decided += int64(t.decisions)
		fmt.Printf("    %6d  %8.0f  %11.0f  %10.0f  %5.1f\n", minute+1, t.rate(),
			q.metric(b, "process_resident_memory_bytes")/1e6, q.metric(b, "go_goroutines"), float64(q.decided-q.stored(b))/t.rate())
	}
	q.play(b, allKeys(time.Second))
}
