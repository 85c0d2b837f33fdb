package api_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	recorder "github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// checkInterval divides the offset of every time zone.
const checkInterval = 15 * time.Minute

// startWithSteadyUsage returns an instance on 20 December 2026. Its account, acme, has made a check with two
// tokens every checkInterval for 120 days, and what has expired of that is deleted.
func startWithSteadyUsage(t *testing.T, zone string) *apptest.Instance {
	t.Helper()
	q := apptest.Start(t, "plans: [{name: basic}]\naccounts: [{name: acme, plan: basic, time_zone: "+zone+"}]")
	q.Clock.Set("2026-12-20T09:07:00Z")
	db, err := postgres.Open(t.Context(), q.Config.DatabaseURL)
	require.NoError(t, err)
	defer db.Close()
	account, err := db.Account(t.Context(), "acme")
	require.NoError(t, err)

	now, history := q.Clock.Now(), recorder.NewRecorder(db, q.Clock.Now, slog.Default())
	for n, at := 0, now.AddDate(0, 0, -120).Truncate(time.Hour); at.Before(now); n, at = n+1, at.Add(checkInterval) {
		history.Record(&recorder.Decision{
			Scope: model.Scope{AccountID: account.ID}, At: at, Periods: account.PeriodsAt(account.Calendar(), at), Plan: "basic",
			Endpoint: []string{"GET /a", "GET /b", ""}[n%3], Requests: 1, Cost: 1, Units: map[string]int64{"tokens": 2},
		})
	}
	require.NoError(t, history.Sync(t.Context()))
	require.NoError(t, db.DeleteExpired(t.Context(), now, 400*24*time.Hour))
	return q
}

func TestADateIsADayInTheAccountsZone(t *testing.T) {
	for zone, hoursByRange := range map[string]map[string]float64{
		"Asia/Tokyo":     {"from=2026-11-04&to=2026-11-05": 24, "from=2026-11-01&to=2026-12-01": 720},
		"Asia/Kathmandu": {"from=2026-10-01&to=2026-10-02": 24, "from=2026-12-01&to=2026-12-02": 24, "from=2026-12-19&to=2026-12-20": 24},
		// The clocks go back on 1 November.
		"America/New_York": {"from=2026-11-01&to=2026-11-02": 25, "from=2026-11-01&to=2026-12-01": 721},
		// The clocks skip midnight on 6 September.
		"America/Santiago": {"from=2026-09-05&to=2026-09-06": 24, "from=2026-09-06&to=2026-09-07": 23},
		// The clocks go forward by half an hour on 4 October.
		"Australia/Lord_Howe": {"from=2026-10-04&to=2026-10-05": 23.5},
	} {
		t.Run(zone, func(t *testing.T) {
			t.Parallel()
			q := startWithSteadyUsage(t, zone)
			for dates, hours := range hoursByRange {
				for _, by := range []string{"", "&by=endpoint"} {
					history := usageOf(q, "/accounts/acme/usage?"+dates+by)
					assert.InDelta(t, hours, history.To.Sub(history.From).Hours(), 0, dates+by)
					assert.Equal(t, int64(hours*4), history.Allowed, dates+by)
				}
			}
			testAdjacentRanges(t, q)
		})
	}
}

// testAdjacentRanges cuts random ranges in two, with ends in the minutes, the hours and the days.
func testAdjacentRanges(t *testing.T, q *apptest.Instance) {
	t.Helper()
	random, now := rand.New(rand.NewPCG(1, 2)), q.Clock.Now()
	earlier := func(than time.Time) time.Time {
		longest := []time.Duration{time.Hour, 26 * time.Hour, 36 * 24 * time.Hour}[random.IntN(3)]
		return than.Add(-time.Second - time.Duration(random.Int64N(int64(longest)))).Truncate(time.Second)
	}
	for n := range 12 {
		end := earlier(now.Add(30 * time.Minute))
		middle := earlier(end)
		if n < 2 { // The cut is in the future, but within the running minute or hour.
			middle, end = now.Add(30*time.Second), now.Add(time.Hour)
		}
		start := earlier(middle)
		read := func(from, to time.Time) usage {
			path := fmt.Sprintf("/accounts/acme/usage?by=%s&from=%s&to=%s", []string{"key", "endpoint"}[n%2],
				url.QueryEscape(from.Format(time.RFC3339)), url.QueryEscape(to.Format(time.RFC3339)))
			groupsOf(t, q, path)
			history := usageOf(q, path)
			checksBefore := func(t time.Time) int64 {
				return int64(model.Earlier(t, now).Add(checkInterval-1).Sub(time.Unix(0, 0)) / checkInterval)
			}
			assert.Equal(t, checksBefore(history.To)-checksBefore(history.From), history.Allowed, path)
			assert.Equal(t, 2*history.Allowed, history.Units["tokens"], path)
			return history
		}
		first, second, whole := read(start, middle), read(middle, end), read(start, end)
		assert.Equal(t, whole.Allowed, first.Allowed+second.Allowed, "%v, %v, %v", start, middle, end)
	}
}

func TestDailyPointsStartAtTheAccountsMidnight(t *testing.T) {
	t.Parallel()
	series := usageOf(startWithSteadyUsage(t, "America/New_York"), "/accounts/acme/usage?from=2026-10-31&to=2026-11-03").Series
	var points []string
	for _, point := range series {
		points = append(points, fmt.Sprint(point.Start.Format("Jan 2 15:04"), ": ", point.Allowed))
	}
	assert.Equal(t, []string{"Oct 31 04:00: 96", "Nov 1 04:00: 100", "Nov 2 05:00: 96"}, points)
}
