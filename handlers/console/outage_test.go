package console_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const outageConfig = `
plans: [{name: basic, rules: [{name: monthly, limit: 5, window: month}, {name: tried, limit: 1, window: day, mode: shadow}]}]
accounts: [{name: acme, plan: basic, keys: [{name: main}]}]`

// pagesBelow returns the path of every page of a site.
func pagesBelow(q *apptest.Instance, home string) (paths []string) {
	names := strings.NewReplacer(":account", "acme", ":key", "main", ":plan", "basic")
	for _, route := range q.Routes() {
		if path, isPage := strings.CutPrefix(route, "GET "+home); isPage && path != "/api/usage" {
			paths = append(paths, home+names.Replace(path))
		}
	}
	return paths
}

func TestEveryPageSaysThatPostgresIsDown(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, outageConfig)
	admin, customer := q.SignIn("admin"), q.Customer("acme")
	restore := testenv.CutOff(t, q.Config.DatabaseURL)

	for _, path := range pagesBelow(q, "/console") {
		assert.Contains(t, admin.Get(path).Expect(http.StatusServiceUnavailable).Text(), "Postgres is not answering", path)
	}
	for _, path := range pagesBelow(q, "/portal") {
		assert.Contains(t, customer.Get(path).Expect(http.StatusServiceUnavailable).Text(), "Your keys and limits work as usual", path)
	}
	assert.Contains(t, admin.Post("/console/accounts/acme/suspend").Text(), "To send the form again, reload this page.")
	assert.NotContains(t, q.Log.String(), "cannot serve a request")

	restore()
	apptest.Eventually(t, "the sessions go on", func() bool {
		return admin.Get("/console").Status == http.StatusOK && customer.Get("/portal").Status == http.StatusOK
	})
}

func TestAPageDoesNotWaitForASilentPostgres(t *testing.T) {
	t.Parallel()
	direct := apptest.Start(t, "")
	database, err := url.Parse(direct.Config.DatabaseURL)
	require.NoError(t, err)
	const socket = ".s.PGSQL.5432"
	query := database.Query()
	proxy := testenv.StartProxy(t, socket, filepath.Join(query.Get("host"), socket))
	query.Set("host", filepath.Dir(proxy.Socket))
	database.RawQuery = query.Encode()
	admin := direct.Peer(func(i *apptest.Instance) { i.Config.DatabaseURL = database.String() }).SignIn("admin")

	proxy.Silence(true)
	defer proxy.Silence(false)
	assert.Contains(t, admin.Get("/console/plans").Expect(http.StatusServiceUnavailable).Text(), "Postgres is not answering")
}

func TestEveryPageOutlivesRedis(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, outageConfig, func(i *apptest.Instance) { i.Config.RedisTimeout = time.Second })
	visitors := map[string]*apptest.Visitor{"/console": q.SignIn("admin"), "/portal": q.Customer("acme")}
	statuses := func() map[string]int {
		found := map[string]int{}
		for home, visitor := range visitors {
			for _, path := range pagesBelow(q, home) {
				found[path] = visitor.Get(path).Status
			}
		}
		return found
	}
	before := statuses()
	q.Redis.Stop()
	assert.Equal(t, before, statuses())

	for _, path := range []string{"/console", "/console/accounts/acme", "/console/accounts/acme/keys/main", "/console/try?subject=acme"} {
		assert.Contains(t, visitors["/console"].Get(path).Text(), "Redis is not answering", path)
	}
	usage := visitors["/portal"].Get("/portal").Text()
	assert.Contains(t, usage, "The live counters cannot be reached")
	assert.NotContains(t, usage, "Redis")
}

func TestTheOverviewShowsTheDegradedChecksOfEveryInstance(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, outageConfig)
	admin, peer := q.SignIn("admin"), q.Peer()
	assert.NotContains(t, admin.Get("/console").Text(), "degraded")

	// A Redis that is full still answers a ping.
	require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	for range 3 {
		require.True(t, peer.Check(`{"account": "acme"}`).Answer().Degraded)
	}
	require.NoError(t, q.Redis.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	apptest.Eventually(t, "the peer has reported them", func() bool { return strings.Contains(admin.Get("/console").Text(), "3 degraded checks") })
	assert.Contains(t, admin.Get("/console").Text(), "1 instance decided checks without Redis in the last minute")

	testenv.Execute(t, q.Config.DatabaseURL, "UPDATE instances SET degraded_at = degraded_at - interval '2 minutes'")
	assert.NotContains(t, admin.Get("/console").Text(), "without Redis")
}
