package check_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

const labelledConfig = `
plans:
  - name: api
    rules:
      - {name: models, limit: 3, window: month, by: Model, limits: {large: 1, Small 4.1: 5}}
      - {name: projects, limit: 100, window: month, by: project}
      - {name: eu, limit: 2, window: 1h, per: account, when: {region: [eu, uk]}}
accounts:
  - name: acme
    plan: api
    keys:
      - {name: plain, secret: the-plain-key-of-acme}
      - {name: search, secret: the-search-key-of-acme, labels: {project: search}}
`

func forModel(model string) string {
	return fmt.Sprintf(`{"account": "acme", "labels": {"model": %q}}`, model)
}

// usedByLabel returns what the account has used of a rule, for each value that its usage lists.
func usedByLabel(q *apptest.Instance, rule string) map[string]int64 {
	used := map[string]int64{}
	for _, standing := range apptest.Decode[struct{ Rules []wire.Standing }](q.API("GET /accounts/acme/usage", "")).Rules {
		if standing.Name == rule {
			used[standing.Label] = standing.Used
		}
	}
	return used
}

func TestLabelsSelectRulesAndSplitCounters(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, labelledConfig)
	for model, want := range map[string]int{"large": 1, "Small 4.1": 5, "small 4.1": 3, "unlisted": 3, "": 3} {
		assert.Equal(t, want, q.Passes(6, forModel(model)), model)
	}
	refused := q.Check(`{"account": "acme", "labels": {"MODEL": "large"}}`).Expect(http.StatusTooManyRequests).Answer()
	assert.Equal(t, "large", refused.Label)
	assert.Equal(t, "large", refused.Rules[0].Label)
	assert.Contains(t, refused.Detail, "the rule 'models' for the model 'large' has 0 of 1 left")

	assert.Equal(t, 1, q.Passes(1, `{"account": "acme", "labels": {"model": "a", "region": "eu"}}`))
	assert.Equal(t, 1, q.Passes(3, `{"account": "acme", "labels": {"model": "b", "region": "uk"}}`))
	assert.Equal(t, map[string]int64{"": 3, "large": 1, "Small 4.1": 5}, usedByLabel(q, "models"))
}

func TestAKeysLabelsWin(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, labelledConfig)
	q.Check(`{"key": "the-search-key-of-acme", "labels": {"project": "other", "model": "large"}}`).Expect(http.StatusOK)
	q.Do("GET /check", "", "X-API-Key: the-search-key-of-acme").Expect(http.StatusOK)
	q.Check(`{"key": "the-plain-key-of-acme", "labels": {"project": "search"}, "cost": 2, "peek": true}`).Expect(http.StatusOK)
	assert.Equal(t, map[string]int64{"": 0, "search": 2}, usedByLabel(q, "projects"))
	assert.Equal(t, map[string]int64{"": 1, "large": 1, "Small 4.1": 0}, usedByLabel(q, "models"), "a check leaves nothing on its key")
}

func TestOverridesAndCountersOfOneValue(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, labelledConfig)
	q.API("POST /accounts/acme/overrides", `{"rule": "models", "label": "huge", "limit": 7}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/overrides", `{"rule": "models", "label": "banned", "limit": 0}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/overrides", `{"rule": "models", "limit": 4}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/top-ups", `{"rule": "models", "label": "tiny", "amount": 10}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/top-ups", `{"rule": "models", "amount": 1}`).Expect(http.StatusOK)
	q.API("PUT /accounts/acme/counters/models", `{"label": "Small 4.1", "used": 4}`).Expect(http.StatusOK)
	for model, want := range map[string]int{"large": 2, "Small 4.1": 2, "huge": 8, "tiny": 15, "unlisted": 5, "banned": 0} {
		assert.Equal(t, want, q.Passes(16, forModel(model)), model)
	}
	refused := q.API("POST /accounts/acme/overrides", `{"rule": "eu", "label": "x", "limit": 1}`).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refused.Detail(), `label: needs a rule with "by"`)
}

func TestNamedValuesSurviveTheLossOfRedis(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, labelledConfig)
	q.API("POST /accounts/acme/overrides", `{"rule": "models", "label": "a=b c", "limit": 7}`).Expect(http.StatusOK)
	for _, model := range []string{"large", "a=b c", "unlisted"} {
		q.Check(fmt.Sprintf(`{"key": "the-search-key-of-acme", "labels": {"model": %q}}`, model)).Expect(http.StatusOK)
	}
	q.Stop()
	q.Redis.Client.FlushAll(t.Context())

	q = q.Peer()
	assert.Equal(t, map[string]int64{"": 0, "large": 1, "a=b c": 1, "Small 4.1": 0}, usedByLabel(q, "models"))
	assert.Equal(t, map[string]int64{"": 0, "search": 3}, usedByLabel(q, "projects"))
	assert.Equal(t, 3, q.Passes(4, forModel("unlisted")), "a value that nothing names has no checkpoint")
}

func TestBadLabelsChargeNothing(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, labelledConfig)
	for labels, want := range map[string]string{
		`{"a":"1","b":"1","c":"1","d":"1","e":"1","f":"1","g":"1","h":"1","i":"1"}`: "labels: at most 8 labels are allowed, not 9",
		`{"model": "` + strings.Repeat("é", 65) + `"}`:                              "labels.model: a label's value must be at most 128 bytes",
		`{"model": "a\u0000"}`:         "labels.model: a label's value must be UTF-8 text without control characters",
		`{"my model": "a"}`:            `labels: the name "my model" must be 1 to 64 letters`,
		`{"model": "a", "Model": "b"}`: "appears twice",
		`{"model": 4}`:                 "must be a string",
	} {
		assert.Contains(t, q.Check(`{"account": "acme", "labels": `+labels+`}`).Expect(http.StatusBadRequest).Detail(), want)
	}
	assert.Zero(t, usedByLabel(q, "projects")[""])
}
