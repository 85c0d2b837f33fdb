package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/launch"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// BenchmarkUsageWriters compares the rows a second that eight recorders store, folding included, with
// those of the release. A row is one key, minute and outcome in one flush.
func BenchmarkUsageWriters(b *testing.B) {
	ours := newUsageWriters(b, startQuotaline(b, rules(1)), rootFolder(b), "current")
	ours.hasDetails = true
	theirs := newUsageWriters(b, startRelease(b, rules(1)), releaseFolder(b), latestRelease.Version)

	// The long run spans several folds, so that the last one cannot account for the rate.
	long, short := workload{length: time.Minute}, workload{length: longTrial}
	results := alternate(b, entry{ours, long}, entry{theirs, short}, entry{ours.with("-sync"), short},
		entry{ours.with("-sync", "-distinct"), short}, entry{theirs.with("-sync", "-distinct"), short})
	background, released, synced, distinct, releasedDistinct := results[0], results[1], results[2], results[3], results[4]
	printRatio("rows a second, over the release's", background, released, trial.rate, atLeast(5))
	var lag time.Duration
	for _, t := range background {
		lag = max(lag, t.foldLag)
	}
	printFigure("seconds that a batch waited, at worst", lag.Seconds(), noGoal)
	printRatio("if each flush waits for its fold", synced, released, trial.rate, noGoal)
	printRatio("if also no two rows have the same key", distinct, releasedDistinct, trial.rate, noGoal)
}

// usageWriters is a runner for the program in testdata/usagewriters. Each of a trial's decisions is a row.
type usageWriters struct {
	instance   *quotaline
	program    string
	flags      []string
	hasDetails bool
}

// newUsageWriters builds the program in a source tree, with that version's recorder. It takes over the
// database of an instance, which it stops so that only the program writes.
func newUsageWriters(b *testing.B, q *quotaline, tree, version string) usageWriters {
	b.Helper()
	require.NoError(b, q.Stop())

	// An overlay gives the program the tree's internal packages, and leaves the tree unchanged.
	tree, err := filepath.EvalSymlinks(tree)
	require.NoError(b, err)
	replace := map[string]string{}
	for _, file := range []string{"main.go", filepath.Join(version, "recorder.go")} {
		source, err := filepath.Abs(filepath.Join("testdata", "usagewriters", file))
		require.NoError(b, err)
		replace[filepath.Join(tree, "cmd", "usagewriters", filepath.Base(file))] = source
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	require.NoError(b, err)
	program := filepath.Join(b.TempDir(), "usagewriters")
	output, err := exec.CommandContext(b.Context(), "go", "-C", tree, "build", "-buildvcs=false",
		"-overlay", harness.WriteTempFile(b, string(overlay)), "-o", program, "./cmd/usagewriters").CombinedOutput()
	require.NoError(b, err, "%s", output)
	return usageWriters{instance: q, program: program}
}

func (u usageWriters) with(flags ...string) usageWriters {
	u.flags = flags
	return u
}

func (u usageWriters) run(b *testing.B, w workload) trial {
	b.Helper()
	q, t := u.instance, u.write(b, scaled(w.length))
	rows := int64(t.decisions)
	q.decided += rows

	// Nothing runs after the program, so what is here now was stored before its clock stopped.
	require.Equal(b, q.decided, q.stored(b), "checks in billing_totals")
	tables := []string{"usage_minutes", "usage_hours", "usage_days"}
	for _, table := range tables {
		require.Equal(b, rows, q.queryInt(b, fmt.Sprintf("SELECT sum(requests) FROM %s WHERE key_id <> 0", table)), "checks in %s", table)
	}
	if u.hasDetails {
		q.requireDetails(b, rows)
		tables = append(tables, "usage_details", "usage_recent")
	}

	// Otherwise the faster build would begin its next trial with larger tables.
	testenv.Execute(b, q.database, "TRUNCATE "+strings.Join(tables, ", "))
	q.vacuum(b)
	return t
}

func (u usageWriters) write(b *testing.B, length time.Duration) trial {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), u.program, append([]string{"-database-url", u.instance.database, "-length", length.String()}, u.flags...)...)
	cmd.Env = launch.Environ()
	process, err := launch.Start(cmd)
	require.NoError(b, err)
	err = process.Wait()
	require.NoError(b, err, process.Stderr())
	require.Empty(b, process.Stderr(), "the recorders' log")

	var t trial
	_, err = fmt.Sscan(process.Stdout(), &t.decisions, &t.elapsed, &t.foldLag)
	require.NoError(b, err)
	return t
}
