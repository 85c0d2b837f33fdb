package check_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/limiter"
)

// extAuthz is the part of the documented Envoy configuration that shapes a check.
// No Envoy runs here: the test sends what its documentation says it would.
type extAuthz struct {
	AllowedHeaders headerPatterns `yaml:"allowed_headers"`
	Service        struct {
		Server     struct{ Timeout time.Duration } `yaml:"server_uri"`
		PathPrefix string                          `yaml:"path_prefix"`
		Response   struct {
			ToUpstream headerPatterns `yaml:"allowed_upstream_headers"`
			ToClient   headerPatterns `yaml:"allowed_client_headers_on_success"`
		} `yaml:"authorization_response"`
	} `yaml:"http_service"`
}

type headerPatterns struct {
	Patterns []struct{ Exact, Prefix string }
}

func (h headerPatterns) allow(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(h.Patterns, func(p struct{ Exact, Prefix string }) bool {
		return p.Exact == name || (p.Prefix != "" && strings.HasPrefix(name, p.Prefix))
	})
}

func documentedEnvoy(t *testing.T) (filters []extAuthz) {
	t.Helper()
	text, err := os.ReadFile("../../docs/gateways/envoy/envoy.yaml")
	require.NoError(t, err)
	var (
		root yaml.Node
		walk func(*yaml.Node)
	)
	require.NoError(t, yaml.Unmarshal(text, &root))
	walk = func(node *yaml.Node) {
		for _, child := range node.Content {
			if child.Value == "http_service" {
				filters = append(filters, extAuthz{})
				require.NoError(t, node.Decode(&filters[len(filters)-1]))
			}
			walk(child)
		}
	}
	walk(&root)
	require.Len(t, filters, 2)
	return filters
}

// check keeps the client's method, path and query, and only the allowed headers.
func (e extAuthz) check(q *apptest.Instance, route string, headers ...string) apptest.Response {
	headers = slices.DeleteFunc(headers, func(header string) bool {
		name, _, _ := strings.Cut(header, ":")
		return name != "Authorization" && !e.AllowedHeaders.allow(name)
	})
	return q.Do(strings.Replace(route, " ", " "+e.Service.PathPrefix, 1), "", headers...)
}

func TestChecksShapedAsTheDocumentedEnvoySendsThem(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, planWith(`name: links, limit: 1, window: 1m, routes: ["POST /links"], on_failure: closed`),
		func(i *apptest.Instance) { i.Config.TrustedProxies = []string{"127.0.0.1"} })
	q.Apply(edge)
	filters := documentedEnvoy(t)
	api, site := filters[0], filters[1]

	allowed := api.check(q, "POST /links?cost=0", withKey).Expect(http.StatusOK)
	assert.Equal(t, "acme", allowed.Header.Get("X-Quotaline-Account"))
	for _, filter := range filters {
		assert.Greater(t, filter.Service.Server.Timeout, limiter.MaxDelay)
		for name := range allowed.Header {
			assert.Equal(t, strings.Contains(name, "Quotaline"), filter.Service.Response.ToUpstream.allow(name), name)
			assert.Equal(t, strings.Contains(name, "Ratelimit"), filter.Service.Response.ToClient.allow(name), name)
		}
	}
	refused := api.check(q, "POST /links", "Authorization: Bearer "+firstKey).Expect(http.StatusTooManyRequests)
	assert.NotEmpty(t, refused.Header.Get("Retry-After"))
	api.check(q, "DELETE /settle").Expect(http.StatusUnauthorized)

	var statuses []int
	for invented := range 4 {
		statuses = append(statuses, site.check(q, "GET /", fmt.Sprintf("X-Forwarded-For: 203.0.113.%d,198.51.100.7", invented)).Status)
	}
	assert.Equal(t, []int{200, 200, 200, 429}, statuses)
	other := site.check(q, "GET /", "X-Forwarded-For: 198.51.100.8").Expect(http.StatusOK)
	assert.Equal(t, []string{""}, other.Header["X-Quotaline-Account"], "present, so that it replaces a forgery")

	q.Redis.Stop()
	api.check(q, "POST /links", "X-API-Key: "+secondKey).Expect(http.StatusServiceUnavailable)
}
