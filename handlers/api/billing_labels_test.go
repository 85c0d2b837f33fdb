package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	recorder "github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func projectCheck(project string) recorder.Decision {
	return recorder.Decision{Requests: 1, Cost: 2, Units: model.Units{"tokens": 3}, Labels: labels{"project": project}}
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
	recordElsewhere(t, q, "acme", projectCheck("alpha"), projectCheck("alpha"), projectCheck("beta"))
	q.Clock.Advance(time.Second)
	recordElsewhere(t, q, "acme", projectCheck("beta"))

	const february = "2026-02&by=label:project"
	assert.Equal(t, []model.Group{projectGroup("beta", 1)}, billingOf(q, "current&by=label:project")[0].Groups)
	assert.Equal(t, []model.Group{projectGroup("alpha", 2), projectGroup("beta", 1)}, billingOf(q, february)[0].Groups)

	q.Clock.Advance(model.FinalAfter)
	final := billingOf(q, february)[0]
	require.True(t, final.Final)
	require.NoError(t, databaseOf(t, q).Expire(t.Context(), q.Clock.Now(), time.Hour))
	assert.Equal(t, final, billingOf(q, february)[0])
	assert.Len(t, final.Groups, 2)
	assert.NotContains(t, q.API("GET /billing?period=2026-02", "").Body, "groups")
}

func TestTheBillByLabelAsCSV(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "plans: [{name: free}]\naccounts: [{name: acme, plan: free}, {name: idle, plan: free}]")
	recordElsewhere(t, q, "acme", projectCheck("=1+1"), projectCheck("=1+1"))
	q.Passes(1, `{"account": "acme"}`)

	const period = ",,free,UTC,2026-03-01T00:00:00Z,2026-04-01T00:00:00Z,"
	export := q.API("GET /billing?by=label:Project&format=csv", "").Expect(http.StatusOK)
	assert.Equal(t, "account,display_name,plan,time_zone,start,end,allowed,refused,cost,group,exact,final,external_id,units.tokens\n"+
		"acme"+period+"2,0,4,'=1+1,false,false,,6\n"+
		"acme"+period+"1,0,1,unknown,false,false,,\n"+
		"idle"+period+"0,0,0,unknown,false,false,,\n", export.Body)
	assert.Equal(t, []model.Group{}, billingOf(q, "current&by=label:project")[1].Groups)
}
