package postgres_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

var (
	novelty = model.Feature{Name: "novelty", Description: "something new"}
	older   = postgres.Heartbeat{ID: "1", Name: "older:8080"}
	newer   = postgres.Heartbeat{ID: "2", Name: "newer:8080", Features: []model.Feature{novelty}}
)

func join(t *testing.T, db *postgres.DB, beat postgres.Heartbeat) error {
	t.Helper()
	_, _, err := db.Join(t.Context(), beat, time.Second)
	return err
}

func useNewFeature(t *testing.T, db *postgres.DB) error {
	t.Helper()
	return db.Write(t.Context(), func(tx *postgres.Tx) error { return tx.UseFeature(t.Context(), novelty) })
}

func TestAFeatureWaitsUntilOlderInstancesAreGone(t *testing.T) {
	for name, going := range map[string]string{
		"it leaves":                "DELETE FROM instances WHERE id = '1'",
		"it is silent for an hour": "UPDATE instances SET seen_at = now() - interval '61 minutes' WHERE id = '1'",
	} {
		t.Run(name, func(t *testing.T) {
			db, url := open(t)
			require.NoError(t, join(t, db, older))
			require.NoError(t, join(t, db, newer))
			testenv.Execute(t, url, "UPDATE instances SET seen_at = now() - interval '50 minutes'")

			err := useNewFeature(t, db)
			require.ErrorIs(t, err, model.ErrConflict)
			require.ErrorContains(t, err, "uses something new, which an older Quotaline at older:8080 does not understand")
			assert.Empty(t, testenv.Query[string](t, url, "SELECT name FROM features"))

			testenv.Execute(t, url, going)
			require.NoError(t, useNewFeature(t, db))
			require.ErrorContains(t, join(t, db, older), "needs a newer Quotaline, since it uses something new")
			require.NoError(t, join(t, db, newer))
		})
	}
}

func TestAnOlderInstanceCannotJoinDuringAFeaturesFirstUse(t *testing.T) {
	db, url := open(t)
	var joined <-chan error
	require.NoError(t, db.Write(t.Context(), func(tx *postgres.Tx) error {
		err := tx.UseFeature(t.Context(), novelty)
		joined = inBackground(func() error { return join(t, db, older) })
		awaitWaiters(t, url, 1)
		return err
	}))
	require.ErrorContains(t, <-joined, "needs a newer Quotaline")
}
