package process_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestAFleetWorksBehindPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	stores.DatabaseURL = startPgBouncer(t, stores.DatabaseURL, "pool_mode = session") + "&application_name=quotaline"
	fleet, key := stores.Serve().StartMany(t, 2), secretOf("acme")

	fleet[0].Apply(t, singleKeyConfig("acme", monthlyHundred))
	fleet[1].AwaitKey(t, key)
	checkConcurrently(t, fleet, key, 110)
	harness.WaitFor(t, "the usage", harness.Totals{Allowed: 100, Refused: 10, Cost: 100}, func() harness.Totals { return fleet[1].Usage(t, "acme").Totals })
	for _, instance := range fleet {
		require.NoError(t, instance.Stop())
		assert.NotContains(t, instance.Stderr(), "level=ERROR")
	}

	require.NoError(t, stores.Redis.Client.FlushAll(t.Context()).Err())
	assert.Equal(t, http.StatusTooManyRequests, stores.Serve().Start(t).Check(t, key).Code)
	backup := harness.Quotaline("backup", "--database-url", stores.DatabaseURL, filepath.Join(t.TempDir(), "dump")).Run(t)
	assert.Zero(t, backup.ExitCode, backup.Stderr)
}

func TestPgBouncerInTransactionModeIsRefused(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"by default":     "pool_mode = transaction",
		"round robin":    "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 4",
		"one connection": "pool_mode = transaction\ndefault_pool_size = 1",
	} {
		t.Run(name, func(t *testing.T) {
			database := testenv.Database(t)
			result := harness.Serve("--database-url", startPgBouncer(t, database, settings), "--redis-url", "memory").Run(t)
			assert.NotZero(t, result.ExitCode)
			assert.Contains(t, result.Stderr, "pool_mode = session")
			assert.Empty(t, testenv.Query[string](t, database, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"))
		})
	}
}

// startPgBouncer returns the URL of a database through a new PgBouncer.
func startPgBouncer(t *testing.T, databaseURL, settings string) string {
	t.Helper()
	const socket, nobody = ".s.PGSQL.5432", 65534
	direct, err := url.Parse(databaseURL)
	require.NoError(t, err)
	// PgBouncer refuses to run as root, and another user cannot reach Postgres's own socket.
	upstream := testenv.StartProxy(t, socket, filepath.Join(direct.Query().Get("host"), socket)).Socket
	folder := filepath.Dir(upstream)
	config := filepath.Join(folder, "pgbouncer.ini")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `
[databases]
app = host=%[1]s dbname=%[2]s user=%[3]s
[pgbouncer]
unix_socket_dir = %[1]s
listen_port = 6432
auth_type = any
%[4]s
`, folder, direct.Path[1:], direct.User.Username(), settings), 0o600))

	cmd := exec.CommandContext(t.Context(), harness.FindProgram(t, "pgbouncer"), config)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		for _, path := range []string{folder, upstream, config} {
			require.NoError(t, os.Chown(path, nobody, nobody))
		}
	}
	harness.StartBackground(t, cmd)
	harness.WaitUntil(t, "PgBouncer to listen", func() bool { return isListening(t, filepath.Join(folder, ".s.PGSQL.6432")) })
	return "postgres://quotaline@/app?port=6432&host=" + url.QueryEscape(folder)
}
