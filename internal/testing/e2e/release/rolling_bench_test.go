package release_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/testing/e2e/benchdata"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

var (
	size         = benchdata.SizeFlags()
	rate         = flag.Int("rate", 500, "the benchmark's requests a second through the gateway; at least 10")
	redisTimeout = flag.String("redis-timeout", "250ms", "the instances' Redis timeout in the benchmark; raise it on a busy machine")
)

// BenchmarkRollingUpgrade times [TestARollingUpgradeUnderLoadLosesNothing] on a large database. Unlike that
// test, it has a Postgres that syncs to disk, and the default Redis timeout.
func BenchmarkRollingUpgrade(b *testing.B) {
	const accountsPerPlan = 500
	perSecond := *rate
	stores := harness.Stores{DatabaseURL: testenv.StartPostgres(b).URL, Redis: testenv.StartRedis(b)}
	f := startFleet(b, stores, "--redis-timeout", *redisTimeout)
	f.instances[0].Apply(b, string(size.FirstReleaseConfig()))
	rows, err := size.FillFirstRelease(b.Context(), stores.DatabaseURL)
	require.NoError(b, err)
	fmt.Printf("%d keys and %d usage rows\n\n", size.Keys(), rows.Totals)

	l := newWorkload(b, f.gateway, accountsPerPlan, f.instances)
	l.startGatewayChecks(perSecond)
	l.startPosts(perSecond / 10)
	l.awaitAnswers(b, 5*perSecond)
	stopWatchingSchema := watch(b, stores, "SELECT version FROM quotaline_migrations")
	stopWatchingUsage := watch(b, stores, "SELECT coalesce(sum(refused), 0) FROM billing_totals "+
		"WHERE account_id = (SELECT id FROM accounts WHERE lower(name) = '"+cappedAccount+"')")

	steady := func() { l.awaitAnswers(b, 20*perSecond) }
	steps := slices.Concat([]step{{"before the upgrade", steady}}, f.upgradeSteps(b, f.drainAndReplace), []step{{"after the upgrade", steady}})
	timings := make([]timing, len(steps))
	for n, s := range steps {
		timings[n] = timeStep(b, l, s, perSecond/10)
	}
	migrations, flushes := stopWatchingSchema(), append(stopWatchingUsage(), time.Now())
	f.assertNothingLost(b, l)

	const row = "%-28s %10s %14s %14s %12s\n"
	fmt.Printf(row, "step", "took", "slowest check", "slowest write", "usage stall")
	for _, t := range timings {
		fmt.Printf(row, t.name, round(t.took), round(t.check), round(t.write), round(longestGap(flushes, t.start, t.end)))
	}
	firstStart := timings[slices.IndexFunc(timings, func(t timing) bool { return t.name == "start instance 1" })].start
	fmt.Printf("\nThe upgrade took %s. The last migration committed %s after the first instance was started.\n",
		round(timings[len(timings)-1].start.Sub(timings[1].start)), round(migrations[len(migrations)-1].Sub(firstStart)))
	fmt.Printf("All %d requests got the right answer, and the counters, the history and the bill agree with them.\n\n", l.answered)
}

type timing struct {
	name string
	took time.Duration
	// slowest is for the time from start to end, which is a little longer than the step took.
	slowest
	start, end time.Time
}

// timeStep also waits for a few more answers, since the requests that a step held up are answered just after it.
func timeStep(b *testing.B, l *workload, s step, moreAnswers int) timing {
	b.Helper()
	l.takeSlowest()
	start := time.Now()
	s.run()
	took := time.Since(start)
	l.awaitAnswers(b, moreAnswers)
	return timing{name: s.name, took: took, slowest: l.takeSlowest(), start: start, end: time.Now()}
}

// watch polls a query for a number. stop returns the times at which the number was first read and changed.
func watch(b *testing.B, stores harness.Stores, query string) (stop func() []time.Time) {
	b.Helper()
	conn, err := pgx.Connect(b.Context(), stores.DatabaseURL)
	require.NoError(b, err)
	watching, cancel := context.WithCancel(b.Context())
	var changes []time.Time
	var poller errgroup.Group
	poller.Go(func() error {
		defer conn.Close(b.Context())
		ticker := time.NewTicker(20 * time.Millisecond)
		defer ticker.Stop()
		for previous := int64(-1); watching.Err() == nil; <-ticker.C {
			var value int64
			if err := conn.QueryRow(b.Context(), query).Scan(&value); err != nil {
				return err
			}
			if value != previous {
				previous, changes = value, append(changes, time.Now())
			}
		}
		return nil
	})
	return func() []time.Time {
		cancel()
		require.NoError(b, poller.Wait())
		return changes
	}
}

// longestGap returns the longest gap between two times that overlaps the span from start to end.
func longestGap(times []time.Time, start, end time.Time) (longest time.Duration) {
	for n := 1; n < len(times); n++ {
		if times[n].After(start) && times[n-1].Before(end) {
			longest = max(longest, times[n].Sub(times[n-1]))
		}
	}
	return longest
}

func round(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
