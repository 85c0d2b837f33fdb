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

var noon = testenv.Time("2026-03-10T12:00:00Z")

func batch(sequence int64, minute time.Time, requests, cost int64) *postgres.UsageBatch {
	return &postgres.UsageBatch{Writer: "w", Sequence: sequence, Rows: []postgres.UsageRow{{
		Scope: model.Scope{AccountID: 1, KeyID: 2}, Minute: minute, Requests: requests, Cost: cost,
		Billing: model.Period{Start: noon, End: noon.AddDate(0, 1, 0)},
	}}}
}

func TestARetriedFlushCountsOnceAndRollUpsKeepThePeakMinute(t *testing.T) {
	db, url := open(t)
	for _, b := range []*postgres.UsageBatch{
		batch(1, noon, 3, 30), batch(1, noon, 3, 30), batch(2, noon, 4, 40), batch(3, noon.Add(time.Minute), 5, 90), batch(2, noon, 4, 40),
	} {
		require.NoError(t, db.AddUsage(t.Context(), b))
	}
	for _, table := range []string{"usage_hours", "usage_days"} {
		assert.Equal(t, []string{"(0,12,160,7,90)", "(2,12,160,7,90)"},
			testenv.Query[string](t, url, "SELECT (key_id, requests, cost, peak_requests, peak_cost)::text FROM "+table+" ORDER BY 1"))
	}
	assert.Equal(t, []int64{160}, testenv.Query[int64](t, url, "SELECT cost FROM billing_totals"))
}

func TestHugeCostsSaturate(t *testing.T) {
	db, url := open(t)
	for sequence := range int64(4) {
		require.NoError(t, db.AddUsage(t.Context(), batch(sequence, noon, 1, model.MaxCost)))
	}
	assert.Equal(t, []int64{model.MaxCost}, testenv.Query[int64](t, url, "SELECT cost FROM billing_totals"))
}

func TestEachGrainExpiresInTurn(t *testing.T) {
	const day = 24 * time.Hour
	db, url := open(t)
	require.NoError(t, db.AddUsage(t.Context(), batch(1, noon, 1, 1)))
	for _, c := range []struct {
		age  time.Duration
		kept string
	}{{day, "(2,2,2,1)"}, {2 * day, "(0,2,2,1)"}, {36 * day, "(0,0,2,1)"}, {101 * day, "(0,0,0,1)"}} {
		require.NoError(t, db.Expire(t.Context(), noon.Add(c.age), 100*day))
		assert.Equal(t, []string{c.kept}, testenv.Query[string](t, url, `SELECT (
			(SELECT count(*) FROM usage_minutes), (SELECT count(*) FROM usage_hours),
			(SELECT count(*) FROM usage_days), (SELECT count(*) FROM billing_totals))::text`))
	}
}
