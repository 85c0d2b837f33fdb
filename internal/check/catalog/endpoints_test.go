package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestEndpointsComeFromTheSettingAndThenThePlan(t *testing.T) {
	q := apptest.Start(t, `
settings: {endpoints: ["GET /links/{slug}"]}
plans:
  - name: basic
    rules:
      - {name: hidden, limit: 1, window: 1m, mode: shadow, routes: ["/*"]}
      - {name: links, limit: 1, window: 1m, routes: ["/links/*"]}
    costs: [{route: "post  /links/{link}", cost: 2}]`)
	db, err := postgres.Open(t.Context(), q.Config.DatabaseURL)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	c, err := catalog.Load(t.Context(), db, q.Clock.Now)
	require.NoError(t, err)
	basic, found := c.ByPlan("basic")
	require.True(t, found)

	for route, want := range map[string]string{
		"":                  "",
		"GET /links/a":      "GET /links/{slug}",
		"POST /LINKS/a?b=1": "POST /links/{link}",
		"PUT /links/a":      "/links/*",
		"GET /users/42":     "GET /users/{id}",
	} {
		assert.Equal(t, want, c.Endpoint(basic, route), route)
	}

	for _, step := range []struct{ file, want string }{
		{"settings: {endpoints: ['/links/{new}']}", "/links/{new}"},
		{"settings: {product_name: Snip}", "/links/{new}"},
		{"settings: {endpoints: []}", "/links/*"},
	} {
		q.Apply(step.file)
		require.NoError(t, c.Sync(t.Context()))
		assert.Equal(t, step.want, c.Endpoint(basic, "GET /links/a"), step.file)
	}
}
