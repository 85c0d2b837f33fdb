package process_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

const snipKey = "sample-acme-production-key"

func TestServeEnforcesAConfigFileOnEmbeddedServers(t *testing.T) {
	t.Parallel()
	server := harness.Serve("--config", harness.ExamplePath(t, "snip.yaml")).Start(t)

	// The minute slides on the real clock, so a few more than its 100 may pass.
	var allowed int64
	answer := server.CheckRoute(t, snipKey, "POST /links")
	for ; answer.Allowed && allowed < 1000; answer = server.CheckRoute(t, snipKey, "POST /links") {
		allowed++
	}

	require.Equal(t, http.StatusTooManyRequests, answer.Code)
	assert.Equal(t, wire.RateLimited, answer.Reason)
	assert.Equal(t, "links", answer.Rule)
	assert.EqualValues(t, 100, answer.Limit)
	assert.GreaterOrEqual(t, allowed, answer.Limit)
	assert.Equal(t, harness.Totals{Allowed: allowed, Refused: 1, Cost: 5 * allowed}, server.Usage(t, "acme").Totals)
	assert.True(t, server.CheckRoute(t, snipKey, "GET /links/1").Allowed, "other routes are not held up")
}

func TestApplyAndExport(t *testing.T) {
	t.Parallel()
	server := harness.NewStores(t).Serve().Start(t)
	snip := harness.ExamplePath(t, "snip.yaml")

	output := server.CLI("apply", snip, "--dry-run").Output(t)
	assert.Contains(t, output, "create plan basic\n")
	assert.Contains(t, output, "Dry run: nothing was changed")
	assert.Equal(t, http.StatusUnauthorized, server.Check(t, snipKey).Code)

	assert.Contains(t, server.CLI("apply", snip).Output(t), "Applied")
	assert.True(t, server.Check(t, snipKey).Allowed)
	assert.Equal(t, "No changes.\n", server.CLI("apply", snip).Output(t))

	plain, hashed := server.CLI("export").Output(t), server.CLI("export", "--hashes").Output(t)
	assert.NotContains(t, plain, "secret")
	assert.Contains(t, hashed, "secret_sha256")
	assert.NotContains(t, hashed, snipKey)
	for _, exported := range []string{plain, hashed} {
		assert.Equal(t, "No changes.\n", server.CLI("apply", "--prune", "-").Stdin(exported).Output(t))
	}

	other := singleKeyConfig("other", monthlyHundred)
	assert.Contains(t, server.CLI("apply", "-").Stdin(other).Output(t), "create account other\n")
	assert.True(t, server.Check(t, snipKey).Allowed, "nothing goes without --prune")
	assert.Contains(t, server.CLI("apply", "--prune", "-").Stdin(other).Output(t), "delete account acme\n")
	assert.Equal(t, http.StatusUnauthorized, server.Check(t, snipKey).Code)
	assert.True(t, server.Check(t, secretOf("other")).Allowed)
}

func TestImportEndpoints(t *testing.T) {
	t.Parallel()
	server := harness.NewStores(t).Serve().Start(t)
	const document = `{"swagger": "2.0", "basePath": "/v1", "paths": {"/users/{id}": {"get": {}}, "/{path+}/raw": {"get": {}}}}`

	output := server.CLI("endpoints", "import", "--base-path", "/api", "-").Stdin(document).Output(t)
	assert.Contains(t, output, "Warning: line 1: /{path+}/raw: skipped: ")
	assert.Contains(t, server.CLI("export").Output(t), "  endpoints:\n    - GET /api/users/{id}\n")
}

func TestFlagsWorkAsEnvironmentVariables(t *testing.T) {
	t.Parallel()
	const token = "token-from-the-environment"
	server := harness.Quotaline("serve").Env(
		"QUOTALINE_LISTEN=127.0.0.1:0",
		"QUOTALINE_DATABASE_URL="+testenv.Database(t),
		"QUOTALINE_REDIS_URL=memory",
		"QUOTALINE_ADMIN_TOKEN="+token,
		"QUOTALINE_CONFIG="+harness.ExamplePath(t, "snip.yaml"),
	).Start(t)
	assert.True(t, server.Check(t, snipKey).Allowed)

	apply := harness.Quotaline("apply", "-").Stdin(singleKeyConfig("other", monthlyHundred)).
		Env("QUOTALINE_URL="+server.URL, "QUOTALINE_ADMIN_TOKEN="+token, "QUOTALINE_DRY_RUN=true")
	assert.Contains(t, apply.Output(t), "Dry run")

	export := harness.Quotaline("export", "--url", server.URL, "--token", token).Env("QUOTALINE_TOKEN=a-flag-wins-over-this")
	assert.Contains(t, export.Output(t), "acme")
}
