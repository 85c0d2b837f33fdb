package usage

import (
	"bytes"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
	"github.com/quotaline/quotaline/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAFullBufferKeepsCountingItsRowsAndSaysWhatItDropped(t *testing.T) {
	url := testenv.Database(t)
	db, err := postgres.Open(t.Context(), url)
	require.NoError(t, err)
	defer db.Close()
	var log bytes.Buffer
	recorder := NewRecorder(db, slog.New(slog.NewTextHandler(&log, nil)))
	recorder.capacity = 2

	for _, plan := range []string{"a", "b", "c", "a", "d"} {
		recorder.Record(&Decision{Scope: model.Scope{Plan: plan}, At: testenv.Time("2026-03-10T12:00:00Z")})
	}
	require.NoError(t, recorder.Flush(t.Context()))

	assert.Equal(t, []string{"a2", "b1"}, testenv.Query[string](t, url, "SELECT plan_id || requests FROM usage_minutes WHERE plan_id <> '' ORDER BY 1"))
	assert.Contains(t, log.String(), "checks=2")
}
