package layers_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

const browserPlans = `
  - name: basic
    rules:
      - {name: header, limit: 2, window: 1h, algorithm: sliding_log, routes: [/header/*]}
      - {name: query, limit: 2, window: 1h, algorithm: sliding_log, routes: [/query/*]}
  - {name: edge}
`

// fetched is what a script can read of an answer. If the browser withholds it, only Error is set.
type fetched struct {
	Status                       int
	Remaining, RetryAfter, Error string
}

// fetch calls a URL from a tab's page. The options are JavaScript.
func fetch(tab *chrome.Tab, url, options string) fetched {
	return chrome.Eval[fetched](tab, fmt.Sprintf(`fetch(%q, %s).then(
		(r) => ({Status: r.status, Remaining: r.headers.get("X-RateLimit-Remaining") ?? "", RetryAfter: r.headers.get("Retry-After") ?? ""}),
		(error) => ({Error: error.name}))`, url, options))
}

// startSite serves an empty page, and returns its origin.
func startSite(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>App</title>")
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func testBrowser(t *testing.T, g gateway) {
	const keyInHeader, keyInQuery = `{headers: {"X-API-Key": "` + secret + `"}}`, "?api_key=" + secret
	site, otherSite := startSite(t), startSite(t)
	d := deploy(t, g, writeConfig(t, browserPlans+"settings: {key_sources: ['query:api_key'], cors_origins: ['"+site+"']}"))
	if g.corsEdits != nil {
		d.listeners = d.startGateway(t, append(g.corsEdits, listedOrigin, site)...)
	}
	api := "http://" + d.api
	tab := chrome.Open(t, site)
	tab.AllowConsoleError("status of 429")

	// Each call has a URL of its own, so that the browser has no cached preflight for it.
	for _, calls := range []struct{ method, path, options string }{
		{"GET", "/header/%d", keyInHeader},
		{"PUT", "/query/%d" + keyInQuery, `{method: "PUT"}`},
	} {
		var wantRoutes []string
		for n, remaining := range []string{"1", "0"} {
			path := fmt.Sprintf(calls.path, n)
			if !g.headersWhenAllowed {
				remaining = ""
			}
			assert.Equal(t, fetched{Status: http.StatusOK, Remaining: remaining}, fetch(tab, api+path, calls.options), path)
			wantRoutes = append(wantRoutes, "OPTIONS "+path, calls.method+" "+path)
		}
		path := fmt.Sprintf(calls.path, 2)
		refused := fetch(tab, api+path, calls.options)
		assert.Equal(t, http.StatusTooManyRequests, refused.Status, refused.Error)
		assert.Equal(t, "0", refused.Remaining)
		assert.Regexp(t, `^3\d\d\d$`, refused.RetryAfter)

		if routes := d.takeRoutes(); g.corsEdits == nil {
			assert.Equal(t, append(wantRoutes, "OPTIONS "+path), routes, "each call had a preflight, which spent nothing")
		}
	}
	assert.Equal(t, fetched{Status: http.StatusOK}, fetch(tab, api+"/own-cors", keyInHeader), "the upstream has CORS headers of its own")
	assert.Equal(t, fetched{Status: http.StatusOK}, fetch(tab, api+"/free"+keyInQuery, "{}"), "a call without a preflight")
	d.takeRequests()

	other := tab.NewTab(otherSite)
	other.AllowConsoleError("blocked by CORS policy")
	other.AllowConsoleError("net::ERR_FAILED")
	withheld := fetched{Error: "TypeError"}
	assert.Equal(t, withheld, fetch(other, api+"/free", keyInHeader))
	assert.Equal(t, withheld, fetch(other, api+"/free"+keyInQuery, "{}"))
	assert.Equal(t, []string{"GET /free" + keyInQuery}, d.takeRoutes(), "only a call without a preflight is sent")
}
