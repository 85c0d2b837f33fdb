package apptest

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

var (
	templateMu  sync.Mutex
	templateURL string
)

// migratedDatabase returns the URL of a new database that has the current schema. Copying a template
// is faster than running the migrations for every test.
func migratedDatabase(tb testing.TB) string {
	tb.Helper()
	url := testenv.CopyDatabase(tb, template(tb))
	// Each installation has its own random Redis prefix and secrets.
	testenv.Execute(tb, url, "DELETE FROM installation; INSERT INTO installation DEFAULT VALUES")
	return url
}

// template returns the URL of the database that tests copy. The first call migrates it.
func template(tb testing.TB) string {
	tb.Helper()
	templateMu.Lock()
	defer templateMu.Unlock()
	if templateURL == "" {
		url := testenv.Database(tb)
		db, err := postgres.Open(tb.Context(), url)
		require.NoError(tb, err)
		db.Close()
		templateURL = url
	}
	return templateURL
}
