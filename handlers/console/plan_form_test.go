package console

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

func TestPlanFormRoundTrip(t *testing.T) {
	file, err := configfile.Parse([]byte(`
plans:
  - name: all
    description: Every field
    listed: true
    anonymous: true
    max_keys: 0
    upgrade_url: https://example.com
    rules:
      - {name: a, limit: 1000000, window: 1500ms, algorithm: token_bucket, burst: 2000, counts: tokens, per: user}
      - {name: b, limit: 0, window: 24h, algorithm: leaky_bucket, max_delay: 0, on_failure: closed, per: ip}
      - {name: c, limit: 5, window: day, per: key, routes: [POST /a, "/b/{id}/*"], counts: requests}
      - {name: d, limit: 5, window: 1h, algorithm: fixed_window, counts: unit}
      - {name: e, limit: 5, window: 366d, mode: shadow, consistency: synced, on_failure: local}
      - {name: f, limit: 5, algorithm: concurrency, per: account}
    costs: [{route: /a, cost: 0}, {route: /b, cost: 10000}]`))
	require.NoError(t, err)
	stored, err := file.Plans[0].Resolve(model.DefaultCurrency)
	require.NoError(t, err)
	form := parsePlanForm(newPlanForm(&stored).flatten().Values)
	form.fields.Set("name", "all")

	plan, err := form.normalizedPlan()
	require.NoError(t, err)
	assert.Equal(t, stored, plan)
}
