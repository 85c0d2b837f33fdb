package usage

import (
	"bytes"
	"fmt"
	"log/slog"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAFullBufferKeepsCountingItsRowsAndLogsWhatItDropped(t *testing.T) {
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

func TestABacklogIsStoredInBatchesAndEachBatchOnce(t *testing.T) {
	url := testenv.Database(t)
	db, err := postgres.Open(t.Context(), url)
	require.NoError(t, err)
	defer db.Close()
	recorder := NewRecorder(db, slog.Default())
	for n := range batchRows + 2 {
		recorder.Record(&Decision{Scope: model.Scope{Plan: strconv.Itoa(n)}, At: testenv.Time("2026-03-10T12:00:00Z")})
	}
	stored := func() int64 {
		return testenv.Query[int64](t, url, "SELECT coalesce(sum(requests), 0)::bigint FROM usage_minutes WHERE plan_id <> ''")[0]
	}

	testenv.Execute(t, url, fmt.Sprintf("ALTER TABLE usage_minutes ADD CONSTRAINT blocked CHECK (plan_id <> '%d')", batchRows))
	require.ErrorContains(t, recorder.Flush(t.Context()), "blocked")
	waiting, _ := recorder.Backlog()
	assert.Equal(t, 2, waiting)
	assert.EqualValues(t, batchRows, stored())

	testenv.Execute(t, url, "ALTER TABLE usage_minutes DROP CONSTRAINT blocked")
	require.NoError(t, recorder.Flush(t.Context()))
	assert.EqualValues(t, batchRows+2, stored())
}
