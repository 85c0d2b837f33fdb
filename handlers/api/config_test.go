package api_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/write/control"
)

func changesOf(response apptest.Response) (changes []string) {
	for _, change := range apptest.Decode[control.Outcome](response.Expect(http.StatusOK)).Changes {
		changes = append(changes, string(change.Action)+" "+string(change.Kind)+" "+change.Name)
	}
	return changes
}

func TestApplyIsOneTransaction(t *testing.T) {
	q := start(t)
	refused := q.API("POST /config/apply", `
plans:
  - name: gold
accounts:
  - {name: first, plan: gold}
  - name: second
    plan: silver
    keys:
      - {name: a, secret: one-secret-for-two-keys}
      - {name: b, secret: one-secret-for-two-keys}
`).Expect(http.StatusUnprocessableEntity)

	assert.Equal(t, `line 7: accounts[1].plan: there is no plan named "silver"
line 10: accounts[1].keys[1].secret: is the same as accounts[1].keys[0].secret; each key needs its own`, refused.Detail())
	q.API("GET /plans/gold", "").Expect(http.StatusNotFound)
	q.API("GET /accounts/first", "").Expect(http.StatusNotFound)
}

func TestApplyKeepsWhatTheFileLeavesOut(t *testing.T) {
	q := start(t)
	const file = "accounts: [{name: acme, display_name: Acme, keys: [{name: ci}]}]"
	want := []string{"update account acme", "create key acme/ci"}

	dryRun := q.API("POST /config/apply?dry_run=true", file)
	assert.Equal(t, want, changesOf(dryRun))
	assert.NotContains(t, dryRun.Body, "qlk_")

	applied := q.Apply(file)
	assert.Equal(t, want, changesOf(applied))
	q.Check(`{"key": "` + apptest.Decode[control.Outcome](applied).Secrets[0].Secret + `"}`).Expect(http.StatusOK)
	q.Check(byProduction).Expect(http.StatusOK)
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, "Europe/Berlin")
}

func TestApplyUndoesNoRotationOrRevocation(t *testing.T) {
	q := start(t)
	q.API("POST /accounts/acme/keys/production/rotate", "").Expect(http.StatusOK)
	q.API("DELETE /accounts/acme/keys/staging", "").Expect(http.StatusNoContent)

	assert.Empty(t, changesOf(q.Apply(apptest.Example(t, "snip.yaml"))))
	q.Check(byProduction).Expect(http.StatusUnauthorized)
	q.Check(`{"key": "sample-acme-staging-key"}`).Expect(http.StatusUnauthorized)
	assert.NotContains(t, q.API("GET /config", "").Body, "staging")
}

func TestApplyKnowsARenamedKeyByAnySecretThatItHad(t *testing.T) {
	q := start(t)
	const file = "accounts: [{name: acme, keys: [{name: production, secret: sample-acme-production-key}, {name: staging}]}]"
	rename := func() { q.API("PATCH /accounts/acme/keys/production", `{"name": "live"}`).Expect(http.StatusOK) }
	for range 3 {
		rename()
		assert.Equal(t, []string{"update key acme/production"}, changesOf(q.API("POST /config/apply?prune=true", file)))
		q.API("POST /accounts/acme/keys/production/rotate", "").Expect(http.StatusOK)
	}
	rename()
	q.API("DELETE /accounts/acme/keys/live", "").Expect(http.StatusNoContent)
	assert.Empty(t, changesOf(q.Apply(file)))

	elsewhere := q.API("POST /config/apply", "accounts: [{name: new, plan: basic, keys: [{name: k, secret: sample-acme-production-key}]}]")
	assert.Contains(t, elsewhere.Expect(http.StatusUnprocessableEntity).Detail(), "belongs to the revoked key acme/live")
	q.Check(byProduction).Expect(http.StatusUnauthorized)
}

func TestASwitchWithoutAValueIsRefused(t *testing.T) {
	q := start(t)
	for _, query := range []string{"dry_run&prune=true", "dry_run=&prune=true"} {
		assert.Contains(t, q.API("POST /config/apply?"+query, "accounts: []").Expect(http.StatusBadRequest).Detail(), "dry_run=true")
	}
	q.Check(byProduction).Expect(http.StatusOK)
}

func TestPruneTouchesOnlyTheFilesSections(t *testing.T) {
	q := start(t)
	prune := func(file string) apptest.Response { return q.API("POST /config/apply?prune=true", file) }

	assert.Contains(t, prune("plans: [{name: edge}]").Expect(http.StatusConflict).Detail(), `"basic" cannot be deleted`)
	assert.Equal(t, []string{"update plan basic", "delete plan edge", "delete plan premium"}, changesOf(prune("plans: [{name: basic}]")))
	assert.Empty(t, changesOf(prune("accounts: [{name: acme}]")))
	assert.Equal(t, []string{"revoke key acme/staging"}, changesOf(prune("accounts: [{name: acme, keys: [{name: production}]}]")))
	assert.Equal(t, []string{"create account renamed", "create key renamed/k", "delete account acme"},
		changesOf(prune("accounts: [{name: renamed, plan: basic, keys: [{name: k, secret: sample-acme-production-key}]}]")))
	assert.Equal(t, "renamed", q.Check(byProduction).Answer().Account)
}

func TestOnlyOnePlanIsAnonymous(t *testing.T) {
	q := start(t)
	q.Apply("plans: [{name: a, anonymous: true}]")
	assert.Contains(t, q.API("PUT /plans/b", `{"anonymous": true}`).Expect(http.StatusUnprocessableEntity).Detail(), `"a" is anonymous too`)
	q.Apply("plans: [{name: b, anonymous: true}, {name: a}]")
	assert.Equal(t, "b", q.Do("GET /check", "").Answer().Plan)
}

func TestExportHasEveryAccountOfMoreThanOneBatch(t *testing.T) {
	t.Parallel()
	var accounts strings.Builder
	for n := range 5001 {
		fmt.Fprintf(&accounts, "- {name: %c%04d, plan: p}\n", "aA"[n%2], n)
	}
	q := apptest.Start(t, "plans: [{name: p}]\naccounts:\n"+accounts.String())

	exported := q.API("GET /config", "").Expect(http.StatusOK).Body
	assert.Empty(t, changesOf(q.API("POST /config/apply?prune=true&dry_run=true", exported)))
}

func TestExportIsTakenBackUnchanged(t *testing.T) {
	q := start(t)
	q.Apply(`
plans:
  - name: "no"
    description: "Two lines:\n# <b> & \"more\" 😀"
    upgrade_url: https://example.com/?a=1&b=2
    rules: [{name: "2024", limit: 0, window: 1 day, algorithm: leaky_bucket, max_delay: 0, routes: ["/a/{id}"]}]
accounts:
  - name: "null"
    plan: no
    suspended: true
    billing_anchor: 2026-03-17T14:32:00+01:00
    overrides: [{rule: 2024, limit: 0}, {rule: 2024, extra: 5, expires_at: 2030-01-01}]
    keys: [{name: 1e3, budget: 0, expires_at: 2030-01-01}]`)
	exported := q.API("GET /config?hashes=true", "").Expect(http.StatusOK).Body

	assert.Empty(t, changesOf(q.API("POST /config/apply?prune=true", exported)))
	assert.NotContains(t, q.API("GET /config", "").Body, "secret")

	elsewhere := apptest.Start(t, exported)
	assert.Equal(t, exported, elsewhere.API("GET /config?hashes=true", "").Body)
	elsewhere.Check(byProduction).Expect(http.StatusOK)
}

func TestARestartUndoesNoEdit(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "config.yaml")
	write := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	write("plans: [{name: basic, description: from the file}]")
	q := apptest.Start(t, "", func(i *apptest.Instance) { i.Config.ConfigFile = path })
	q.API("PUT /plans/basic", `{"description": "edited"}`).Expect(http.StatusOK)

	assert.Contains(t, q.Peer().API("GET /plans/basic", "").Body, "edited")
	write("plans: [{name: basic, description: from the new file}]")
	assert.Contains(t, q.Peer().API("GET /plans/basic", "").Body, "from the new file")
}

func TestApplyingAnEmptyFileSaysSo(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	assert.Contains(t, q.API("POST /config/apply", "").Expect(http.StatusUnprocessableEntity).Detail(), "the file is empty")
}
