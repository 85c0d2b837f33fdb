package console_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func summariesFound(q *apptest.Instance, search string) (summaries []string) {
	for _, entry := range apptest.Decode[report.List[model.AuditEntry]](q.API("GET /audit?search="+url.QueryEscape(search), "")).Items {
		summaries = append(summaries, entry.Summary)
	}
	return summaries
}

func TestTheAuditLogNamesWhatWasDoneAndFindsItByThatName(t *testing.T) {
	q := start(t)
	q.Apply(`
plans:
  - {name: basic, rules: [{name: monthly, limit: 9, window: month}]}
  - {name: pro, listed: true, rules: [{name: monthly, limit: 99, window: month}]}`)
	viewer := q.SignIn("viewer")
	for _, step := range []struct{ route, body, summary, search string }{
		{"POST /accounts/acme/overrides", `{"rule": "monthly", "extra": 5, "expires_at": "2026-03-11"}`, "added an override to the account", "override"},
		{"PATCH /accounts/acme", `{"overrides": []}`, "removed an override from the account", "remove override"},
		{"POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 5}`, "added a top-up to the account", "Top-up"},
		{"POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 5}`, "added a top-up to the account", "topped up acme"},
		{"PATCH /accounts/acme", `{"suspended": true}`, "suspended the account", "suspension"},
		{"PATCH /accounts/acme", `{"suspended": false}`, "lifted the suspension of the account", "resume"},
		{"POST /accounts/acme/requests", `{"plan": "pro"}`, "made a request for the account", "request"},
		{"POST /requests/1/decline", "", "declined a request of the account", "declined"},
		{"PATCH /accounts/acme", `{"plan": "pro", "suspended": true}`, "changed the plan of and suspended the account", "change of plan"},
		{"PUT /accounts/acme/counters/monthly", `{"used": 1}`, "set the counter", "counter"},
		{"POST /accounts/acme/keys/main/rotate", "", "rotated the key", "rotation"},
	} {
		assert.Less(t, q.API(step.route, step.body).Status, http.StatusBadRequest, step.route)
		assert.Contains(t, viewer.Get("/console/audit").Text(), step.summary+" acme")
		assert.Contains(t, summariesFound(q, step.search), step.summary)
		assert.Contains(t, summariesFound(q, step.summary), step.summary)
	}
	assert.Len(t, summariesFound(q, "top-up"), 2)
	assert.Len(t, summariesFound(q, "override"), 2)
	assert.Contains(t, q.API("GET /audit?search=top-up", "").Body, `"action":"update","kind":"account"`)

	q.Clock.Advance(31 * 24 * time.Hour) // any save now drops the top-ups, which is not an operator's change
	q.API("PATCH /accounts/acme", `{"display_name": "Later"}`).Expect(http.StatusOK)
	assert.Equal(t, "updated the account", summariesFound(q, "")[0])
}

func TestAuditEntriesOfTheFirstReleaseAreNamedAndFound(t *testing.T) {
	q := start(t)
	testenv.Execute(t, q.Config.DatabaseURL, `
		INSERT INTO audit (at, actor, action, kind, name, fields)
		SELECT '2026-03-01', 'ann', 'update', 'account', 'acme', fields::jsonb FROM unnest(ARRAY[
			'[{"field": "suspended", "to": "yes"}]',
			'[{"field": "overrides", "to": "hour = 1,000"}]',
			'[{"field": "overrides", "from": "hour = 1,000", "to": "hour = 1,000; monthly + 500 until 2026-04-01T00:00:00Z"}]']) fields`)
	assert.Equal(t, []string{"added a top-up or override to the account", "added an override to the account", "suspended the account"},
		summariesFound(q, "ann"))
	apptest.Eventually(t, "they are found", func() bool { return len(summariesFound(q, "suspension")) == 1 })
	assert.Len(t, summariesFound(q, "top-up"), 1)
}
