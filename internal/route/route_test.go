package route_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/route"
)

func TestSpellingsOfOneRoute(t *testing.T) {
	for _, spelling := range []string{
		"POST /links", "post /links/", " POST \t /links ", "POST //links", "POST /links?x=/a#b",
		"POST /%6cinks", "POST /a/../links/.", "POST /a/%2e%2E/links", "POST /../links",
		"POST https://example.com/links", "POST /links?next=http://example.com/other",
	} {
		parsed, err := route.Parse(spelling)
		require.NoError(t, err, spelling)
		assert.Equal(t, "POST /links", parsed.String(), spelling)
	}
}

func TestEscapesAreDecodedOnce(t *testing.T) {
	for text, want := range map[string][2]string{
		"/a%2fb":        {"/a%2Fb", "/a/b"},
		"/a%252Fb":      {"/a%252Fb", "/a%252Fb"},
		"/free/..%2Fab": {"/free/..%2Fab", "/ab"},
		"/100%":         {"/100%25", "/100%25"},
		"/%zz%4":        {"/%25zz%254", "/%25zz%254"},
		"/caf%C3%A9":    {"/café", "/café"},
	} {
		parsed, err := route.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, [2]string{parsed.String(), parsed.Decoded().String()}, text)
	}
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

func TestPatternsThatCouldNeverMatchAreRefused(t *testing.T) {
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
		"/files/{rest...}":    `"{name}"`,
		"https://example.com": `starts with "/"`,
	} {
		_, err := route.ParsePattern(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestMalformedRoutesAreRefused(t *testing.T) {
	for _, text := range []string{"links", "POST", "POST links", "P0ST /links"} {
		_, err := route.Parse(text)
		assert.ErrorContains(t, err, `"POST /links"`, text)
	}
}

func TestAListWrittenAsOnePatternIsRefused(t *testing.T) {
	for _, text := range []string{"/login,/signup", "POST /login;/signup"} {
		_, err := route.ParsePattern(text)
		require.ErrorContains(t, err, "several routes", text)
	}
}
