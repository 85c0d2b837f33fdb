package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func projectCheck(project string) string {
	return paid + `"cost": 2, "units": {"tokens": 3}, "labels": {"project": "` + project + `"}}`
}

func projectGroup(project string, checks int64) model.Group {
	return model.Group{Name: project, Tally: model.Tally{Allowed: checks, Cost: 2 * checks}, Units: model.Units{"tokens": 3 * checks}}
}

func TestALinesGroupsFollowItsBoundsAndOutliveHistory(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: free}]
accounts: [{name: acme, plan: free, time_zone: Asia/Kathmandu, billing_anchor: "2026-01-20 09:10:42"}]`)
	q.Clock.Set("2026-03-20T03:25:41Z")
	q.Passes(2, projectCheck("alpha"))
	q.Passes(1, projectCheck("beta"))
	q.Clock.Advance(time.Second)
	q.Passes(1, projectCheck("beta"))

	const february = "2026-02&by=label:project"
	assert.Equal(t, []model.Group{projectGroup("beta", 1)}, billingOf(q, "current&by=label:project")[0].Groups)
	assert.Equal(t, []model.Group{projectGroup("alpha", 2), projectGroup("beta", 1)}, billingOf(q, february)[0].Groups)

	q.Clock.Advance(model.FinalAfter)
	final := billingOf(q, february)[0]
	require.True(t, final.Final)
	require.NoError(t, databaseOf(t, q).DeleteExpired(t.Context(), q.Clock.Now(), time.Hour))
	assert.Equal(t, final, billingOf(q, february)[0])
	assert.Len(t, final.Groups, 2)
	assert.NotContains(t, q.API("GET /billing?period=2026-02", "").Body, "groups")
}

func TestWhatHistoryLacksOfAnExactLineIsUnknown(t *testing.T) {
	q := startBilled(t)
	restore := discardUsage(t, q)
	q.Passes(3, projectCheck("alpha"))
	billingOf(q, "")
	restore()
	q.Passes(2, projectCheck("alpha"))

	line := billingOf(q, "current&by=label:project")[0]
	assert.True(t, line.Exact)
	assert.Equal(t, []model.Group{projectGroup(model.Unknown, 3), projectGroup("alpha", 2)}, line.Groups)
}

func TestABilledUnitIsNeverOther(t *testing.T) {
	q := startBilled(t)
	for n := range model.MaxUnitsPerDay + 1 {
		q.Passes(1, fmt.Sprintf(paid+`"units": {"unit%d": 1}}`, n))
	}
	q.Passes(1, projectCheck("alpha"))
	line := billingOf(q, "current&by=label:project")[0]
	assert.Subset(t, line.Units, model.Units{"tokens": 3, model.Other: 1})
	assert.Contains(t, line.Groups, projectGroup("alpha", 1))
	assert.Equal(t, line.Units, usageOf(q, "/accounts/acme/usage").Units)
}

func TestTheBillByLabelAsCSV(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "plans: [{name: free}]\naccounts: [{name: acme, plan: free}, {name: idle, plan: free}]")
	q.Passes(2, projectCheck("=1+1"))
	q.Passes(1, `{"account": "acme"}`)

	const period = ",,free,UTC,2026-03-01T00:00:00Z,2026-04-01T00:00:00Z,"
	export := q.API("GET /billing?by=label:Project&format=csv", "").Expect(http.StatusOK)
	assert.Equal(t, "account,display_name,plan,time_zone,start,end,allowed,refused,cost,group,exact,final,external_id,units.tokens\n"+
		"acme"+period+"2,0,4,'=1+1,false,false,,6\n"+
		"acme"+period+"1,0,1,unknown,false,false,,\n"+
		"idle"+period+"0,0,0,unknown,false,false,,\n", export.Body)
	assert.Equal(t, []model.Group{}, billingOf(q, "current&by=label:project")[1].Groups)
}
