package api_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	recorder "github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func databaseOf(t *testing.T, q *apptest.Instance) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(t.Context(), q.Config.DatabaseURL)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

// recordElsewhere stores an account's decisions as another instance would, at the present time.
func recordElsewhere(t *testing.T, q *apptest.Instance, name string, decisions ...recorder.Decision) {
	t.Helper()
	db := databaseOf(t, q)
	account, err := db.Account(t.Context(), name)
	require.NoError(t, err)
	plan, err := db.Plan(t.Context(), account.Plan)
	require.NoError(t, err)
	history := recorder.NewRecorder(db, q.Clock.Now, slog.Default())
	for _, d := range decisions {
		d.AccountID, d.At, d.Plan, d.Version = account.ID, q.Clock.Now(), account.Plan, &plan
		d.Periods = account.PeriodsAt(account.Calendar(), d.At)
		history.Record(&d)
	}
	require.NoError(t, history.Sync(t.Context()))
}

type labels = map[string]string

func startWithLabels(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, groupsConfig)
	recordElsewhere(t, q, "acme",
		recorder.Decision{Requests: 5, Cost: 5, Endpoint: "POST /chat", Units: model.Units{"tokens": 50}, Labels: labels{"model": "large", "project": "alpha"}},
		recorder.Decision{Requests: 4, Cost: 4, Endpoint: "POST /embed", Units: model.Units{"tokens": 4}, Labels: labels{"model": "ft:a, b=c", "project": "alpha"}},
		recorder.Decision{Requests: 3, RefusedBy: "Closed", Labels: labels{"model": "large"}},
		recorder.Decision{Requests: 2, Cost: 2, Endpoint: "POST /chat", Labels: labels{"project": "Alpha", "model": "unknown"}},
	)
	q.Passes(1, `{"key": "the-secret-of-key-a", "route": "POST /chat", "units": {"tokens": 7}}`)
	recordElsewhere(t, q, "globex", recorder.Decision{Requests: 1, Cost: 9, Endpoint: "POST /chat", Labels: labels{"model": "large"}})
	return q
}

func TestUsageByLabel(t *testing.T) {
	q := startWithLabels(t)
	const acme = "/accounts/acme/usage?"
	for path, want := range map[string][]string{
		acme + "by=label:model":                                      {"large {5 3 5} map[tokens:50]", "ft:a, b=c {4 0 4} map[tokens:4]", "unknown {3 0 3} map[tokens:7]"},
		acme + "by=Label:+PROJECT&label=":                            {"alpha {9 0 9} map[tokens:54]", "unknown {1 3 1} map[tokens:7]", "Alpha {2 0 2} map[]"},
		acme + "by=label:colour":                                     {"unknown {12 3 12} map[tokens:61]"},
		acme + "by=label:model&label=Project:alpha":                  {"large {5 0 5} map[tokens:50]", "ft:a, b=c {4 0 4} map[tokens:4]"},
		acme + "by=label:model&label=project:Alpha":                  {"unknown {2 0 2} map[]"},
		acme + "by=label:model&label=project:unknown":                {"large {0 3 0} map[]", "unknown {1 0 1} map[tokens:7]"},
		acme + "by=label:model&label=model:large":                    {"large {5 3 5} map[tokens:50]"},
		acme + "by=label:model&label=model:unknown":                  {"unknown {3 0 3} map[tokens:7]"},
		acme + "by=label:model&label=model:other":                    nil,
		acme + "by=label:model&endpoint=POST+/chat":                  {"large {5 0 5} map[tokens:50]", "unknown {3 0 3} map[tokens:7]"},
		acme + "by=label:model&endpoint=unknown":                     {"large {0 3 0} map[]"},
		acme + "by=label:model&rule=closed":                          {"large {0 3 0} map[]"},
		acme + "by=endpoint&label=model:ft:a,+b=c":                   {"POST /embed {4 0 4} map[tokens:4]"},
		acme + "by=endpoint&label=model:unknown":                     {"POST /chat {3 0 3} map[tokens:7]"},
		acme + "by=rule&label=model:large":                           {"unknown {5 0 5} map[tokens:50]", "Closed {0 3 0} map[]"},
		acme + "by=key&label=model:unknown&label=project:unknown":    {"a {1 0 1} map[tokens:7]"},
		acme + "by=endpoint&label=model:large&label=project:alpha":   {"POST /chat {5 0 5} map[tokens:50]"},
		acme + "by=endpoint&label=model:large&label=project:unknown": {"unknown {0 3 0} map[]"},
		"/accounts/acme/keys/a/usage?by=label:model":                 {"unknown {1 0 1} map[tokens:7]"},
		"/usage?by=label:project&label=model:large&from=2026-01-01":  {"alpha {5 0 5} map[tokens:50]", "unknown {1 3 9} map[]"},
		"/usage?by=account&label=model:large":                        {"acme {5 3 5} map[tokens:50]", "globex {1 0 9} map[]"},
		"/usage?by=plan&label=project:unknown":                       {"Pro {1 3 1} map[tokens:7]", "free {1 0 9} map[]"},
	} {
		assert.Equal(t, want, groupsOf(t, q, path), path)
	}

	filtered := usageOf(q, acme+"label=model:large")
	assert.Equal(t, model.Tally{Allowed: 5, Refused: 3, Cost: 5}, filtered.Series[len(filtered.Series)-1].Tally)
	assert.Equal(t, []model.RuleRefusals{{Rule: "Closed", Refused: 3}}, filtered.ByRule)
	assert.Empty(t, usageOf(q, acme+"label=model:unknown").ByRule)
}

func TestABadLabelQueryIsRefusedByName(t *testing.T) {
	q := startWithLabels(t)
	for path, detail := range map[string]string{
		"/usage?by=label":                    "as in label:model",
		"/usage?by=label:a'b":                "as in label:model",
		"/usage?label=model":                 "label: must be a label's name, a colon and a value",
		"/usage?label=model=large":           "as in model:large",
		"/usage?label=model:a&label=Model:b": "label: names model twice",
		"/usage?label=model:a&by=user":       "by: cannot be user together with endpoint, rule or label",
		"/usage?label=a:1&label=b:1&label=c:1&label=d:1&label=e:1&label=f:1&label=g:1&label=h:1&label=i:1": "label: can be given at most 8 times",
		"/billing?by=endpoint": "by: must be label: and a label's name",
	} {
		assert.Contains(t, q.API("GET "+path, "").Expect(http.StatusUnprocessableEntity).Detail(), detail)
	}
	assert.Zero(t, usageOf(q, "/usage?label=model:%00%ff'").Tally)
	assert.Zero(t, usageOf(q, "/usage?label=model:large%0Aproject:alpha").Tally)
}

func TestADeletedAccountsLabelsAreErased(t *testing.T) {
	q := startWithLabels(t)
	q.API("DELETE /accounts/acme", "").Expect(http.StatusNoContent)
	assert.Equal(t, []string{"unknown {12 3 12} map[]", "large {1 0 9} map[]"}, groupsOf(t, q, "/usage?by=label:model"))
	assert.Equal(t, []string{"model:large"}, testenv.Query[string](t, q.Config.DatabaseURL,
		"SELECT name || ':' || value || other_labels FROM usage_labels UNION SELECT name || ':' || value FROM billing_labels"))
}

func TestThePagesGetEveryLabelAsTheAPIGivesIt(t *testing.T) {
	q := startWithLabels(t)
	var flood []recorder.Decision
	for n := range 120 {
		flood = append(flood, recorder.Decision{Requests: 1, Labels: labels{"job": strings.Repeat("x", n+1)}})
	}
	recordElsewhere(t, q, "globex", flood...)
	r := &report.Report{DB: databaseOf(t, q), Now: q.Clock.Now, Retention: model.HourRetention}
	everyone, err := r.Everyone(model.Actor{Role: model.RoleViewer})
	require.NoError(t, err)
	total := usageOf(q, "/usage").Tally

	usage, err := r.LabelUsage(t.Context(), everyone, r.PeriodOfLast(24*time.Hour))
	require.NoError(t, err)
	assert.Equal(t, total, usage.Total.Tally)
	var want []report.LabelGroups
	for _, name := range []string{"job", "model", "project"} {
		want = append(want, report.LabelGroups{Name: name, Groups: usageOf(q, "/usage?by=label:"+name).Groups})
	}
	assert.Equal(t, want, usage.Labels)

	q.Clock.Advance(3 * time.Hour)
	usage, err = r.LabelUsage(t.Context(), everyone, r.PeriodOfLast(time.Hour))
	require.NoError(t, err)
	assert.Zero(t, usage)
}
