package release_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// This build migrates the schema and then stops, so that every later write comes from the release.
func TestTheReleaseWorksOnTheMigratedSchema(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		want := runSession(t, r.serve(t, harness.NewStores(t)), nil)

		stores := harness.NewStores(t)
		released := r.serve(t, stores)
		tables := tablesOf(t, stores)
		before := schemaOf(t, stores, tables)
		require.NoError(t, serve(t, harness.Binary(), stores).Stop())
		assertCompatible(t, r, before.changesIn(schemaOf(t, stores, tables)))

		migratedAt := query(t, stores, "SELECT pg_current_xact_id()::xid::text")[0]
		assertCompatible(t, r, want.observed.changesIn(runSession(t, released, want.pages).observed))
		for _, table := range tables {
			written := fmt.Sprintf("SELECT 'yes' FROM %s WHERE age(xmin) < age('%s'::xid) LIMIT 1", table, migratedAt)
			harness.WaitUntil(t, "the release writes to "+table, func() bool { return len(query(t, stores, written)) > 0 })
		}

		require.NoError(t, stores.Redis.Client.FlushAll(t.Context()).Err())
		harness.WaitUntil(t, "the release restores quotas", func() bool {
			return strings.Contains(released.Stderr(), "restored quotas from their checkpoints")
		})
		require.NoError(t, released.Stop())
		assert.Empty(t, errorsIn(released))
	})
}

func query(t *testing.T, stores harness.Stores, sql string) []string {
	t.Helper()
	return testenv.Query[string](t, stores.DatabaseURL, sql)
}

var errorLine = regexp.MustCompile(`(?m)^.* level=(ERROR|WARN) .*$`)

func errorsIn(instance *harness.Instance) []string {
	return errorLine.FindAllString(instance.Stderr(), -1)
}

func tablesOf(t *testing.T, stores harness.Stores) []string {
	t.Helper()
	return query(t, stores, "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'quotaline_migrations'")
}

// schemaOf takes a snapshot of the tables' definitions. It protects the SQL that a session cannot
// make the release run, such as deleting old rows, or deleting a row that a new table refers to.
func schemaOf(t *testing.T, stores harness.Stores, tables []string) snapshot {
	t.Helper()
	schema := snapshot{}
	for _, table := range tables {
		for _, part := range query(t, stores, fmt.Sprintf(`
			SELECT format('column %%s %%s', column_name, udt_name) FROM information_schema.columns WHERE table_name = '%[1]s' AND table_schema = 'public'
			UNION ALL SELECT indexdef FROM pg_indexes WHERE tablename = '%[1]s'
			UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = to_regclass('%[1]s')`, table)) {
			schema[table+": "+part] = ""
		}
		schema[table+": columns that an insert must set"] = strings.Join(query(t, stores, fmt.Sprintf(`
			SELECT attname::text FROM pg_attribute
			WHERE attrelid = to_regclass('%s') AND attnum > 0 AND attnotnull AND NOT atthasdef AND attidentity = '' ORDER BY 1`, table)), ", ")
		schema[table+": tables that can block a delete"] = strings.Join(query(t, stores, fmt.Sprintf(`
			SELECT conrelid::regclass::text FROM pg_constraint
			WHERE confrelid = to_regclass('%s') AND confdeltype IN ('a', 'r') ORDER BY 1`, table)), ", ")
	}
	return schema
}

func TestABreakOfTheSchemaIsDetected(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	require.NoError(t, firstRelease.serve(t, stores).Stop())
	tables := tablesOf(t, stores)
	before := schemaOf(t, stores, tables)
	for _, change := range []struct{ migration, want string }{
		{"ALTER TABLE tokens ADD expires_at timestamptz, ADD uses bigint NOT NULL DEFAULT 0", ""},
		{"CREATE TABLE notes (account_id bigint NOT NULL REFERENCES accounts ON DELETE CASCADE)", ""},
		{"CREATE TABLE credits (account_id bigint REFERENCES accounts)", "accounts: tables that can block a delete"},
		{"ALTER TABLE sessions ADD address text NOT NULL", "sessions: columns that an insert must set"},
		{"ALTER TABLE refusals RENAME at TO refused_at", "refusals: column at timestamptz: removed"},
		{"ALTER TABLE usage_days DROP CONSTRAINT usage_days_pkey", "usage_days: PRIMARY KEY"},
		{"DROP TABLE sweeps", "sweeps: column due_at timestamptz: removed"},
	} {
		testenv.Execute(t, stores.DatabaseURL, change.migration)
		assertDetected(t, change.want, before.changesIn(schemaOf(t, stores, tables)))
	}
}

// The release reads this table by position, so even a column that may be null breaks it.
func TestABreakOfTheReleasesSQLShowsInItsLog(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	released := firstRelease.serve(t, stores)
	testenv.Execute(t, stores.DatabaseURL, "ALTER TABLE quota_checkpoints ADD note text")
	released.Apply(t, sessionConfig)
	released.Check(t, "the-main-secret-of-acme")
	require.NoError(t, stores.Redis.Client.FlushAll(t.Context()).Err())
	harness.WaitUntil(t, "an error is logged", func() bool { return len(errorsIn(released)) > 0 })
}
