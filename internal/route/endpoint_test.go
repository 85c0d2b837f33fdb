package route_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/route"
)

func TestEndpointWithoutPatterns(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "",
		"links":                              "",
		"G3T /links":                         "",
		"/":                                  "/",
		"OPTIONS *":                          "OPTIONS /",
		"POST /links/42?draft=1":             "POST /links/{id}",
		" post \t//Links/./a/../%34%32/#top": "POST /Links/{id}",
		"GET https://ann:pw@example.com/a/1": "GET /a/{id}",
		"/users/1/posts/2":                   "/users/{id}/posts/{id}",
		"GET /cart;jsessionid=abc/items;v=2": "GET /cart/items",
		"POST /jobs/12345:cancel":            "POST /jobs/{id}:cancel",
		"POST /12345:aXq7ZkTw9PbVu3":         "POST /{id}",
		"GET /;jsessionid=abc":               "GET /",
		"GET /a/..;/b":                       "GET /b",
		"GET /reset%3Ftoken=abc":             "GET /{id}",
		"GET /a%00b%0A/%FF%20%E2%80%AE":      "GET /a%00b%0A/%FF%20%E2%80%AE",
		"GET /caf%C3%A9/a%2Fb":               "GET /café/a%2Fb",

		"GET " + strings.Repeat("/abc", 49): "GET " + strings.Repeat("/abc", 49),
		"GET " + strings.Repeat("/abc", 50): "GET " + strings.Repeat("/abc", 48) + "/…",
		"GET /a" + strings.Repeat("é", 200): "GET /a" + strings.Repeat("é", 95) + "…",
		"/" + strings.Repeat("\x00", 200):   "/" + strings.Repeat("%00", 65) + "…",
		strings.Repeat("A", 300) + " /a":    strings.Repeat("A", 24) + "… /a",
	} {
		assert.Equal(t, want, route.Endpoint(text), "%q", text)
	}
}

func TestEndpointIsTheFirstPatternThatMatches(t *testing.T) {
	setting := route.NewIndex([]string{"get \t /Users/me", "not a pattern", "GET /users/{user}", "* /files/*", "/a;v=1", "/" + strings.Repeat("x", 300)})
	plan := route.NewIndex([]string{"GET /users/ann", "POST /users/*", "/login.{format}/"})
	for text, want := range map[string]string{
		"":                             "",
		"GET /users/ME/?a=1":           "GET /Users/me",
		"HEAD /users/ann":              "GET /users/{user}",
		"POST /users/ann":              "POST /users/*",
		"PUT /users/7":                 "PUT /users/{id}",
		"/users/me":                    "/users/me",
		"PUT /files":                   "/files/*",
		"GET /login.json":              "/login.{format}/",
		"GET /a;v=1":                   "/a;v=1",
		"PUT /files;jsessionid=1/a":    "/files/*",
		"/" + strings.Repeat("X", 300): "/" + strings.Repeat("x", 196) + "…",
	} {
		assert.Equal(t, want, route.Endpoint(text, setting, plan), "%q", text)
	}
}

func TestIndexAgreesWithAScanOfTheList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	generate := func(methods, segments []string) string {
		text := methods[random.IntN(len(methods))]
		for range random.IntN(4) {
			text += "/" + segments[random.IntN(len(segments))]
		}
		return text
	}
	// The Kelvin sign and the long s fold to ASCII letters.
	literals := []string{"a", "A", "b", "k", "\u212a", "S", "ſ", "é", "É", "a.b", "b.json", "A.JSON"}
	templates := append([]string{"{x}", "{y}", "{x}.json", "a{x}", "{x}.{y}"}, literals...)
	methods := []string{"", "GET ", "HEAD ", "POST "}
	matched := 0
	for range 300 {
		texts := make([]string, random.IntN(60))
		patterns := make([]route.Pattern, len(texts))
		for i := range texts {
			texts[i] = generate(methods, templates) + []string{"/", "/", "/", "/{z}", "/a/*"}[random.IntN(5)]
			pattern, err := route.ParsePattern(texts[i])
			require.NoError(t, err)
			patterns[i] = pattern
		}
		index := route.NewIndex(texts)
		for range 100 {
			text := generate(methods, literals) + "/"
			parsed, err := route.Parse(text)
			require.NoError(t, err)
			want := route.Endpoint(text)
			for i := range patterns {
				if patterns[i].MatchesFold(parsed) {
					want = texts[i]
					matched++
					break
				}
			}
			require.Equal(t, want, route.Endpoint(text, index), "%q in %q", text, texts)
		}
	}
	assert.InDelta(t, 15_000, matched, 10_000, "both outcomes are common")
}

// largeIndex returns 2,000 patterns in the shape of a large REST API.
func largeIndex() *route.Index {
	var patterns []string
	for i := range 400 {
		list := fmt.Sprintf("/v1/repos/{owner}/{repo}/things%d", i)
		patterns = append(patterns, "GET "+list, "POST "+list, "GET "+list+"/latest", "GET "+list+"/{id}", "DELETE "+list+"/{id}")
	}
	return route.NewIndex(patterns)
}

var typicalRoutes = []struct {
	name, text  string
	allocations float64
}{
	{"pattern", "DELETE /v1/repos/acme/site/things399/42?force=1", 0},
	{"canonical", "POST /v1/chat/completions?stream=1", 0},
	{"number", "POST /links/42?draft=1", 1},
	{"tokens", "GET /v1/customers/cus_NffrFeUfNV2Hib/cards/123e4567-e89b-12d3-a456-426614174000", 1},
	{"escaped", "GET /users/ann%40example.com", 2},
}

func TestEndpointAllocatesLittle(t *testing.T) {
	index := largeIndex()
	for _, r := range typicalRoutes {
		assert.LessOrEqual(t, testing.AllocsPerRun(10, func() { route.Endpoint(r.text, index, index) }), r.allocations, r.name)
	}
}

func TestEndpointDoesNotRetainALongRoute(t *testing.T) {
	text := "GET /search?q=" + strings.Repeat("a", 1000)
	name := route.Endpoint(text)
	assert.Equal(t, "GET /search", name)
	assert.NotSame(t, unsafe.StringData(text), unsafe.StringData(name))
}

func BenchmarkEndpoint(b *testing.B) {
	setting, plan := largeIndex(), route.NewIndex([]string{"POST /search/*", "/login.{format}"})
	for _, r := range typicalRoutes {
		b.Run(r.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				route.Endpoint(r.text, setting, plan)
			}
		})
	}
}

func FuzzEndpoint(f *testing.F) {
	for _, seed := range []string{"POST /links/42?a", "/a;b/..;/%00%ff", "get /v{n}/*", "/" + strings.Repeat("é%01", 60), "other"} {
		f.Add(seed, seed)
		f.Add(seed, "")
	}
	f.Fuzz(func(t *testing.T, text, patternText string) {
		name := route.Endpoint(text, route.NewIndex([]string{patternText}))
		parsed, err := route.Parse(text)
		if err != nil || parsed == (route.Route{}) {
			require.Empty(t, name)
			return
		}
		require.Contains(t, name, "/")
		require.NotContains(t, name, "?")
		require.LessOrEqual(t, len(name), route.MaxEndpointBytes)
		require.True(t, utf8.ValidString(name))
		require.False(t, strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }), "%q", name)

		pattern, err := route.ParsePattern(patternText)
		if !strings.Contains(parsed.String(), ";") && (err != nil || !pattern.MatchesFold(parsed)) {
			require.Equal(t, route.Endpoint(text), name)
		}
	})
}
