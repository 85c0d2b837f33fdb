package embedded_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/storage/embedded"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

var quiet = slog.New(slog.DiscardHandler)

func TestPostgresKeepsItsDataUnderALongPathWithSpaces(t *testing.T) {
	t.Parallel()
	// The path is too long for a socket, and is below a directory that only its owner can enter.
	path := filepath.Join(testenv.Folder(t), strings.Repeat("long & spaced ", 8))
	server, err := embedded.StartPostgres(t.Context(), path, quiet)
	require.NoError(t, err)
	testenv.Execute(t, server.URL, "CREATE TABLE kept AS SELECT 42 AS answer")
	assert.Equal(t, []string{""}, testenv.Query[string](t, server.URL, "SHOW listen_addresses"))

	_, err = embedded.StartPostgres(t.Context(), path, quiet)
	require.ErrorContains(t, err, "in use by another Quotaline")
	server.Stop()

	// This simulates a power cut after which another program has reused the process ID.
	require.NoError(t, os.WriteFile(filepath.Join(path, "data", "postmaster.pid"), []byte("1\n"), 0o600))
	server, err = embedded.StartPostgres(t.Context(), path, quiet)
	require.NoError(t, err)
	defer server.Stop()
	assert.Equal(t, []int{42}, testenv.Query[int](t, server.URL, "SELECT answer FROM kept"))
}

func TestPostgresNamesTheVersionThatItsDataNeeds(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(path, "data"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(path, "data", "PG_VERSION"), []byte("7\n"), 0o600))

	_, err := embedded.StartPostgres(t.Context(), path, quiet)
	assert.ErrorContains(t, err, "apt-get install postgresql-7")
}

func TestRedisRestartsWithItsData(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	require.NoError(t, redis.Client.Set(t.Context(), "kept", "42", 0).Err())
	_ = redis.Client.Shutdown(t.Context()) // Redis closes the connection instead of replying

	require.Eventually(t, func() bool { return redis.Client.Get(t.Context(), "kept").Val() == "42" },
		time.Minute, 20*time.Millisecond)
}

func TestAServerThatCannotStartShowsItsLog(t *testing.T) {
	t.Parallel()
	path := testenv.Folder(t)
	require.NoError(t, os.WriteFile(filepath.Join(path, "appendonlydir"), nil, 0o600))

	_, err := embedded.StartRedis(t.Context(), path, quiet)
	assert.ErrorContains(t, err, "appendonlydir")
}

func TestMissingRedisErrorNamesTheFixes(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := embedded.StartRedis(t.Context(), t.TempDir(), quiet)
	require.ErrorContains(t, err, "apt-get install redis-server")
	assert.ErrorContains(t, err, "--redis-url memory")
}
