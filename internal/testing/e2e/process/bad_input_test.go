package process_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	server := stores.Serve("--config", harness.WriteTempFile(t, singleKeyConfig("acme", monthlyHundred))).Start(t)
	before := server.CLI("export", "--hashes").Output(t)

	const password = "hunter2"
	var (
		empty   = testenv.Folder(t) // holds no socket and no file
		socket  = filepath.Join(empty, "redis.sock")
		missing = filepath.Join(empty, "missing.yaml")
		address = strings.TrimPrefix(server.URL, "http://")
		valid   = harness.WriteTempFile(t, singleKeyConfig("other", monthlyHundred))
		invalid = harness.WriteTempFile(t, "plans:\n  - name: other\n    rules:\n      - {name: minute, limt: 5, window: 1m}\n")
	)
	withDatabase := func(url string) harness.Command { return harness.Serve("--database-url", url, "--redis-url", "memory") }
	withRedis := func(url string) harness.Command {
		return harness.Serve("--database-url", stores.DatabaseURL, "--redis-url", url, "--config", valid)
	}

	for _, c := range []struct {
		name    string
		command harness.Command
		want    []string
	}{
		{"port in use", stores.Serve("--listen", address, "--config", valid), []string{"--listen", address, "already in use"}},
		{"malformed database URL", withDatabase("postgres://app:" + password + "%zz@/app?host=" + empty), []string{"invalid Postgres URL"}},
		{"unreachable database", withDatabase("postgres://app:" + password + "@/app?host=" + empty), []string{"postgres", empty}},
		{"malformed Redis URL", withRedis("unix://app:" + password + "%zz@" + socket), []string{"--redis-url", "invalid Redis URL"}},
		{"unreachable Redis", withRedis("unix://app:" + password + "@" + socket), []string{"redis at " + socket}},
		{"database without Redis", harness.Serve("--database-url", stores.DatabaseURL), []string{"--database-url needs --redis-url"}},
		{"short admin token", stores.Serve("--admin-token", password), []string{"--admin-token", "16"}},
		{"demo on other data", stores.Serve("--demo"), []string{"--demo", "holds other data"}},
		{"serve a bad config", stores.Serve("--config", invalid), []string{invalid, "line 4", "limt", "limit"}},
		{"serve a missing file", stores.Serve("--config", missing), []string{"--config", missing, "no such file"}},
		{"apply a bad config", server.CLI("apply", invalid), []string{invalid, "line 4", "limt", "limit"}},
		{"apply a missing file", server.CLI("apply", missing), []string{missing, "no such file"}},
		{"apply with a wrong token", server.CLI("apply", valid, "--token", "wrong-token-"+password), []string{"--token", "rejected this token"}},
		{"export with a wrong token", server.CLI("export", "--token", "wrong-token-"+password), []string{"--token", "rejected this token"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := c.command.Run(t)
			assert.NotZero(t, result.ExitCode)
			assert.Empty(t, result.Stdout)
			for _, want := range c.want {
				assert.Contains(t, result.Stderr, want)
			}
			assert.NotContains(t, result.Stderr, password)
		})
	}

	// A new instance reads the database as it is now.
	assert.Equal(t, before, stores.Serve().Start(t).CLI("export", "--hashes").Output(t))
}
