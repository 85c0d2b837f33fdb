package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestAPartialPlaceholderWaitsUntilOlderInstancesAreGone(t *testing.T) {
	t.Parallel()
	const (
		inRule = `{"rules": [{"name": "login", "limit": 1, "window": "1h", "routes": ["POST /login.{format}"]}]}`
		inCost = `{"costs": [{"route": "/v{n}/search", "cost": 5}]}`
		whole  = `{"costs": [{"route": "/users/{id}/*", "cost": 5}]}`
	)
	q := apptest.Start(t, "plans: [{name: basic}]")
	// This is the first release's heartbeat, which names no features.
	testenv.Execute(t, q.Config.DatabaseURL, "INSERT INTO instances (id, name) VALUES ('old', 'old:8080')")

	for _, plan := range []string{inRule, inCost} {
		refusal := q.API("PUT /plans/basic", plan).Expect(http.StatusConflict).Detail()
		assert.Contains(t, refusal, "a placeholder for part of a segment")
		assert.Contains(t, refusal, "old:8080")
	}
	q.API("PUT /plans/basic", whole).Expect(http.StatusOK)

	testenv.Execute(t, q.Config.DatabaseURL, "DELETE FROM instances WHERE id = 'old'")
	q.API("PUT /plans/basic", inRule).Expect(http.StatusOK)
	assert.Equal(t, 1, q.Passes(2, `{"plan": "basic", "user": "ann", "route": "POST /login.json"}`))
	q.Check(`{"plan": "basic", "user": "ann", "route": "POST /Login.XML;jsessionid=1"}`).Expect(http.StatusTooManyRequests)
}
