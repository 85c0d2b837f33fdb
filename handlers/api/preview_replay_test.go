package api_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	recorder "github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/preview"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// generatedRequest is one request of generated traffic.
type generatedRequest struct {
	at       time.Time
	account  *model.Account
	calendar limiter.Calendar
	key      int64
	cost     int64
}

// trafficProfiles says, for each account, how many requests a key sends in a minute on average.
var trafficProfiles = map[string]func(at time.Time) int{
	"office": func(at time.Time) int { return 4 * oneIfBetween(at.Hour(), 9, 11) },
	"batch":  func(at time.Time) int { return 30 * oneIfBetween(at.Hour(), 2, 2) * oneIfBetween(at.Minute(), 10, 19) },
	"pair":   func(at time.Time) int { return 3 * oneIfBetween(at.Hour(), 22, 23) },
	"quiet":  func(at time.Time) int { return oneIfBetween(at.Minute(), 0, 0) },
}

// oneIfBetween returns 1 if n is from first to last, and 0 otherwise.
func oneIfBetween(n, first, last int) int {
	if n < first || n > last {
		return 0
	}
	return 1
}

// generateTraffic returns twelve days of traffic, sorted by time. The first five lie before the preview.
func generateTraffic(t *testing.T, db *postgres.DB, url string, now time.Time) (traffic []generatedRequest) {
	t.Helper()
	accounts, err := db.AllAccounts(t.Context())
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for _, account := range accounts {
		calendar := account.Calendar()
		for _, id := range testenv.Query[int64](t, url, fmt.Sprint("SELECT id FROM keys WHERE account_id = ", account.ID, " ORDER BY id")) {
			for minute := now.AddDate(0, 0, -12); minute.Before(now); minute = minute.Add(time.Minute) {
				mean := trafficProfiles[account.Name](minute)
				for range random.IntN(mean+1) + random.IntN(mean+1) {
					at := minute.Add(time.Duration(random.IntN(60_000)) * time.Millisecond)
					traffic = append(traffic, generatedRequest{at: at, account: &account, calendar: calendar, key: id, cost: 1 + 4*int64(random.IntN(4)/3)})
				}
			}
		}
	}
	slices.SortStableFunc(traffic, func(a, b generatedRequest) int { return a.at.Compare(b.at) })
	return traffic
}

// replay sends the traffic through a real limiter. It calls onDecision with each request and the rule that refused it, if any.
func replay(t *testing.T, planJSON string, traffic []generatedRequest, onDecision func(request *generatedRequest, refusedBy string)) {
	t.Helper()
	plan := model.Plan{Name: "basic"}
	require.NoError(t, json.Unmarshal([]byte(planJSON), &plan))
	compiled, err := plan.Compile(nil, nil)
	require.NoError(t, err)
	var (
		now      time.Time
		decision limiter.Decision
	)
	limits := limiter.New(memstore.New(), limiter.WithClock(func() time.Time { return now }))
	for i := range traffic {
		s := &traffic[i]
		now = s.at
		request := limiter.Request{Plan: compiled, Calendar: s.calendar, Cost: &s.cost}
		request.Account, request.Key = s.account.Name, strconv.FormatInt(s.key, 10)
		require.NoError(t, limits.CheckInto(t.Context(), &request, &decision))
		if decision.Allowed {
			onDecision(s, "")
		} else {
			onDecision(s, decision.Binding().Rule.Name)
		}
	}
}

// The estimate names every account that is refused, and the true count lies within 5% of its range.
func TestPreviewAgreesWithAReplayOfTheSameTraffic(t *testing.T) {
	const costs = `"costs": [{"route": "/expensive", "cost": 5}]`
	const today = `{` + costs + `, "rules": [{"name": "minute", "limit": 35, "window": "1m", "algorithm": "fixed_window", "counts": "requests"},
		{"name": "monthly", "limit": 11000, "window": "month"}]}`
	q := apptest.Start(t, `
plans: [{name: basic}]
accounts:
  - {name: office, plan: basic, keys: [{name: a}]}
  - {name: batch, plan: basic, billing_anchor: "2026-02-06T02:15:00Z", keys: [{name: a}]}
  - {name: pair, plan: basic, time_zone: Asia/Kolkata, billing_anchor: 2026-02-27, keys: [{name: a}, {name: b}]}
  - {name: quiet, plan: basic, keys: [{name: a}]}`)
	q.API("PUT /plans/basic", today).Expect(http.StatusOK)
	db, err := postgres.Open(t.Context(), q.Config.DatabaseURL)
	require.NoError(t, err)
	defer db.Close()

	traffic := generateTraffic(t, db, q.Config.DatabaseURL, q.Clock.Now())
	version, err := db.Plan(t.Context(), "basic")
	require.NoError(t, err)
	history := recorder.NewRecorder(db, q.Clock.Now, slog.Default())
	replay(t, today, traffic, func(s *generatedRequest, refusedBy string) {
		history.Record(&recorder.Decision{
			Scope: model.Scope{AccountID: s.account.ID, KeyID: s.key}, At: s.at, Periods: s.account.PeriodsAt(s.calendar, s.at),
			Requests: 1, Cost: s.cost, RefusedBy: refusedBy, Version: &version,
		})
	})
	require.NoError(t, history.Sync(t.Context()))
	require.NoError(t, db.DeleteExpired(t.Context(), q.Clock.Now(), 400*24*time.Hour))

	refusals := func(plan string) map[string]int64 {
		refused := map[string]int64{}
		from := q.Clock.Now().AddDate(0, 0, -7)
		replay(t, plan, traffic, func(s *generatedRequest, refusedBy string) {
			if refusedBy != "" && !s.at.Before(from) {
				refused[s.account.Name]++
			}
		})
		require.NotEmpty(t, refused, plan)
		return refused
	}
	refusedToday := refusals(today)

	const slidingMinute = `{"name": "r", "limit": 20, "window": "1m", "counts": "requests"}`
	for _, rules := range []string{
		`{"name": "r", "limit": 6000, "window": "month"}`,
		`{"name": "r", "limit": 900, "window": "day"}`,
		`{"name": "r", "limit": 250, "window": "day", "per": "key", "counts": "requests"}`,
		`{"name": "r", "limit": 3000, "window": "3d"}`,
		`{"name": "r", "limit": 200, "window": "1h", "algorithm": "fixed_window", "counts": "requests"}`,
		`{"name": "r", "limit": 300, "window": "1h", "per": "account"}`,
		`{"name": "r", "limit": 150, "window": "1h", "algorithm": "sliding_log", "counts": "requests"}`,
		`{"name": "r", "limit": 120, "window": "1h", "algorithm": "token_bucket", "burst": 50, "counts": "requests"}`,
		`{"name": "r", "limit": 5, "window": "1m", "algorithm": "fixed_window", "counts": "requests"}`,
		slidingMinute,
		slidingMinute + `, {"name": "daily", "limit": 1000, "window": "day"}`,
	} {
		proposed := `{` + costs + `, "rules": [` + rules + `]}`
		refused := refusals(proposed)
		estimates := map[string]preview.AccountPreview{}
		for _, account := range previewOf(q, proposed).Accounts {
			estimates[account.Account] = account
		}
		for name := range trafficProfiles {
			assertAgrees := func(truth int64, estimate preview.Range, plan string) {
				if !strings.Contains(plan, slidingMinute) { // Bursts would exceed that rule, and history cannot rule them out.
					assert.Equal(t, truth > 0, estimate.High > 0, "%s under %s", name, plan)
				}
				nearest := min(max(truth, estimate.Low), estimate.High)
				assert.InDelta(t, truth, nearest, 0.05*float64(truth), "%s under %s", name, plan)
			}
			assertAgrees(refusedToday[name], estimates[name].Current, "today's")
			assertAgrees(refused[name], estimates[name].Proposed, rules)
		}
	}
}
