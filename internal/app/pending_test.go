package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestPendingChargesAreAppliedOnceByAnotherInstance(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: monthly, limit: 100, window: month}]}]
accounts: [{name: acme, plan: basic}, {name: deleted-before, plan: basic}, {name: deleted-after, plan: basic}]`)
	const byUser = `{"plan": "basic", "user": "u1"`
	database, survivor := q.Config.DatabaseURL, q.Peer()
	owners := func() []string {
		return testenv.Query[string](t, database, "SELECT DISTINCT coalesce(name, '') FROM pending_charges LEFT JOIN accounts a ON a.id = account_id")
	}
	require.Equal(t, 3, q.Passes(3, `{"account": "acme"}`))
	q.API("GET /billing", "").Expect(http.StatusOK) // saves the checkpoint

	require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	for _, subject := range []string{`{"account": "acme"`, `{"account": "deleted-before"`, `{"account": "deleted-after"`, byUser} {
		require.True(t, q.Check(subject+`, "cost": 20}`).Expect(http.StatusOK).Answer().Degraded)
	}
	q.API("DELETE /accounts/deleted-before", "").Expect(http.StatusNoContent)
	q.Stop()
	assert.ElementsMatch(t, []string{"acme", "deleted-after", ""}, owners())
	survivor.API("DELETE /accounts/deleted-after", "").Expect(http.StatusNoContent)
	assert.ElementsMatch(t, []string{"acme", ""}, owners())

	// The copies simulate an instance that dies between applying a charge and deleting it.
	testenv.Execute(t, database, "INSERT INTO pending_charges (account_id, data) SELECT account_id, data FROM pending_charges")
	require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
	require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	apptest.Eventually(t, "the charges are applied", func() bool { return len(owners()) == 0 })
	assert.EqualValues(t, 23, survivor.Check(`{"account": "acme", "peek": true}`).Answer().Rules[0].Used)
	assert.EqualValues(t, 20, survivor.Check(byUser + `, "peek": true}`).Answer().Rules[0].Used)
	assert.Equal(t, []int64{23}, testenv.Query[int64](t, database, "SELECT charged FROM quota_checkpoints"))
	assert.Contains(t, survivor.API("GET /billing", "").Body, `"allowed":4,"refused":0,"cost":23`)
}
