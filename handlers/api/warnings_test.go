package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/remote"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/write/control"
)

func TestAWeekIsSevenSlidingDaysPerKeyAndEveryWayInSaysSo(t *testing.T) {
	t.Parallel()
	const (
		file = `plans:
  - name: basic
    rules: [{name: weekly, limit: 5, window: week}]
accounts: [{name: acme, plan: basic, keys: [{name: a, secret: the-first-key-of-acme}, {name: b, secret: the-second-key-of-acme}]}]`
		says = `"week" makes the rule "weekly" a sliding window of 7d, counted per key, which does not follow the calendar.`
	)
	q := apptest.Start(t, "")
	var printed strings.Builder
	require.NoError(t, remote.Server{URL: q.URL, Token: apptest.Token}.Apply(t.Context(), []byte(file), true, false, &printed))
	assert.Contains(t, printed.String(), "Warning: line 3: plans[0].rules[0].window: "+says)

	warnings := apptest.Decode[control.Outcome](q.Apply(file)).Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, says)
	assert.Equal(t, 10, q.Passes(6, `{"key": "the-first-key-of-acme"}`)+q.Passes(6, `{"key": "the-second-key-of-acme"}`))
	assert.JSONEq(t, `{"changes": []}`, q.Apply(strings.Replace(file, "window: week", "window: 7d", 1)).Body)

	answer := q.API("PUT /plans/basic", `{"rules": [{"name": "weekly", "limit": 5, "window": "week"}]}`).Expect(http.StatusOK)
	assert.Equal(t, warnings[0].Message, apptest.Decode[control.Outcome](answer).Warnings[0].Message)
	assert.NotContains(t, q.API("PUT /plans/basic", answer.Body).Expect(http.StatusOK).Body, "warnings")

	admin := q.SignIn("admin")
	for _, action := range []string{"read", "edit", "review"} {
		editor := admin.Post("/console/new/plan", "do", action, "name", "new", "rules[0].name", "weekly", "rules[0].limit", "5", "rules[0].window", "week")
		assert.Contains(t, editor.Expect(http.StatusOK).Text(), says, action)
	}
}

func TestApplyWarnsOfANewSecretThatHasExpired(t *testing.T) {
	t.Parallel()
	answer := apptest.Start(t, "").Apply(`
plans: [{name: basic}]
accounts: [{name: acme, plan: basic, keys: [{name: new, expires_at: 2026-03-11}, {name: old, expires_at: 2026-03-10}]}]`)
	warnings := apptest.Decode[control.Outcome](answer).Warnings
	require.Len(t, warnings, 1)
	assert.Equal(t, "accounts[0].keys[1].expires_at: is in the past, so the secret of the new key acme/old does not work", warnings[0].String())
}
