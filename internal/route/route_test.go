package route_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/route"
)

func TestEquivalentRoutesShareACanonicalForm(t *testing.T) {
	for _, text := range []string{
		"POST /links", "post /links/", " POST \t /links ", "POST //links", "POST /links?x=/a#b",
		"POST /%6cinks", "POST /a/../links/.", "POST /a/%2e%2E/links", "POST /../links",
		"POST https://example.com/links", "POST /links?next=http://example.com/other",
	} {
		parsed, err := route.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, "POST /links", parsed.String(), text)
	}
}

func TestReadings(t *testing.T) {
	for text, want := range map[string][]string{
		"/Links/7.json/": {"/Links/7.json"},
		"/.well-known/a": {"/.well-known/a"},
		"/a%252Fb%253B":  {"/a%252Fb%253B"},
		"/100%":          {"/100%25"},
		"/%zz%4":         {"/%25zz%254"},
		"/caf%C3%A9":     {"/café"},
		"/a%2fb":         {"/a%2Fb", "/a/b"},
		"/a;v=1/b;w":     {"/a;v=1/b;w", "/a/b"},
		"///a/;v/":       {"/a/;v", "/a", "/;v"},
		"/a%3Bv=1":       {"/a;v=1", "/a"},
		`/a\b`:           {`/a\b`, "/a/b"},
		"/a/%2e./b":      {"/b", "/a/../b"},
		"//a/b":          {"/a/b", "/b"},
		`/\a/b`:          {`/\a/b`, "/a/b", "/b"},
		"/a//../b":       {"/b", "/a/../b", "/a/b"},
		"/a/..%2Fb":      {"/a/..%2Fb", "/a/../b", "/b"},
		"/a/..;/b":       {"/a/..;/b", "/a/../b", "/b"},
	} {
		assert.ElementsMatch(t, want, readingsOf(t, text), text)
	}
}

// Each path resolves to /a/login on only some servers, or only behind a certain proxy.
func TestReadingsOfCombinedAmbiguities(t *testing.T) {
	for _, text := range []string{
		"/a/login;x%2Fy", "/a/b%2Fc/../../login", "/a/b%2Fc/../login", "/a/b/..;%2Flogin", "/a/b%2F..;/login",
		"/a/b/..%3B/login", "/a/..%3Bx/..;/login", "/a/b/..;/../a/login", "/a/..;/../login", "/a/b/..%2Flogin;x%2Fy",
		`/a/b%5Cc\..\login`, `/a/b\c%2F..%2Flogin`, "/a/b%5C..%2Flogin", "/;x/a/;y/../a/login",
	} {
		assert.Contains(t, readingsOf(t, text), "/a/login", text)
	}
}

func readingsOf(t *testing.T, text string) (readings []string) {
	t.Helper()
	parsed, err := route.Parse(text)
	require.NoError(t, err, text)
	for _, reading := range parsed.AppendReadings(nil) {
		readings = append(readings, reading.String())
	}
	return readings
}

func TestMatches(t *testing.T) {
	for _, test := range []struct {
		pattern      string
		hits, misses []string
	}{
		{"POST /links", []string{"POST /links/"}, []string{"GET /links", "POST /links/1", "POST /Links", "/links", ""}},
		{"get /users/{id}/", []string{"GET /users/7", "HEAD /users/a%2Fb"}, []string{"GET /users", "GET /users/7/posts"}},
		{"/search/*", []string{"GET /search", "/search/a/b"}, []string{"GET /searches", "GET /"}},
		{"POST /*", []string{"POST /", "POST /a/b", "POST *"}, []string{"PUT /", ""}},
		{"* /", []string{"GET /", "GET /a/.."}, []string{"GET /a"}},
		{"/login.{format}", []string{"/login.json", "/login.a.b"}, []string{"/login", "/login.", "/login-json", "/login.a/b"}},
		{"/v{n}/{id}:cancel", []string{"/v1/7:cancel", "/vv/:cancel:cancel"}, []string{"/v/7:cancel", "/v1/:cancel", "/v1/7:cancels"}},
		{"/{a}-{b}.{c}", []string{"/1-2.3", "/--...", "/1.2-3.4"}, []string{"/-2.3", "/1-.3", "/1-2.", "/1.2-3", "/1"}},
		{"/ab{x}ba", []string{"/ab-ba"}, []string{"/aba", "/abba", "/AB-ba"}},
		{"/v1/books:search", []string{"POST /v1/books%3Asearch"}, []string{"POST /v1/books"}},
	} {
		pattern, err := route.ParsePattern(test.pattern)
		require.NoError(t, err, test.pattern)
		for want, texts := range map[bool][]string{true: test.hits, false: test.misses} {
			for _, text := range texts {
				parsed, err := route.Parse(text)
				require.NoError(t, err, text)
				assert.Equal(t, want, pattern.Matches(parsed), "%q against %q", text, test.pattern)
			}
		}
	}
}

func TestMatchesFold(t *testing.T) {
	pattern, err := route.ParsePattern("/Café/v{n}x{m}.json")
	require.NoError(t, err)
	for text, want := range map[string]bool{"/CAF%C3%89/V1X2.JSON": true, "/café/v1x2.json": true, "/cafe/v1x2.json": false} {
		parsed, err := route.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, pattern.MatchesFold(parsed), text)
		assert.False(t, pattern.Matches(parsed), text)
	}
}

func TestPatternsThatCouldNeverMatchAreRejected(t *testing.T) {
	for text, want := range map[string]string{
		"":                    `starts with "/"`,
		"POST links":          `starts with "/"`,
		"PSOT /links":         "one HTTP method",
		"GET,POST /links":     "one HTTP method",
		"GET /a, POST /b":     "each route on its own",
		"/search?q=1":         "query",
		"/*/edit":             `"*" as the last one`,
		"/files/*.png":        `"*" as the last one`,
		"/users/:id":          `"{name}"`,
		"/users/{id":          `"{name}"`,
		"/users/id}":          `"{name}"`,
		"/users/{a{b}}":       `"{name}"`,
		"/files/{name}{type}": "text between two placeholders",
		"/files/{rest...}":    `"{name}"`,
		"https://example.com": `starts with "/"`,
	} {
		_, err := route.ParsePattern(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestMalformedRoutesAreRejected(t *testing.T) {
	for _, text := range []string{"links", "POST", "POST links", "P0ST /links"} {
		_, err := route.Parse(text)
		assert.ErrorContains(t, err, `"POST /links"`, text)
	}
}

func TestAListWrittenAsOnePatternIsRejected(t *testing.T) {
	for _, text := range []string{"/login,/signup", "POST /login;/signup"} {
		_, err := route.ParsePattern(text)
		require.ErrorContains(t, err, "several routes", text)
	}
}
