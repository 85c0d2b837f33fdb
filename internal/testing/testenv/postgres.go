// Package testenv gives tests real servers, a clock and a faulty network. A
// test that cannot get its server fails; it never skips.
package testenv

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/storage/embedded"
)

var (
	databases    atomic.Int64
	stopPostgres = func() {}
)

// Main runs a package's tests and then removes their Postgres. A package that
// uses [Database] must call Main from its TestMain.
func Main(m interface{ Run() int }) (exitCode int) {
	defer func() { stopPostgres() }()
	return m.Run()
}

var sharedPostgres = sync.OnceValues(func() (string, error) {
	ctx := context.Background()
	folder, err := os.MkdirTemp(fastTempDir(), "quotaline-test-")
	if err != nil {
		return "", err
	}
	server, err := embedded.StartPostgres(ctx, folder, slog.Default())
	if err != nil {
		return "", err
	}
	stopPostgres = func() {
		server.Stop()
		_ = os.RemoveAll(folder)
	}
	return server.URL, execute(ctx, server.URL, "ALTER SYSTEM SET fsync = off", "ALTER SYSTEM SET full_page_writes = off", "SELECT pg_reload_conf()")
})

// fastTempDir returns Linux's RAM disk if it has room, because each database is hundreds of files that
// are slow to create and delete on a disk.
func fastTempDir() string {
	const ramDisk, minFreeBytes = "/dev/shm", 4 << 30
	var stat syscall.Statfs_t
	if syscall.Statfs(ramDisk, &stat) == nil && stat.Bavail*uint64(stat.Bsize) >= minFreeBytes {
		return ramDisk
	}
	return os.TempDir()
}

// Database returns the URL of a new, empty database.
func Database(tb testing.TB) string {
	tb.Helper()
	return createDatabase(tb, "template1")
}

// CopyDatabase returns the URL of a new copy of a [Database], which must have no open connections.
// The copy is dropped when the test ends.
func CopyDatabase(tb testing.TB, databaseURL string) string {
	tb.Helper()
	copyURL := createDatabase(tb, databaseName(tb, databaseURL))
	serverURL, _ := sharedPostgres() // createDatabase has checked the error
	tb.Cleanup(func() {
		require.NoError(tb, execute(context.Background(), serverURL, "DROP DATABASE "+databaseName(tb, copyURL)+" WITH (FORCE)"))
	})
	return copyURL
}

func databaseName(tb testing.TB, databaseURL string) string {
	tb.Helper()
	config, err := pgx.ParseConfig(databaseURL)
	require.NoError(tb, err)
	return config.Database
}

func createDatabase(tb testing.TB, template string) string {
	tb.Helper()
	serverURL, err := sharedPostgres()
	require.NoError(tb, err)
	name := fmt.Sprintf("test%d", databases.Add(1))
	Execute(tb, serverURL, "CREATE DATABASE "+name+" TEMPLATE "+template+" STRATEGY FILE_COPY")
	return strings.Replace(serverURL, "/postgres?", "/"+name+"?", 1)
}

// Postgres is a server that belongs to one test.
type Postgres struct {
	URL string
	// Folder holds its data. It can be moved while the server is stopped.
	Folder string

	server *embedded.Server
}

// StartPostgres starts a Postgres that stops with the test. Settings are as for ALTER SYSTEM SET.
func StartPostgres(tb testing.TB, settings ...string) *Postgres {
	tb.Helper()
	p := &Postgres{Folder: filepath.Join(Folder(tb), "postgres")}
	p.Start(tb)
	tb.Cleanup(p.Stop)
	for _, setting := range settings {
		Execute(tb, p.URL, "ALTER SYSTEM SET "+setting)
		p.Stop()
		p.Start(tb)
	}
	return p
}

// Start starts a stopped server again.
func (p *Postgres) Start(tb testing.TB) {
	tb.Helper()
	server, err := embedded.StartPostgres(tb.Context(), p.Folder, slog.Default())
	require.NoError(tb, err)
	p.server, p.URL = server, server.URL
}

// Stop shuts the server down.
func (p *Postgres) Stop() {
	p.server.Stop()
}

// Execute runs SQL statements on a connection of their own.
func Execute(tb testing.TB, databaseURL string, statements ...string) {
	tb.Helper()
	require.NoError(tb, execute(tb.Context(), databaseURL, statements...))
}

// LockTable makes every query of a table wait until the test ends.
func LockTable(tb testing.TB, databaseURL, table string) {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), databaseURL)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = conn.Close(context.Background()) })
	_, err = conn.Exec(tb.Context(), "BEGIN; LOCK TABLE "+table)
	require.NoError(tb, err)
}

// Query runs a query that selects one column, and returns its values.
func Query[T any](tb testing.TB, databaseURL, query string) []T {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), databaseURL)
	require.NoError(tb, err)
	defer conn.Close(tb.Context())
	rows, _ := conn.Query(tb.Context(), query)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	require.NoError(tb, err)
	return values
}

func execute(ctx context.Context, databaseURL string, statements ...string) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// CutOff ends a database's connections and refuses new ones, until restore is called.
func CutOff(tb testing.TB, databaseURL string) (restore func()) {
	tb.Helper()
	serverURL, err := sharedPostgres()
	require.NoError(tb, err)
	name := databaseName(tb, databaseURL)
	Execute(tb, serverURL, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false",
		"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '"+name+"'")
	return func() { Execute(tb, serverURL, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true") }
}
