package release_test

import (
	"net/http"
	"net/http/cookiejar"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/ssotest"
)

// The first release supports none of the features that the upgrade gate holds back.
func TestNewFeaturesWaitUntilTheReleaseHasStopped(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	released := firstRelease.serve(t, stores)
	current := serve(t, harness.Binary(), stores)
	a := newAccount(t, monthlyHundred, released, current)
	rotate, overlap := "/accounts/"+a.name+"/keys/main/rotate", `{"overlap_seconds": 3600}`
	overrides := "/accounts/" + a.name + "/overrides"
	keys, credits := "/accounts/"+a.name+"/keys", "/accounts/"+a.name+"/credits"
	current.Admin(t, http.MethodPost, rotate, overlap)
	current.Admin(t, http.MethodPost, overrides, `{"rule": "monthly", "limit": 500}`)
	current.Admin(t, http.MethodPut, "/plans/later", `{}`)

	writes := []struct{ method, path, body, reason string }{
		{http.MethodPut, "/plans/web", `{"rules": [{"name": "login", "limit": 5, "window": "1m", "routes": ["/login.{format}"]}]}`, "part of a segment"},
		{http.MethodPost, "/config/apply", `plans: [{name: app, costs: [{route: "/login.{format}", cost: 5}]}]`, "part of a segment"},
		{http.MethodPost, rotate, overlap, "more than one old secret"},
		{http.MethodPost, overrides, `{"rule": "monthly", "limit": 900, "expires_at": "2099-01-01"}`, "more than one limit override"},
		{http.MethodPut, "/plans/sold", `{"upgrade_url": "https://example.com/buy?account={account}"}`, "in an upgrade_url"},
		{http.MethodPatch, "/accounts/" + a.name, `{"next_plan": {"plan": "later", "at": "2099-01-01"}}`, "a scheduled change of plan"},
		{http.MethodPut, "/plans/when", `{"rules": [{"name": "large", "limit": 5, "window": "1m", "when": {"model": "large"}}]}`, "uses labels"},
		{http.MethodPut, "/plans/by", `{"rules": [{"name": "models", "limit": 5, "window": "1m", "by": "model"}]}`, "uses labels"},
		{http.MethodPost, "/config/apply", `plans: [{name: limits, rules: [{name: models, limit: 5, window: 1m, by: model, limits: {small: 9}}]}]`, "uses labels"},
		{http.MethodPut, "/plans/included", `{"rules": [{"name": "monthly", "included": 5, "window": "month"}]}`, "uses overage"},
		{http.MethodPut, "/plans/priced", `{"prices": [{"each": "$0.01"}]}`, "uses money"},
		{http.MethodPost, "/config/apply", `plans: [{name: prepaid, prepaid: true, prices: [{each: $0.01}]}]`, "uses money"},
		{http.MethodPost, keys, `{"name": "labelled", "labels": {"project": "search"}}`, "uses labels"},
		{http.MethodPatch, keys + "/main", `{"labels": {"project": "search"}}`, "uses labels"},
		{http.MethodPost, keys, `{"name": "capped", "spend_budget": "$5"}`, "uses money"},
		{http.MethodPatch, "/accounts/" + a.name, `{"low_balance": "$5"}`, "uses money"},
		{http.MethodPost, credits, `{"id": "payment", "amount": "$20"}`, "uses money"},
		{http.MethodPut, "/plans/free", `{"default": true}`, "a default plan"},
		{http.MethodPut, "/plans/open", `{"signup": true}`, "a plan for sign-up"},
		{http.MethodPost, "/tokens", `{"name": "web", "role": "provision"}`, "the role provision"},
		{http.MethodPost, "/tokens", `{"name": "brief", "role": "check", "expires_at": "2099-01-01"}`, "a token that expires"},
		{http.MethodPost, keys, `{"name": "paused", "paused": true}`, "a key that is paused"},
		{http.MethodPost, keys, `{"name": "reader", "routes": ["GET /*"]}`, "has routes, networks or origins"},
		{http.MethodPatch, "/settings", `{"key_sources": ["basic"]}`, "key_sources"},
		{http.MethodPatch, "/settings", `{"cors_origins": ["*"]}`, "cors_origins"},
		{http.MethodPost, "/networks", `{"cidr": "203.0.113.0/24", "action": "block"}`, "a blocked or exempt network"},
		{http.MethodPost, "/config/apply", `networks: [{cidr: 192.0.2.0/24, action: exempt}]`, "a blocked or exempt network"},
	}
	config := current.Admin(t, http.MethodGet, "/config?hashes=true", "")
	for _, write := range writes {
		status, body := current.Call(t, write.method, "/api/v1"+write.path, write.body)
		assert.Equal(t, http.StatusConflict, status, "%s: %s", write.path, body)
		assert.Contains(t, string(body), write.reason)
		assert.Contains(t, string(body), "an older Quotaline")
	}
	assert.Equal(t, string(config), string(current.Admin(t, http.MethodGet, "/config?hashes=true", "")), "nothing was stored")
	assert.NotContains(t, string(current.Admin(t, http.MethodGet, credits, "")), "payment")
	assert.Zero(t, current.Balance(t, a.name))

	require.NoError(t, released.Stop())
	assert.Empty(t, errorsIn(released))
	for _, write := range writes {
		current.Admin(t, write.method, write.path, write.body)
	}
	answer := current.Check(t, a.secret)
	require.True(t, answer.Allowed, "the first secret keeps its overlap")
	assert.EqualValues(t, 900, answer.Limit)
	assert.EqualValues(t, 20_000_000, current.Balance(t, a.name).Balance)
}

// When it applies a list of overrides, the release keeps one top-up for each rule and period.
func TestTopUpsMergeUntilTheReleaseHasStopped(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	released := firstRelease.serve(t, stores)
	current := serve(t, harness.Binary(), stores)
	a := newAccount(t, monthlyHundred, released, current)
	topUp := func(amount string) string {
		return string(current.Admin(t, http.MethodPost, "/accounts/"+a.name+"/top-ups", `{"rule": "monthly", "amount": `+amount+`}`))
	}

	topUp("1000")
	topUp("5000")
	released.Admin(t, http.MethodPost, "/config/apply", "accounts: [{name: "+a.name+", overrides: []}]")
	require.NoError(t, released.Stop())

	account := topUp("7")
	assert.Contains(t, account, `"extra":6000`)
	assert.Contains(t, account, `"extra":7`)
}

func TestTheReleaseKeepsTheDetailsOfAnAccountThatItUpdates(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	released := firstRelease.serve(t, stores)
	current := serve(t, harness.Binary(), stores)
	path := "/accounts/" + newAccount(t, monthlyHundred, released, current).name
	const details = `"external_id":"cus_1","emails":["ann@example.com"],"metadata":{"crm":"7"}`

	current.Admin(t, http.MethodPatch, path, "{"+details+"}")
	released.Admin(t, http.MethodPatch, path, `{"display_name": "Edited"}`)
	assert.Contains(t, string(current.Admin(t, http.MethodGet, path, "")), details)
}

// The release takes an admin without a password for none, and would offer anyone who reads its output to create one.
func TestSingleSignOnWaitsUntilTheReleaseHasStopped(t *testing.T) {
	t.Parallel()
	stores, provider := harness.NewStores(t), ssotest.Start(t)
	released := firstRelease.serve(t, stores)
	current := stores.Serve(harness.SSOFlags(provider)...).Start(t)
	signIn := func() int {
		jar, err := cookiejar.New(nil)
		require.NoError(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, current.URL+"/console/sso", nil)
		require.NoError(t, err)
		provider.QueueUser(ssotest.Person("ann", "admins"))
		response, err := (&http.Client{Jar: jar}).Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	assert.Equal(t, http.StatusConflict, signIn())
	assert.NotContains(t, string(current.Admin(t, http.MethodGet, "/operators", "")), "ann")
	require.NoError(t, released.Stop())
	assert.Equal(t, http.StatusOK, signIn())
}
