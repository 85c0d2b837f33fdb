package postgres_test

import (
	"context"
	"io/fs"
	"strconv"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/migrations"
)

func migrateTo(ctx context.Context, url string, steps ...string) error {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return err
	}
	files := fstest.MapFS{}
	for i, step := range steps {
		files[strconv.Itoa(i+1)+"_step.up.sql"] = &fstest.MapFile{Data: []byte(step)}
	}
	return postgres.MigrateUp(ctx, *config, files)
}

func inBackground(run func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- run() }()
	return done
}

// awaitWaiters waits until count sessions of the database wait for a lock.
func awaitWaiters(t *testing.T, url string, count int) {
	t.Helper()
	const waiters = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
	require.Eventually(t, func() bool { return testenv.Query[int](t, url, waiters)[0] == count }, time.Minute, 10*time.Millisecond)
}

func versionOf(t *testing.T, url string) []string {
	t.Helper()
	return testenv.Query[string](t, url, "SELECT (version, dirty)::text FROM quotaline_migrations")
}

func connect(t *testing.T, url string, statements string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	_, err = conn.Exec(t.Context(), statements)
	require.NoError(t, err)
	return conn
}

// blockedMigration is a migration that runs for as long as another session holds advisory lock 1.
const blockedMigration = "CREATE TABLE second (); SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(1) -- and no line end"

func TestInstancesMigrateTogether(t *testing.T) {
	url := testenv.Database(t)
	var starting sync.WaitGroup
	for range 5 {
		starting.Go(func() {
			if db, err := postgres.Open(t.Context(), url); assert.NoError(t, err) {
				db.Close()
			}
		})
	}
	starting.Wait()
	assert.Equal(t, []int64{1}, testenv.Query[int64](t, url, "SELECT count(*) FROM installation"))
}

func TestAnInterruptedMigrationNeedsNoRepair(t *testing.T) {
	for name, interrupt := range map[string]func(t *testing.T, url string, disconnect func()){
		"Postgres is killed": func(t *testing.T, url string, _ func()) {
			testenv.Execute(t, url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
		},
		"the instance is killed, and Postgres goes on": func(_ *testing.T, _ string, disconnect func()) { disconnect() },
	} {
		t.Run(name, func(t *testing.T) {
			url := testenv.Database(t)
			holder := connect(t, url, "SELECT pg_advisory_lock(1)")
			ctx, disconnect := context.WithCancel(t.Context())
			defer disconnect()
			first := inBackground(func() error { return migrateTo(ctx, url, "CREATE TABLE first ()", blockedMigration) })
			awaitWaiters(t, url, 1)
			interrupt(t, url, disconnect)
			require.Error(t, <-first)
			assert.Equal(t, []string{"(1,f)"}, versionOf(t, url))

			require.NoError(t, holder.Close(t.Context()))
			require.NoError(t, migrateTo(t.Context(), url, "CREATE TABLE first ()", blockedMigration, "DROP TABLE first, second"))
			assert.Equal(t, []string{"(3,f)"}, versionOf(t, url))
		})
	}
}

func TestEachMigrationThatTheFirstReleaseLeftDirtyIsResumed(t *testing.T) {
	names, err := fs.Glob(migrations.Files, "000[1-6]_*")
	require.NoError(t, err)
	require.Len(t, names, 6)
	var released []string
	for _, name := range names {
		text, err := fs.ReadFile(migrations.Files, name)
		require.NoError(t, err)
		released = append(released, string(text))
	}
	for dirty := 1; dirty <= len(released); dirty++ {
		for _, applied := range []int{dirty - 1, dirty} {
			url := testenv.Database(t)
			testenv.Execute(t, url, released[:applied]...)
			testenv.Execute(t, url, "CREATE TABLE quotaline_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL)",
				"INSERT INTO quotaline_migrations VALUES ("+strconv.Itoa(dirty)+", true)")
			require.NoError(t, migrateTo(t.Context(), url, released...), "%d is dirty and %d applied", dirty, applied)
			assert.Equal(t, []string{"(6,f)"}, versionOf(t, url))
			assert.Equal(t, []int{1}, testenv.Query[int](t, url, "SELECT count(reservation_secret) FROM installation, event_scans"))
		}
	}
}

func TestAFailedMigrationNamesItsCauseAndChangesNothing(t *testing.T) {
	url := testenv.Database(t)
	err := migrateTo(t.Context(), url, "CREATE TABLE first ()", "CREATE TABLE second (); CREATE TABLE first ()")
	require.ErrorContains(t, err, `migration 2: ERROR: relation "first" already exists`)
	require.NoError(t, migrateTo(t.Context(), url, "CREATE TABLE first ()", "CREATE TABLE second ()"))
}

func TestASecondInstanceWaitsForAMigrationUntilItIsStopped(t *testing.T) {
	url := testenv.Database(t)
	holder := connect(t, url, "SELECT pg_advisory_lock(1)")
	start := func(ctx context.Context) <-chan error {
		return inBackground(func() error { return migrateTo(ctx, url, blockedMigration) })
	}
	first := start(t.Context())
	awaitWaiters(t, url, 1)
	ctx, stop := context.WithCancel(t.Context())
	patient, stopped := start(t.Context()), start(ctx)
	awaitWaiters(t, url, 3)

	stop()
	require.Error(t, <-stopped)
	require.NoError(t, holder.Close(t.Context()))
	require.NoError(t, <-first)
	require.NoError(t, <-patient)
}

func TestAMigrationThatWaitsForATableLetsOthersUseIt(t *testing.T) {
	url := testenv.Database(t)
	require.NoError(t, migrateTo(t.Context(), url, "CREATE TABLE first ()"))
	backup := connect(t, url, "BEGIN; SELECT FROM first")
	migrated := inBackground(func() error { return migrateTo(t.Context(), url, "", "ALTER TABLE first ADD added int") })
	awaitWaiters(t, url, 1)

	connect(t, url, "SET lock_timeout = '1min'; INSERT INTO first DEFAULT VALUES")
	require.NoError(t, backup.Close(t.Context()))
	require.NoError(t, <-migrated)
	assert.Equal(t, []int{0}, testenv.Query[int](t, url, "SELECT count(added) FROM first"))
}

func TestANewerSchemaOpensUnlessItIsMarkedUnsafe(t *testing.T) {
	_, url := open(t)
	testenv.Execute(t, url, "UPDATE quotaline_migrations SET version = 9999")
	db, err := postgres.Open(t.Context(), url)
	require.NoError(t, err)
	db.Close()
	assert.Equal(t, []string{"(9999,f)"}, versionOf(t, url))

	testenv.Execute(t, url, "INSERT INTO features VALUES ('schema_9999', 'usage in another layout')")
	_, err = postgres.Open(t.Context(), url)
	require.ErrorContains(t, err, "needs a newer Quotaline, since it uses usage in another layout")
}
