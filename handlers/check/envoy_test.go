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
			ToMetadata headerPatterns `yaml:"dynamic_metadata_from_headers"`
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

// envoyListener is the configuration of a listener's HTTP connection manager.
type envoyListener struct {
	EarlyMutations []struct {
		Config struct{ Mutations []struct{ Remove string } } `yaml:"typed_config"`
	} `yaml:"early_header_mutation_extensions"`
	Routes struct {
		ResponseHeaders []struct {
			Header struct{ Key, Value string }
			Action string `yaml:"append_action"`
		} `yaml:"response_headers_to_add"`
	} `yaml:"route_config"`
	Filters []struct {
		Config extAuthz `yaml:"typed_config"`
	} `yaml:"http_filters"`
}

func (l envoyListener) authz() extAuthz { return l.Filters[0].Config }

func documentedEnvoy(t *testing.T) (listeners []envoyListener) {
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
			if child.Value == "http_filters" {
				listeners = append(listeners, envoyListener{})
				require.NoError(t, node.Decode(&listeners[len(listeners)-1]))
			}
			walk(child)
		}
	}
	walk(&root)
	require.Len(t, listeners, 2)
	return listeners
}

// respond returns the headers that a client gets, given those of an allowed check and of the upstream.
func (l envoyListener) respond(check, upstream http.Header) http.Header {
	header, rules := upstream.Clone(), l.authz().Service.Response
	metadata := map[string]string{}
	for name := range check {
		if rules.ToClient.allow(name) {
			header.Add(name, check.Get(name))
		}
		if rules.ToMetadata.allow(name) {
			metadata["%DYNAMIC_METADATA(envoy.filters.http.ext_authz:"+strings.ToLower(name)+")%"] = check.Get(name)
		}
	}
	for _, added := range l.Routes.ResponseHeaders {
		name, value := added.Header.Key, metadata[added.Header.Value]
		switch {
		case value == "":
		case added.Action == "":
			header.Add(name, value)
		case added.Action == "OVERWRITE_IF_EXISTS_OR_ADD", added.Action == "OVERWRITE_IF_EXISTS" && header.Get(name) != "":
			header.Set(name, value)
		}
	}
	return header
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
	listeners := documentedEnvoy(t)
	api, site := listeners[0].authz(), listeners[1].authz()

	allowed := api.check(q, "POST /links?cost=0", withKey).Expect(http.StatusOK)
	assert.Equal(t, "acme", allowed.Header.Get("X-Quotaline-Account"))
	for _, filter := range []extAuthz{api, site} {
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

func TestTheDocumentedEnvoyRemovesEveryHeaderThatItPassesUpstream(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, planWith(`name: links, limit: 9, window: 1m`))
	listeners := documentedEnvoy(t)
	var passed []string
	for name := range listeners[0].authz().check(q, "GET /", withKey).Expect(http.StatusOK).Header {
		if listeners[0].authz().Service.Response.ToUpstream.allow(name) {
			passed = append(passed, strings.ToLower(name))
		}
	}
	assert.Contains(t, passed, "x-quotaline-external-id")
	for _, listener := range listeners {
		require.Len(t, listener.EarlyMutations, 1)
		var removed []string
		for _, mutation := range listener.EarlyMutations[0].Config.Mutations {
			removed = append(removed, mutation.Remove)
		}
		assert.ElementsMatch(t, passed, removed)
	}
}

func TestTheDocumentedEnvoyServesBrowsers(t *testing.T) {
	t.Parallel()
	const origin = "https://app.example.com"
	q := apptest.Start(t, planWith(`name: links, limit: 9, window: 1m`))
	q.Apply(edge)
	listeners := documentedEnvoy(t)
	own := http.Header{
		"Access-Control-Allow-Origin": {"https://own.example.com"}, "Access-Control-Allow-Credentials": {"true"},
		"Access-Control-Max-Age": {"60"}, "Vary": {"Accept"},
	}
	api := listeners[0]
	withoutCORS := api.respond(api.authz().check(q, "GET /", withKey, "Origin: "+origin).Expect(http.StatusOK).Header, own)
	assert.Subset(t, withoutCORS, own)

	q.Apply("settings: {key_sources: ['query:api_key'], cors_origins: ['" + origin + "']}")
	api.authz().check(q, "GET /?api_key="+firstKey).Expect(http.StatusOK)
	for _, listener := range listeners {
		preflight := listener.authz().check(q, "OPTIONS /", "Origin: "+origin,
			"Access-Control-Request-Method: PUT", "Access-Control-Request-Headers: x-api-key").Expect(http.StatusOK)
		header := listener.respond(preflight.Header, own)
		assert.Subset(t, header, http.Header{
			"Access-Control-Allow-Origin": {origin}, "Access-Control-Allow-Methods": {"PUT"}, "Access-Control-Allow-Headers": {"x-api-key"},
			"Access-Control-Max-Age": {"7200"}, "Vary": {"Accept", "Origin"},
		})
		assert.Contains(t, header.Get("Access-Control-Expose-Headers"), "Retry-After")
		assert.NotEqual(t, "true", header.Get("Access-Control-Allow-Credentials"))
	}
}
