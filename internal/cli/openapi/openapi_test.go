package openapi_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quotaline/quotaline/internal/cli/openapi"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/route"
)

func read(text string) (openapi.Endpoints, error) {
	return openapi.Read(strings.NewReader(text), openapi.Options{})
}

const shop = `openapi: 3.1.0
servers:
  - url: https://{region}.example.com/{version}/
    variables: {region: {default: eu}, version: {default: v2}}
  - url: http://localhost:8080
x-shared: &readable {get: {}, summary: Shared}
paths:
  x-internal: {get: {}}
  /users/{id}:
    <<: *readable
    parameters: [{name: id, in: path}]
    DELETE: {}
    x-owner: {}
  /users/me: *readable
  /people/{id}: {$ref: "#/paths/~1users~1%7Bid%7D"}
  /cafés: {$ref: "#/components/pathItems/cafes", post: {}}
  /uploads:
    servers: [{url: /files}]
    put: {}
    post: {servers: [{url: "https://up.example.com"}]}
  /elsewhere: {$ref: "other.yaml#/item"}
  /loop: {$ref: "#/paths/~1loop"}
  /missing: {$ref: "#/components/nothing"}
  /empty:
components:
  pathItems:
    cafes: {get: {}, post: {}}
webhooks:
  sold: {post: {}}
`

func TestReadFindsEveryOperationHoweverTheFileIsSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shop)
	require.NoError(t, err)
	for name, text := range map[string]string{"plain": shop, "Windows": "\ufeff" + strings.ReplaceAll(shop, "\n", "\r\n"), "UTF-16": utf16} {
		found, err := read(text)
		require.NoError(t, err, name)
		assert.Equal(t, []string{
			"PUT /files/uploads", "POST /uploads", "POST /v2/cafés", "GET /v2/cafés", "DELETE /v2/people/{id}", "GET /v2/people/{id}",
			"GET /v2/users/me", "DELETE /v2/users/{id}", "GET /v2/users/{id}",
		}, found.Patterns, name)
		require.Len(t, found.Warnings, 4, name)
		for i, want := range []string{
			`line 5: servers: only the first server's base path, "/v2", is used`,
			`line 21: /elsewhere: skipped: its $ref "other.yaml#/item" is not followed`,
			"line 22: /loop: skipped: its $ref leads in a circle",
			`line 23: /missing: skipped: its $ref "#/components/nothing" points to nothing`,
		} {
			assert.Contains(t, found.Warnings[i].String(), want, name)
		}
	}
}

func TestADocumentMayHaveManySchemas(t *testing.T) {
	var schemas strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&schemas, "  Schema%d: {type: string}\n", i)
	}
	found, err := read("swagger: '2.0'\ndefinitions:\n" + schemas.String() + "paths: {/a: {get: {}}}")
	require.NoError(t, err)
	assert.Equal(t, []string{"GET /a"}, found.Patterns)
}

func TestBasePaths(t *testing.T) {
	const paths = `, "paths": {"/a": {"get": {}}}}`
	for url, want := range map[string]string{
		"https://example.com": "", "https://example.com/v1/?a=b": "/v1", "//example.com/v1": "/v1", "/": "", "/api/v1": "/api/v1",
		"v1": "/v1", "./v1": "/v1", "example.com/v1": "/v1", "localhost:80": "", "{{baseUrl}}/v1": "/v1",
		"{scheme}://{host}/{tenant}": "/{tenant}", "v1.0": "/v1.0", "192.0.2.1/v1": "/v1", `https://example.com/v1\n`: "/v1",
	} {
		found, err := read(`{"openapi": "3.0.3", "servers": [{"url": "` + url + `"}]` + paths)
		require.NoError(t, err, url)
		assert.Equal(t, []string{"GET " + want + "/a"}, found.Patterns, url)
	}
	for override, want := range map[string]string{"": "GET /v1/a", "/": "GET /a", "gateway/": "GET /gateway/a"} {
		found, err := openapi.Read(strings.NewReader(`{"swagger": 2.0, "basePath": "/v1"`+paths), openapi.Options{BasePath: override})
		require.NoError(t, err, override)
		assert.Equal(t, []string{want}, found.Patterns, override)
	}
}

func TestAServersVariablesCannotGrowWithoutBound(t *testing.T) {
	url, value := "/"+strings.Repeat("{a}", 5000), strings.Repeat("x", 10_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	found, err := read("openapi: 3.0.0\nservers: [{url: '" + url + "', variables: {a: {default: " + value + "}}}]\npaths: {/a: {get: {}}}")
	runtime.ReadMemStats(&after)
	require.Error(t, err)
	require.Len(t, found.Warnings, 1)
	assert.Contains(t, found.Warnings[0].Message, "at most")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(url)/3*len(value)), "the size of the expanded URL")
}

func TestPathsAreConvertedOrSkipped(t *testing.T) {
	const skipped = ""
	for path, want := range map[string]string{
		"/": "/", "users/": "/users", "/a b": "/a%20b", "/users/:id/posts": "/users/{id}/posts",
		"/{proxy+}": "/*", "/f/{+path}": "/f/*", "/f/{*path}": "/f/*", "/f/{path:.*}": "/f/*", "/f/{path...}": "/f/*", "/f/**": "/f/*",
		"/v1/{name}:cancel": "/v1/{name}:cancel", "/{book.id}": "/{book_id}", "/{id:[0-9]+}": "/{id}", "/{year:[0-9]{4}}/a": "/{year}/a",
		"/v1/{name=shelves/*}/books": "/v1/shelves/{name}/books", "/v1/{name=files/**}": "/v1/files/*",
		"/search?q={q}": "/search", "/search{?q,page}": "/search", "/#Action=Send": "/", "/a/{id?}": "/a/{id}",
		"/{path+}/raw": skipped, "/v1/{+name}:cancel": skipped, "/{a}{b}": skipped, "/{open": skipped,
	} {
		found, err := read("openapi: 3.0.0\npaths:\n  " + strconv.Quote(path) + ": {x-amazon-apigateway-any-method: {}}")
		if want != skipped {
			require.NoError(t, err, path)
			assert.Equal(t, openapi.Endpoints{Patterns: []string{want}}, found, path)
			continue
		}
		require.Error(t, err, path)
		require.Len(t, found.Warnings, 1, path)
		assert.Contains(t, found.Warnings[0].String(), "line 3: "+path+": skipped: ")
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	var many, bomb strings.Builder
	for i := range model.MaxEndpoints + 1 {
		fmt.Fprintf(&many, "  /a%d: {get: {}}\n", i)
	}
	bomb.WriteString("openapi: 3.0.0\nm0: &m0 {a: b}\n")
	for i := range 40 {
		fmt.Fprintf(&bomb, "m%d: &m%[1]d {<<: [*m%d, *m%[2]d]}\n", i+1, i)
	}
	for _, c := range []struct{ text, want string }{
		{"# nothing", "the file is empty"},
		{"plans: []", "not an OpenAPI document"},
		{"<!doctype html><title>Swagger UI</title>", "not an OpenAPI document"},
		{"[1, 2]", "not an OpenAPI document"},
		{`{"openapi": "3.0.0", "paths": {`, "not valid YAML or JSON"},
		{"openapi: 4.0.0", `version "4.0.0"`},
		{"openapi: 3.1.0\nwebhooks: {}", "no operations"},
		{"openapi: 3.1.0\npaths:\n" + many.String(), "more than 2,000 operations"},
		{bomb.String() + "paths: *m40", "repeats too much"},
		{strings.Repeat(" ", openapi.MaxBytes+1), "larger than 32 MiB"},
	} {
		_, err := read(c.text)
		assert.ErrorContains(t, err, c.want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(shop)
	f.Add(`{"swagger": "2.0", "basePath": "/v1", "paths": {"/{a=b/*}/{c+}": {"get": {}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := read(text)
		_, err := route.Merge(nil, found.Patterns)
		require.NoError(t, err, "every pattern is valid")
	})
}
