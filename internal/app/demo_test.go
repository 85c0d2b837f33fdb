package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestTheDemoHasAMonthOfHistoryOnce(t *testing.T) {
	q := apptest.Start(t, "", func(i *apptest.Instance) { i.Config.Demo = true })
	lastMonth := func() report.History {
		return apptest.Decode[report.History](q.API("GET /accounts/sample-airline/usage?from=2026-02-09&to=2026-03-10", ""))
	}
	before := lastMonth()
	require.Len(t, before.Series, 29)
	for _, day := range before.Series {
		assert.Greater(t, day.Allowed, int64(500_000), day.Start)
	}

	near := apptest.Decode[report.Overview](q.API("GET /overview", "")).NearQuota
	require.Len(t, near, 1)
	billed := apptest.Decode[report.List[model.BillingTotal]](q.API("GET /accounts/"+near[0].Account+"/billing-periods", "")).Items[0]
	assert.InEpsilon(t, billed.Cost, near[0].Used, 0.001, "the counter matches the history, but for live traffic")

	assert.Regexp(t, "request.created.*key.refusals_high.*quota.threshold_crossed", q.API("GET /events", "").Body)
	shadowed := apptest.Decode[report.PlanShadows](q.API("GET /plans/business/shadow-refusals", "")).Rules[0]
	assert.EqualValues(t, 2, shadowed.AccountCount)

	q.Clock.Advance(time.Minute)
	restarted := q.Peer()
	assert.Equal(t, before, lastMonth())
	assert.Contains(t, restarted.Visitor().Enter(apptest.LinkIn(restarted.Out.String())).Get("/console").Expect(http.StatusOK).Text(), "Demo data")
}
