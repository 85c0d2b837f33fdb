package manual_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const acmeKey = "the-secret-key-of-acme"

// serveWithAcme starts a server on which the account acme has used 3 of its quota.
func (t *terminal) serveWithAcme() {
	t.Helper()
	t.serve("quotaline serve")
	t.server.Apply(t, `
plans: [{name: basic, rules: [{name: monthly, limit: 100, window: month}]}]
accounts: [{name: acme, plan: basic, billing_anchor: `+harness.MidmonthAnchor()+`, keys: [{name: main, secret: `+acmeKey+`}]}]`)
	for range 3 {
		require.True(t, t.server.Check(t, acmeKey).Allowed)
	}
}

func (t *terminal) expectAcmeIntact() {
	t.Helper()
	harness.WaitFor(t, "acme's quota", 97, func() int64 { return t.server.Peek(t, acmeKey).Remaining })
	assert.EqualValues(t, 3, t.server.Usage(t, "acme").Allowed)
}

func (t *terminal) maintenanceScript(heading string) string {
	t.Helper()
	return t.page("docs/running/maintenance.md").Section(t, heading).Code(t, "sh")
}

func (t *terminal) expectFailure(script, wantStderr string) {
	t.Helper()
	result := t.command(script).Run(t)
	assert.NotZero(t, result.ExitCode, script)
	assert.Contains(t, result.Stderr, wantStderr, script)
}

func TestBackingUpARunningEmbeddedServer(t *testing.T) {
	term := newTerminal(t)
	term.serveWithAcme()
	require.NoError(t, term.server.Stop()) // so that the quota's checkpoint is in Postgres
	term.serve("quotaline serve")

	term.run(term.maintenanceScript("Backup"))
	file, err := os.Stat(filepath.Join(term.folder, "quotaline.dump"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), file.Mode())
	term.expectFailure("quotaline restore quotaline.dump", "restore into an empty one")
	term.expectFailure("quotaline backup --data-dir misspelt quotaline.dump", "holds no data")

	term.runWithAPI(term.maintenanceScript("Deleting an account"))
	assert.Equal(t, http.StatusUnauthorized, term.server.Check(t, acmeKey).Code)
	require.NoError(t, term.server.Stop())
	term.serve(term.maintenanceScript("Restore"))
	term.expectAcmeIntact()
}

func TestMovingFromEmbeddedToExternalServers(t *testing.T) {
	term, external := newTerminal(t), harness.NewStores(t)
	term.serveWithAcme()
	require.NoError(t, term.server.Stop())
	term.env = append(term.env, "DATABASE_URL="+external.DatabaseURL, "REDIS_URL="+external.Redis.URL)
	term.serve(term.maintenanceScript("From embedded to external servers"))
	term.expectAcmeIntact()
}

func TestRestoringBesideTheSameRedis(t *testing.T) {
	term, stores := newTerminal(t), harness.NewStores(t)
	term.env = append(term.env, "QUOTALINE_DATABASE_URL="+stores.DatabaseURL+"&pool_max_conns=5&statement_cache_capacity=99&search_path=public,%20other", "QUOTALINE_REDIS_URL="+stores.Redis.URL)
	term.serveWithAcme()
	term.run(term.maintenanceScript("Backup"))
	checkAsNewAccount := func(account string) int64 {
		term.server.Apply(t, `accounts: [{name: `+account+`, plan: basic, keys: [{name: main, secret: the-secret-key-of-`+account+`}]}]`)
		return term.server.Check(t, "the-secret-key-of-"+account).Remaining
	}
	checkAsNewAccount("lost")
	term.server.Check(t, acmeKey)
	require.NoError(t, term.server.Stop())

	term.env = append(term.env, "QUOTALINE_DATABASE_URL="+testenv.Database(t))
	term.expectFailure("head -c $(($(wc -c < quotaline.dump) - 200)) quotaline.dump | quotaline restore -", "pg_restore")
	term.expectFailure("quotaline backup quotaline.dump", "holds no data")
	term.serve("quotaline restore quotaline.dump; quotaline serve")
	assert.EqualValues(t, 96, term.server.Peek(t, acmeKey).Remaining, "Redis has counted more than the backup")
	assert.EqualValues(t, 99, checkAsNewAccount("newcomer"), "it inherits nothing from the lost account")
}

func TestRestoringBesideARedisThatHasCountedLess(t *testing.T) {
	term, stores := newTerminal(t), harness.NewStores(t)
	term.env = append(term.env, "QUOTALINE_DATABASE_URL="+stores.DatabaseURL, "QUOTALINE_REDIS_URL="+stores.Redis.URL)
	term.serveWithAcme()
	require.NoError(t, term.server.Stop())
	term.run(term.maintenanceScript("Backup"))
	acme, err := stores.Redis.Client.Keys(t.Context(), "*{a:1}*").Result()
	require.NoError(t, err)
	require.NoError(t, stores.Redis.Client.Del(t.Context(), acme...).Err()) // as deleting the account does

	term.env = append(term.env, "QUOTALINE_DATABASE_URL="+testenv.Database(t))
	term.serve("quotaline restore quotaline.dump; quotaline serve")
	term.expectAcmeIntact()
}
