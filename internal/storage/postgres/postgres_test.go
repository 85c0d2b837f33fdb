package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func open(t *testing.T) (*postgres.DB, string) {
	t.Helper()
	url := testenv.Database(t)
	db, err := postgres.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db, url
}

func TestARestoredDatabaseIsReadWhole(t *testing.T) {
	db, _ := open(t)
	changes, err := db.ChangesSince(t.Context(), 0, nil)
	require.NoError(t, err)
	assert.Nil(t, changes)

	changes, err = db.ChangesSince(t.Context(), 7, nil)
	require.NoError(t, err)
	assert.True(t, changes.Full)
}
