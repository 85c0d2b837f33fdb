package console

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
	"github.com/quotaline/quotaline/limiter"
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
      - {name: g, window: month, counts: spend, included: $1000.50, when: {model: [a, b], tier: c}}
      - {name: h, limit: $0.000001, window: 1m, algorithm: token_bucket, burst: $5, counts: spend, by: model, limits: {a: $2000, b: $0}}
    prices: [{when: {model: a}, per_million: {in: $3, out: $0}}, {route: POST /a, each: $0.04}, {each: $0}]
    costs: [{route: /a, cost: 0}, {route: /b, cost: 10000}]`))
	require.NoError(t, err)
	stored, err := file.Plans[0].Resolve(model.DefaultCurrency)
	require.NoError(t, err)
	requireRoundTrip(t, stored, model.DefaultCurrency)
}

func requireRoundTrip(t require.TestingT, stored model.Plan, currency model.Currency) {
	form := parsePlanForm(newPlanForm(&stored, currency).flatten().Values, currency)
	form.fields.Set("name", stored.Name)
	plan, err := form.normalizedPlan()
	require.NoError(t, err)
	require.Equal(t, stored, plan)
}

func TestAnyLabelValueAndAmountSurvivesTheForm(t *testing.T) {
	values := rapid.OneOf(rapid.StringOfN(rapid.RuneFrom([]rune(`,:= "\'$.1aé`+"\u00a0\u2028")), 1, 8, -1), rapid.StringN(1, 8, -1)).
		Filter(func(value string) bool { return model.CheckLabelValue(value) == nil })
	selectors := rapid.Custom(func(t *rapid.T) model.Selector {
		return model.Selector{"a": rapid.SliceOfN(values, 1, 3).Draw(t, "a"), "b": {values.Draw(t, "b")}}
	})
	amounts := rapid.Int64Range(0, limiter.MaxAmount)
	rapid.Check(t, func(t *rapid.T) {
		currency := rapid.SampledFrom([]model.Currency{"USD", "EUR", "CHF", "JPY", "BRL", "INR"}).Draw(t, "currency")
		plan := model.Plan{Name: "plan", Currency: currency, Rules: []model.Rule{{
			Name: "rule", Limit: amounts.Draw(t, "limit"), Window: "month", Counts: limiter.UnitSpend,
			When: selectors.Draw(t, "when"), By: "a", Limits: rapid.MapOf(values, amounts).Draw(t, "limits"),
		}}}
		if rapid.Bool().Draw(t, "priced") {
			plan.Prepaid = true
			plan.Prices = []model.Price{{When: selectors.Draw(t, "price"), PerMillion: map[string]int64{"in": amounts.Draw(t, "in")}}}
		}
		require.NoError(t, plan.Normalize())
		requireRoundTrip(t, plan, currency)
	})
}

func TestSelectorsAsPeopleTypeThem(t *testing.T) {
	want := model.Selector{"model": {"large", "llama3:8b"}, "tier": {"gold"}}
	for _, typed := range []string{
		"model=large,llama3:8b,tier=gold", "Model: large, llama3:8b, tier: gold", " model:large\r\n\r\nmodel = \"llama3:8b\",\r\ntier = gold ",
	} {
		selector, err := parseSelector(typed)
		require.NoError(t, err)
		assert.Equal(t, want, selector, typed)
	}
}
