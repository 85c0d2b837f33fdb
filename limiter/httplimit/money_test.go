package httplimit_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/httplimit"
	"github.com/quotaline/quotaline/limiter/memstore"
)

// A request reserves 1,000 tokens of the large model, at a cent each, from a balance of $12.
var (
	largeModel = map[string]string{"model": "large"}
	estimate   = map[string]int64{"tokens": 1000}
)

func prepaidLocal(t *testing.T) *httplimit.Middleware {
	t.Helper()
	plan, err := limiter.NewPlan("prepaid", nil)
	require.NoError(t, err)
	plan, err = plan.WithPrices(limiter.Price{When: limiter.Selector{"model": {"large"}}, PerMillion: map[string]int64{"tokens": 10_000_000_000}})
	require.NoError(t, err)
	plan, err = plan.Prepaid()
	require.NoError(t, err)
	limits := limiter.New(memstore.New())
	require.NoError(t, limits.SetBalances(t.Context(), []limiter.Balance{{Account: "acme", Granted: 12_000_000, Version: 1}}))
	return httplimit.Local(limits, func(*http.Request) limiter.Request {
		return limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "acme"}, Labels: largeModel, Units: estimate, Reserve: true}
	})
}

func prepaidRemote(t *testing.T) *httplimit.Middleware {
	t.Helper()
	q := apptest.Start(t, `
plans: [{name: prepaid, prepaid: true, prices: [{when: {model: large}, per_million: {tokens: $10000}}]}]
accounts: [{name: acme, plan: prepaid}]`)
	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$12"}`).Expect(http.StatusCreated)
	limit, err := httplimit.Remote(q.URL, apptest.Token, func(*http.Request) httplimit.Check {
		return httplimit.Check{Account: "acme", Labels: largeModel, Units: estimate, Reserve: true}
	}, longTimeout)
	require.NoError(t, err)
	return limit
}

func TestFinalUnitsAreDrawnFromTheBalanceAtTheirPrice(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]*httplimit.Middleware{"local": prepaidLocal(t), "remote": prepaidRemote(t)} {
		for range 2 { // The second passes only because the first was settled at $1.50, and not at its $10.
			allowed := serve(limit, get("/"), func(_ http.ResponseWriter, r *http.Request) {
				assert.True(t, httplimit.SetUnits(r.Context(), "tokens", 150), name)
			})
			assert.Equal(t, http.StatusOK, allowed.Code, name)
		}
		refused := serve(limit, get("/"), func(http.ResponseWriter, *http.Request) { t.Error("the handler was called") })
		assert.Equal(t, http.StatusTooManyRequests, refused.Code, name)
		assert.Equal(t, "balance_exhausted", refused.Header().Get("X-Quotaline-Reason"), name)
		assert.Empty(t, refused.Header().Get("Retry-After"), name)
		assert.Contains(t, refused.Body.String(), `{"name":"account:balance","limit":12000000,"used":3000000,`, name)
	}
}
