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

	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestAFleetWorksBehindPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	stores.DatabaseURL = behindPgBouncer(t, stores.DatabaseURL, "pool_mode = session") + "&application_name=quotaline"
	fleet, key := stores.Serve().StartMany(t, 2), secretOf("acme")

	fleet[0].Apply(t, oneKey("acme", monthlyHundred))
	fleet[1].AwaitKey(t, key)
	checkAtOnce(t, fleet, key, 110)
	rig.WaitFor(t, "the usage", rig.Tally{Allowed: 100, Refused: 10, Cost: 100}, func() rig.Tally { return fleet[1].Usage(t, "acme").Tally })
	for _, instance := range fleet {
		require.NoError(t, instance.Stop())
		assert.NotContains(t, instance.Stderr(), "level=ERROR")
	}

	require.NoError(t, stores.Redis.Client.FlushAll(t.Context()).Err())
	assert.Equal(t, http.StatusTooManyRequests, stores.Serve().Start(t).Check(t, key).Code)
	backup := rig.Quotaline("backup", "--database-url", stores.DatabaseURL, filepath.Join(t.TempDir(), "dump")).Run(t)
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
			result := rig.Serve("--database-url", behindPgBouncer(t, database, settings), "--redis-url", "memory").Run(t)
			assert.NotZero(t, result.ExitCode)
			assert.Contains(t, result.Stderr, "pool_mode = session")
			assert.Empty(t, testenv.Query[string](t, database, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"))
		})
	}
}

// behindPgBouncer returns the URL of a database through a new PgBouncer.
func behindPgBouncer(t *testing.T, databaseURL, settings string) string {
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

	cmd := exec.CommandContext(t.Context(), rig.Program(t, "pgbouncer"), config)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		for _, path := range []string{folder, upstream, config} {
			require.NoError(t, os.Chown(path, nobody, nobody))
		}
	}
	rig.Background(t, cmd)
	rig.WaitUntil(t, "PgBouncer to listen", func() bool { return listens(t, filepath.Join(folder, ".s.PGSQL.6432")) })
	return "postgres://quotaline@/app?port=6432&host=" + url.QueryEscape(folder)
}
