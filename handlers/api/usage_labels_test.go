package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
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

func startWithLabels(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, groupsConfig)
	const acme = `{"account": "acme", `
	q.Passes(5, acme+`"route": "POST /chat", "units": {"tokens": 10}, "labels": {"Model": "large", "project": "alpha"}}`)
	q.Passes(4, acme+`"route": "POST /embed", "units": {"tokens": 1}, "labels": {"model": "ft:a, b=c", "project": "alpha"}}`)
	q.Passes(3, acme+`"route": "PUT /closed/1", "labels": {"model": "large"}}`)
	q.Passes(2, acme+`"route": "POST /chat", "labels": {"model": "unknown", "project": "Alpha"}}`)
	q.Passes(1, `{"key": "the-secret-of-key-a", "route": "POST /chat", "units": {"tokens": 7}}`)
	q.Passes(1, `{"account": "globex", "cost": 9, "labels": {"model": "large"}}`)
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
		acme + "by=label:model&endpoint=unknown":                     nil,
		acme + "by=label:model&rule=closed":                          {"large {0 3 0} map[]"},
		acme + "by=endpoint&label=model:ft:a,+b=c":                   {"POST /embed {4 0 4} map[tokens:4]"},
		acme + "by=endpoint&label=model:unknown":                     {"POST /chat {3 0 3} map[tokens:7]"},
		acme + "by=rule&label=model:large":                           {"unknown {5 0 5} map[tokens:50]", "Closed {0 3 0} map[]"},
		acme + "by=key&label=model:unknown&label=project:unknown":    {"a {1 0 1} map[tokens:7]"},
		acme + "by=endpoint&label=model:large&label=project:alpha":   {"POST /chat {5 0 5} map[tokens:50]"},
		acme + "by=endpoint&label=model:large&label=project:unknown": {"PUT /closed/{id} {0 3 0} map[]"},
		"/accounts/acme/keys/a/usage?by=label:model":                 {"unknown {1 0 1} map[tokens:7]"},
		"/usage?by=label:project&label=model:large&from=2026-01-01":  {"alpha {5 0 5} map[tokens:50]", "unknown {1 3 9} map[]"},
		"/usage?by=label:model&endpoint=unknown":                     {"large {1 0 9} map[]"},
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

func TestASettlementCorrectsItsLabels(t *testing.T) {
	q := startBilled(t)
	reserved := q.Check(paid + `"cost": 9, "units": {"tokens": 900}, "reserve": true, "labels": {"model": "large"}}`).Answer()
	q.Clock.Advance(time.Second)
	q.Do("POST /check/settle", `{"reservation": "`+reserved.Reservation+`", "cost": 12, "units": {"tokens": 70}}`,
		"Authorization: Bearer "+apptest.Token).Expect(http.StatusOK)
	const path = "/accounts/acme/usage?by=label:model"
	assert.Equal(t, []string{"large {1 0 12} map[tokens:70]"}, groupsOf(t, q, path))
	assert.Equal(t, usageOf(q, path).Groups, billingOf(q, "current&by=label:model")[0].Groups)
}

func TestWhatEachModelCost(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: api, prices: [{when: {model: large}, per_million: {tokens: $3}}, {each: $0.01}]}]
accounts: [{name: acme, plan: api}]`)
	q.Passes(2, `{"account": "acme", "units": {"tokens": 1000}, "labels": {"model": "large"}}`)
	q.Passes(1, `{"account": "acme", "labels": {"model": "small"}}`)
	const path = "/accounts/acme/usage?by=label:model"
	assert.Equal(t, []string{"large {2 0 2} map[spend:6000 tokens:2000]", "small {1 0 1} map[spend:10000]"}, groupsOf(t, q, path))
	assert.Equal(t, usageOf(q, path).Groups, billingOf(q, "current&by=label:model")[0].Groups)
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
	usageOf(q, "/usage")
	q.API("DELETE /accounts/acme", "").Expect(http.StatusNoContent)
	assert.Equal(t, []string{"unknown {12 3 12} map[]", "large {1 0 9} map[]"}, groupsOf(t, q, "/usage?by=label:model"))
	assert.Equal(t, []string{"model:large"}, testenv.Query[string](t, q.Config.DatabaseURL,
		"SELECT name || ':' || value || other_labels FROM usage_labels_with_recent UNION SELECT name || ':' || value FROM billing_labels"))
}
