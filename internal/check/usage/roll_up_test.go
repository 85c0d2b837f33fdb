package usage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

// randomCheck returns a check with any subset of three units and of two labels.
func randomCheck(random *rand.Rand, scope model.Scope, at time.Time) *Decision {
	d := check(scope, at)
	d.Endpoint, d.Cost = fmt.Sprint("GET /", random.IntN(2)), random.Int64N(5)
	d.Units, d.Labels = map[string]int64{}, map[string]string{}
	for _, unit := range []string{"input", "output", "images"} {
		if random.IntN(2) == 0 {
			d.Units[unit] = 1 + random.Int64N(100)
		}
	}
	for _, label := range []string{"model", "project"} {
		if random.IntN(2) == 0 {
			d.Labels[label] = fmt.Sprint(random.IntN(2))
		}
	}
	return d
}

// groupsOf sums the checks of a scope by their names, and leaves out those without one.
func groupsOf(checks []*Decision, scope model.Scope, nameOf func(*Decision) string) (groups []model.Group) {
	named := map[string]*model.Group{}
	for _, d := range checks {
		name := nameOf(d)
		if name == "" || (scope != model.Scope{} && scope != d.Scope) {
			continue
		}
		if named[name] == nil {
			named[name] = &model.Group{Name: name, Units: model.Units{}}
		}
		named[name].Add(model.Tally{Allowed: 1, Cost: d.Cost})
		for unit, amount := range d.Units {
			named[name].Units[unit] += amount
		}
	}
	for _, group := range named {
		groups = append(groups, *group)
	}
	return groups
}

// assertHistoryIs compares each grain of acme's key's breakdowns, and of everyone's, with the checks.
func (f *fixture) assertHistoryIs(checks []*Decision) {
	f.t.Helper()
	day := model.DayAt(limiter.Calendar{}, noon)
	for _, scope := range []model.Scope{acmeKey, {}} {
		over := func(grain postgres.Grain) *postgres.UsageQuery {
			return &postgres.UsageQuery{Scope: scope, Spans: []postgres.Span{{Grain: grain, Period: day}}}
		}
		total, err := f.db.Total(f.t.Context(), over(postgres.Minutes))
		require.NoError(f.t, err)
		assert.Equal(f.t, groupsOf(checks, scope, func(*Decision) string { return "all" })[0].Units, total.Units)

		for by, nameOf := range map[model.Dimension]func(*Decision) string{
			model.ByEndpoint:       func(d *Decision) string { return d.Endpoint },
			model.ByLabel("model"): func(d *Decision) string { return d.Labels["model"] },
		} {
			for _, grain := range []postgres.Grain{postgres.Hours, postgres.Days} {
				groups, err := f.db.Groups(f.t.Context(), over(grain), by, 10)
				require.NoError(f.t, err)
				assert.ElementsMatch(f.t, groupsOf(checks, scope, nameOf), groups, "by %s for %v", by, scope)
			}
		}
	}
}

func TestHistoryIsTheSameHoweverMuchIsRolledUp(t *testing.T) {
	f := newFixture(t)
	leaver := f.addAccount(5, "leaver")
	random, now := rand.New(rand.NewPCG(1, 2)), noon
	recorder := f.newRecorder()
	recorder.folder.now = func() time.Time { return now }
	var all, acmes []*Decision
	for _, pause := range []time.Duration{0, 0, time.Second, 2 * time.Minute, 0, 70 * time.Minute, time.Second} {
		now = now.Add(pause)
		for range 6 {
			late := now.Add(-time.Duration(random.IntN(2)) * time.Hour)
			acmes = append(acmes, randomCheck(random, acmeKey, now), randomCheck(random, acmeKey, late))
			recorded := append([]*Decision{randomCheck(random, leaver, now)}, acmes[len(acmes)-2:]...)
			for _, d := range recorded {
				recorder.Record(d)
			}
			all = append(all, recorded...)
		}
		f.sync(recorder)
		f.assertHistoryIs(all)
	}
	assert.Equal(t, []string{"60 13:12", "3600 13:00"},
		f.query("SELECT grain || to_char(start AT TIME ZONE 'UTC', ' HH24:MI') FROM usage_recent GROUP BY grain, start ORDER BY grain"),
		"folds leave only the running minute and hour")

	testenv.Execute(t, f.url, "DELETE FROM accounts WHERE id = 5")
	f.assertHistoryIs(acmes)
	assert.Empty(t, f.query("SELECT unit FROM usage_details_with_recent WHERE account_id = 5"))

	require.NoError(t, f.db.DeleteExpired(t.Context(), now.Add(time.Hour), 24*time.Hour))
	assert.Empty(t, f.query("SELECT units FROM usage_recent"))
	f.assertHistoryIs(acmes)
}

func TestAnAccountIsErasedInTheMiddleOfARollUp(t *testing.T) {
	f := newFixture(t)
	random, recorder := rand.New(rand.NewPCG(3, 4)), f.newRecorder()
	recorder.folder.now = func() time.Time { return noon }
	scopes := []model.Scope{f.addAccount(5, "a"), f.addAccount(6, "b"), f.addAccount(7, "c"), f.addAccount(8, "d"), acmeKey}
	var checks []*Decision
	for i := range 50 {
		checks = append(checks, randomCheck(random, scopes[i%len(scopes)], noon))
		recorder.Record(checks[i])
	}
	f.sync(recorder)

	const countRecent = "SELECT count(*)::text FROM usage_recent"
	before := f.query(countRecent)
	testenv.Execute(t, f.url, fmt.Sprint("DELETE FROM accounts WHERE id = ", f.addAccount(9, "idle").AccountID))
	assert.Equal(t, before, f.query(countRecent), "deleting an account without usage rolls up nothing")

	for _, leaver := range scopes[:4] {
		require.NoError(t, f.db.WithUsageLock(t.Context(), true, func(tx postgres.UsageTx) error {
			return tx.RollUpDetails(t.Context(), noon.Add(2*time.Hour), 9)
		}))
		testenv.Execute(t, f.url, fmt.Sprint("DELETE FROM accounts WHERE id = ", leaver.AccountID))
		checks = slices.DeleteFunc(checks, func(d *Decision) bool { return d.Scope == leaver })
		f.assertHistoryIs(checks)
	}
}

func TestAnHourCountsForTheDayOfItsAccount(t *testing.T) {
	f := newFixture(t)
	zone, err := time.LoadLocation("Asia/Kolkata")
	require.NoError(t, err)
	recorder, midnight := f.newRecorder(), testenv.Time("2026-03-10T18:30:00Z")
	for _, at := range []time.Time{midnight.Add(-time.Second), midnight, midnight.Add(time.Hour)} {
		d := check(acmeKey, at)
		d.Periods = new(model.Account).PeriodsAt(limiter.Calendar{Location: zone}, at)
		recorder.Record(d)
	}
	f.sync(recorder)
	const selectDays = `SELECT concat_ws(' ', account_id, to_char(start AT TIME ZONE 'UTC', 'HH24:MI'), sum(requests))
		FROM %s WHERE grain = 86400 GROUP BY account_id, start ORDER BY 1`
	want := []string{"0 00:00 3", "1 00:00 1", "1 18:30 2"}
	assert.Equal(t, want, f.query(fmt.Sprintf(selectDays, "usage_details_with_recent")))
	require.NoError(t, f.db.DeleteExpired(t.Context(), midnight.Add(3*time.Hour), 24*time.Hour))
	assert.Equal(t, want, f.query(fmt.Sprintf(selectDays, "usage_details")))
}
