package usage

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

// labelled returns a check with the given names and values, in pairs.
func labelled(pairs ...string) *Decision {
	d := check(acmeKey, noon)
	d.Labels = map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		d.Labels[pairs[i]] = pairs[i+1]
	}
	return d
}

// allowedBy returns the allowed checks of each value of a label, on the day of noon.
func (f *fixture) allowedBy(label string, filters ...model.Label) map[string]int64 {
	f.t.Helper()
	groups, err := f.db.Groups(f.t.Context(), &postgres.UsageQuery{
		Scope: acmeKey, UsageFilter: model.UsageFilter{Labels: filters},
		Spans: []postgres.Span{{Grain: postgres.Days, Period: model.DayAt(limiter.Calendar{}, noon)}},
	}, model.ByLabel(label), 1000)
	require.NoError(f.t, err)
	allowed := map[string]int64{}
	for _, group := range groups {
		allowed[group.Name] = group.Allowed
	}
	return allowed
}

// assertChecksInDetails fails unless acme's checks count once in the breakdown by endpoint, whatever became of their labels.
func (f *fixture) assertChecksInDetails(count int) {
	f.t.Helper()
	assert.Equal(f.t, []string{fmt.Sprint(count)},
		f.query("SELECT sum(requests)::text FROM usage_details_with_recent WHERE account_id = 1 AND grain = 86400"))
}

func TestTheFleetKeepsABoundedNumberOfLabelsEachDay(t *testing.T) {
	f := newFixture(t)
	for instance := range 3 {
		recorder := f.newRecorder()
		for n := range 500 {
			recorder.Record(labelled("project", fmt.Sprint(instance*500+n)))
			recorder.Record(labelled(fmt.Sprint("name", instance*500+n), "a"))
		}
		assert.Len(t, recorder.currentBuffer().labels.rows, model.MaxLabelValuesPerDay+1+model.MaxLabelNamesPerDay-1)
		f.sync(recorder)
	}
	f.assertChecksInDetails(3000)
	projects := f.allowedBy("project")
	assert.Len(t, projects, model.MaxLabelValuesPerDay+1)
	assert.EqualValues(t, 1400, projects[model.Other])
	for _, table := range []string{"usage_labels_with_recent", "billing_labels"} {
		assert.Equal(t, []string{"(16,116)"}, f.query("SELECT (count(DISTINCT name), count(DISTINCT (name, value)))::text FROM "+table))
	}

	recorder, tomorrow := f.newRecorder(), check(acmeKey, noon.Add(24*time.Hour))
	tomorrow.Labels = map[string]string{"project": "new"}
	recorder.Record(tomorrow)
	f.sync(recorder)
	assert.Equal(t, []string{"1"}, f.query("SELECT allowed::text FROM billing_labels WHERE value = 'new'"))
}

func TestEachLabelStaysTrueWhenCombinationsOverflow(t *testing.T) {
	f := newFixture(t)
	// The first instance exceeds the bound itself, and the second only together with the first.
	const projects, models = 60, 50
	for _, part := range [][2]int{{0, 45}, {45, projects}} {
		recorder := f.newRecorder()
		for n := part[0] * models; n < part[1]*models; n++ {
			recorder.Record(labelled("project", fmt.Sprint(n/models), "model", fmt.Sprint(n%models)))
		}
		assert.LessOrEqual(t, len(recorder.currentBuffer().labels.rows), model.MaxLabelCombinationsPerDay+projects+models)
		f.sync(recorder)
	}

	f.assertChecksInDetails(projects * models)
	byProject, byModel := f.allowedBy("project"), f.allowedBy("model")
	for n := range projects {
		assert.EqualValues(t, models, byProject[fmt.Sprint(n)])
	}
	for n := range models {
		assert.EqualValues(t, projects, byModel[fmt.Sprint(n)])
	}
	assert.Len(t, f.allowedBy("model", model.Label{Name: "project", Value: "0"}), models)
	assert.Equal(t, map[string]int64{model.Other: models}, f.allowedBy("model", model.Label{Name: "project", Value: "59"}))
	assert.Equal(t, []string{fmt.Sprint(2*model.MaxLabelCombinationsPerDay + 20 + models)},
		f.query("SELECT count(*)::text FROM usage_labels_with_recent WHERE account_id = 1 AND grain = 86400"))
}

func TestTheLongestLabelsAreStored(t *testing.T) {
	f := newFixture(t)
	// Random text cannot be compressed to fit into an index.
	random := func(length int) string {
		var text strings.Builder
		for text.Len() < length {
			text.WriteString(strings.ToLower(rand.Text()))
		}
		return text.String()[:length]
	}
	recorder, d := f.newRecorder(), labelled()
	for range 8 {
		d.Labels[random(64)] = random(128)
	}
	d.Scope, d.Plan, d.Endpoint, d.Units = model.Scope{Plan: random(64)}, random(64), random(200), map[string]int64{}
	for range model.MaxUnitsPerDay {
		d.Units[random(64)] = 1
	}
	recorder.Record(d)
	f.sync(recorder)
	require.NoError(t, f.db.DeleteExpired(t.Context(), noon.Add(2*time.Hour), 24*time.Hour)) // This rolls them up.
	assert.Equal(t, []string{"8"}, f.query("SELECT count(DISTINCT name)::text FROM usage_labels"))
}

func TestRecordingKnownLabelsDoesNotAllocate(t *testing.T) {
	recorder, d := NewRecorder(nil, nil, nil), labelled("model", "large", "project", "alpha")
	d.Endpoint, d.Units = "POST /chat", map[string]int64{"tokens": 7}
	assert.Zero(t, testing.AllocsPerRun(100, func() { recorder.Record(d) }))
}

func TestSpendAndMeteredUnitsAreKeptPastTheBound(t *testing.T) {
	f := newFixture(t)
	recorder := f.newRecorder()
	for n := range 2 * model.MaxUnitsPerDay {
		recorder.Record(distinct(n, noon))
	}
	f.sync(recorder)
	d := labelled("model", "large")
	d.Units, d.Metered = map[string]int64{"spend": 5, "tokens": 7, "late": 1}, []limiter.MeterAmount{{Counts: "tokens"}}
	recorder.Record(d)
	f.sync(recorder)

	for _, table := range []string{"usage_details_with_recent", "usage_labels_with_recent", "billing_labels"} {
		assert.Equal(t, []string{"other", "spend", "tokens"}, f.query("SELECT DISTINCT unit FROM "+table+" WHERE unit !~ '^(unit|$)' ORDER BY 1"), table)
	}
	assert.Equal(t, []string{"(5,7)"}, f.query("SELECT (units -> 'spend', units -> 'tokens')::text FROM billing_totals"))
}

func TestLabelsExpireWithTheirGrainButNotFromTheBill(t *testing.T) {
	const day = 24 * time.Hour
	f := newFixture(t)
	recorder := f.newRecorder()
	recorder.Record(labelled("model", "large"))
	f.sync(recorder)
	for _, c := range []struct {
		age  time.Duration
		kept string
	}{{35 * day, "(4,1)"}, {36 * day, "(2,1)"}, {101 * day, "(0,1)"}} {
		require.NoError(t, f.db.DeleteExpired(t.Context(), noon.Add(c.age), 100*day))
		assert.Equal(t, []string{c.kept}, f.query("SELECT ((SELECT count(*) FROM usage_labels_with_recent), (SELECT count(*) FROM billing_labels))::text"), c.age)
	}
}

func TestLateLabelsGoToTheRunningPeriod(t *testing.T) {
	f := newFixture(t)
	testenv.Execute(t, f.url, "INSERT INTO billing_totals (account_id, starts_at, ends_at, allowed, refused, cost, final_line) VALUES (1, '2026-02-01Z', '2026-03-01Z', 0, 0, 0, '{}')")
	recorder, d := f.newRecorder(), check(acmeKey, noon.AddDate(0, -1, 0))
	d.Labels = map[string]string{"model": "large"}
	recorder.Record(d)
	f.sync(recorder)
	assert.Equal(t, []string{"1"}, f.query("SELECT sum(allowed)::text FROM billing_labels WHERE starts_at = '2026-03-01Z'"))
}
