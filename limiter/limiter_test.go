package limiter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

var acme = limiter.Subject{Account: "acme"}

func TestTheStoresClockGoverns(t *testing.T) {
	t.Parallel()
	redis, err := redisstore.Open(testenv.StartRedis(t).URL, redisstore.WithTimeout(time.Minute))
	require.NoError(t, err)
	defer redis.Close()
	plan, err := limiter.NewPlan("plan", []limiter.Rule{
		{Name: "log", Limit: 4, Window: time.Hour, Algorithm: limiter.SlidingLog},
		{Name: "month", Limit: 4, Period: limiter.Month},
	})
	require.NoError(t, err)
	// The month began ten days ago or so, whatever today is.
	calendar := limiter.Calendar{Anchor: time.Now().AddDate(0, 0, -10)}
	_, monthEnd := calendar.Bounds(limiter.Month, time.Now())

	const year = 365 * 24 * time.Hour
	for _, store := range []limiter.Store{memstore.New(), redis} {
		for i, skew := range []time.Duration{year, 30 * time.Second, -30 * time.Second, -year, year, 0} {
			decision, err := limiter.New(store, limiter.WithSkew(skew)).
				Check(t.Context(), limiter.Request{Plan: plan, Subject: acme, Calendar: calendar})
			require.NoError(t, err)
			require.NoError(t, decision.Failure)
			assert.Equal(t, i < 4, decision.Allowed, skew)
			assert.True(t, monthEnd.Equal(decision.At.Add(decision.Rules[1].ResetAfter)), skew)
		}
	}
}

func TestRoutesPickRulesAndCosts(t *testing.T) {
	t.Parallel()
	plan, err := limiter.NewPlan("plan",
		[]limiter.Rule{
			{Name: "all", Limit: 1000, Window: time.Hour},
			{Name: "links", Limit: 1000, Window: time.Hour, Routes: []string{"POST /links", "POST /links.{format}", "/links/{id}/preview"}},
		},
		limiter.Cost{Route: "/free/*", Cost: 0}, limiter.Cost{Route: "POST /links", Cost: 5}, limiter.Cost{Route: "POST /*", Cost: 2},
	)
	require.NoError(t, err)
	l := limiter.New(memstore.New())
	for route, want := range map[string]struct {
		cost  int64
		rules int
	}{
		"":                         {1, 1},
		"GET /links":               {1, 1},
		"post /links/?draft=1":     {5, 2},
		"POST /other":              {2, 1},
		"POST /free/trial":         {0, 1},
		"POST /free/../links":      {5, 2},
		"POST /free/..%2Flinks":    {5, 2},
		"GET /links/a%2Fb/preview": {1, 2},
		"GET /links/../preview":    {1, 2},
		"POST /LINKS":              {5, 2},
		"POST /links;jsessionid=1": {5, 2},
		"POST /free/..;/Links;a":   {5, 2},
		"POST /free%2F..;%2FLINKS": {5, 2},
		"POST /Links.JSON":         {2, 2},
		"POST /FREE/trial":         {2, 1},
		"GET /FREE/trial":          {1, 1},
		"GET /free;a/trial":        {1, 1},
		"GET /free/Trial;a":        {0, 1},
		"POST /other/../free":      {2, 1},
	} {
		decision, err := l.Check(t.Context(), limiter.Request{Plan: plan, Subject: acme, Route: route})
		require.NoError(t, err)
		assert.Equal(t, want.cost, decision.Cost, route)
		assert.Len(t, decision.Rules, want.rules, route)
	}
}

func TestBadRequestsNameTheFieldAndChargeNothing(t *testing.T) {
	t.Parallel()
	plan, err := limiter.NewPlan("plan", []limiter.Rule{{Name: "hour", Limit: 5, Window: time.Hour}})
	require.NoError(t, err)
	store := memstore.New()
	for field, request := range map[string]limiter.Request{
		"plan":         {Subject: acme},
		"subject":      {Plan: plan},
		"cost":         {Plan: plan, Subject: acme, Cost: new(int64(-3))},
		"units.tokens": {Plan: plan, Subject: acme, Units: map[string]int64{"tokens": limiter.MaxAmount + 1}},
		"route":        {Plan: plan, Subject: acme, Route: "links"},
	} {
		_, err := limiter.New(store).Check(t.Context(), request)
		var fieldError *limiter.FieldError
		require.ErrorAs(t, err, &fieldError)
		assert.Equal(t, field, fieldError.Field)
	}
	assert.Zero(t, store.Len())
}

func TestBadRulesNameTheField(t *testing.T) {
	t.Parallel()
	for want, invalidate := range map[string]func(*limiter.Rule){
		"name: must be made of":          func(r *limiter.Rule) { r.Name = "a\"b" },
		"name: clashes":                  func(r *limiter.Rule) { r.Name = "FIRST" },
		"limit: must be a whole":         func(r *limiter.Rule) { r.Limit = -1 },
		"limit: must be at most 10,000":  func(r *limiter.Rule) { r.Algorithm, r.Limit = limiter.SlidingLog, 10_001 },
		"window: must be from":           func(r *limiter.Rule) { r.Window = limiter.MaxWindow + time.Second },
		"window: must be a whole":        func(r *limiter.Rule) { r.Window = 1500 * time.Microsecond },
		"window: cannot be set together": func(r *limiter.Rule) { r.Period = limiter.Day },
		"period: must be one of":         func(r *limiter.Rule) { r.Window, r.Period = 0, "week" },
		"algorithm: must be one of":      func(r *limiter.Rule) { r.Algorithm = "gcra" },
		"algorithm: must be fixed":       func(r *limiter.Rule) { r.Window, r.Period, r.Algorithm = 0, limiter.Day, limiter.TokenBucket },
		"burst: needs":                   func(r *limiter.Rule) { r.Burst = 5 },
		"max_delay: needs":               func(r *limiter.Rule) { r.MaxDelay = time.Second },
		"max_delay: must be from":        func(r *limiter.Rule) { r.Algorithm, r.MaxDelay = limiter.LeakyBucket, time.Minute },
		"per: must be one of":            func(r *limiter.Rule) { r.Per = "team" },
		"routes[0]: needs a path":        func(r *limiter.Rule) { r.Routes = []string{"links"} },
	} {
		first := limiter.Rule{Name: "first", Limit: 1, Window: time.Second}
		second := limiter.Rule{Name: "second", Limit: 1, Window: time.Second}
		invalidate(&second)
		_, err := limiter.NewPlan("plan", []limiter.Rule{first, second})
		assert.ErrorContains(t, err, "rules[1]."+want)
	}
}
