package simulate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/cli/simulate"
)

const labelledPlan = `prepaid: true,
	prices: [{route: /images, each: €0.04}, {when: {model: large}, per_million: {input_tokens: €3}}], rules: [
	{name: rate, limit: 2, window: 1h, by: model, limits: {small: 4, unused: 1}},
	{name: gold, limit: 9, window: 1h, when: {tier: gold}},
	{name: cap, limit: €0.10, window: month, counts: spend, routes: [/images]},
	{name: monthly, included: 1, window: month}]`

func TestLabelsAndPricesAreReplayed(t *testing.T) {
	log := "time,subject,route,engine\n" + burst(3, 0, "a,/chat,large") + burst(1, 0, "a,/chat,") + burst(5, 0, "a,/chat,small") + burst(3, 0, "b,/images,small")
	options := accesslog.Options{Labels: map[string]string{"model": "medium", "tier": "gold"}, LabelFields: map[string]string{"model": "Engine"}}
	var text strings.Builder
	require.NoError(t, run(t, planOf(t, labelledPlan), log, options).WriteText(&text, 2))
	for _, line := range []string{
		"rate 1 1 of 1 3 2 requests an hour per key and model, except 4 for small and 1 for unused",
		"rate (small) 1 1 of 2 5 4 requests for this model",
		"rate 2 3 3 3 rate (small) 4 5 5 5 gold 9 9 9 9 cap €0.10 €0.12 €0.12 €0.12 monthly no cap 9 9 9",
		"a 9 2 5 9 €0 9 rate 1; rate (small) 1 b 3 1 3 3 €0.12 3 cap 1",
		`The rule "cap" may refuse more in production: it counts only the price of each request, since a log does not have input tokens.`,
		"The balance is left out",
	} {
		assert.Contains(t, strings.Join(strings.Fields(text.String()), " "), line)
	}
}

func TestRulesThatNeedAMissingLabelOrUnitAreLeftOut(t *testing.T) {
	log := "time,subject\n" + burst(3, 0, "a")
	report := run(t, planOf(t, labelledPlan), log, accesslog.Options{})
	assert.Zero(t, report.Refused)
	assert.Len(t, report.Rules, 1)
	assert.Contains(t, report.Notes, `The rule "cap" is left out: it depends on the label model; give it with --label model=VALUE or --label-field model=FIELD.`)

	report = run(t, planOf(t, "prices: [{per_million: {tokens: $1}}], rules: [{name: cap, limit: $1, window: day, counts: spend}]"), log, accesslog.Options{})
	assert.Equal(t, []string{`The rule "cap" is left out: it counts what is spent on tokens, which a log does not have.`}, report.Notes)
}

func TestALabelsFieldInEachKindOfLog(t *testing.T) {
	plan := planOf(t, "rules: [{name: large, limit: 0, window: 1h, when: {model: large}}]")
	for _, tt := range []struct{ log, wantErr string }{
		{`{"time": 1773144000, "ip": "192.0.2.1", "body": {"model": "large"}}`, ""},
		{`{"logger": "http.log.access", "ts": 1773144000, "request": {"remote_ip": "192.0.2.1", "method": "GET", "uri": "/"}, "body": {"model": "large"}}`, ""},
		{`{"time": 1773144000, "ip": "192.0.2.1"}`, "no line has a value for --label-field model=body.model"},
		{`{"time": 1773144000, "ip": "192.0.2.1", "body": {"model": "a\u001b"}}`, "without control characters"},
		{`192.0.2.1 - - [10/Mar/2026:12:00:00 +0000] "GET / HTTP/1.1" 200 1`, "a format without field names"},
	} {
		report, err := simulate.Run(t.Context(), plan, []accesslog.Log{{Reader: strings.NewReader(tt.log)}}, accesslog.Options{LabelFields: map[string]string{"model": "body.model"}})
		if tt.wantErr != "" {
			require.ErrorContains(t, err, tt.wantErr)
			continue
		}
		require.NoError(t, err)
		assert.EqualValues(t, 1, report.Refused, tt.log)
	}
}
