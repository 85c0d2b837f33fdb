package api_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// document is the part of the served OpenAPI document that the tests read.
type document struct {
	Paths, Webhooks map[string]struct {
		Servers   []struct{ URL string }
		Get, Post *documentedOperation
	}
	Components struct {
		Schemas         map[string]*huma.Schema
		SecuritySchemes map[string]struct{ Name, Scheme string }
	}
}

type documentedOperation struct {
	Security    []map[string][]string
	Parameters  []struct{ Name, In string }
	RequestBody struct{ Content content }
	Responses   map[string]struct {
		Headers map[string]struct{}
		Content content
	}
}

type content map[string]struct{ Schema *huma.Schema }

func documentOf(q *apptest.Instance) document {
	return apptest.Decode[document](q.Do("GET /api/v1/openapi.json", "").Expect(http.StatusOK))
}

func (d document) assertDescribes(t *testing.T, described content, contentType, body string) {
	t.Helper()
	require.Contains(t, described, contentType, body)
	registry := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	maps.Copy(registry.Map(), d.Components.Schemas)
	var value any
	require.NoError(t, json.Unmarshal([]byte(body), &value))
	var result huma.ValidateResult
	huma.Validate(registry, described[contentType].Schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, value, &result)
	assert.Empty(t, result.Errors, body)
}

func TestTheDocumentDescribesRealChecks(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `
plans:
  - {name: basic, rules: [{name: hour, limit: 100, window: 1h}, {name: closed, limit: 0, window: 1h, routes: [/closed]}]}
  - {name: edge, rules: [{name: flood, limit: 3, window: 1h, per: ip}]}
accounts:
  - {name: acme, plan: basic, keys: [{name: main, secret: the-main-secret-of-acme}]}
  - {name: suspended, plan: basic, suspended: true}`)
	d := documentOf(q)
	const token, key = "Authorization: Bearer " + apptest.Token, "X-API-Key: the-main-secret-of-acme"
	reservation := `{"reservation": "` + q.Check(`{"account": "acme", "reserve": true}`).Answer().Reservation + `"`

	var called []string
	for _, call := range []struct {
		route, credential, body string
		status                  int
	}{
		{"POST /check", token, `{"account": "acme", "cost": 2, "units": {"tokens": 5}, "reserve": true, "ttl_ms": 900}`, 200},
		{"POST /check", token, `{"account": "acme", "route": "GET /closed"}`, 429},
		{"POST /check", token, `{"account": "suspended"}`, 403},
		{"POST /check", token, `{"account": "unknown"}`, 400},
		{"POST /check", token, `{"user": "` + strings.Repeat("u", 1<<16) + `"}`, 413},
		{"POST /check", key, `{}`, 401},
		{"POST /check/batch", token, `{"checks": [{"account": "acme"}, {"account": "suspended"}]}`, 200},
		{"POST /check/batch", token, `{"checks": []}`, 200},
		{"POST /check/extend", token, reservation + `, "ttl_ms": 5000}`, 200},
		{"POST /check/settle", token, reservation + `, "cost": 3}`, 200},
		{"POST /check/extend", token, reservation + `}`, 410},
		{"GET /check", key, "", 200},
		{"GET /check", "Authorization: Bearer the-main-secret-of-acme", "", 200},
		{"GET /check", token, "", 401},
		{"GET /check/nginx", key, "", 200},
		{"GET /check/nginx", token, "", 403},
		{"GET /check/envoy/{path}", key, "", 429},
		{"GET /check/ip/{plan}", "X-Nothing: 1", "", 200},
		{"GET /check/ip/{plan}/nginx", "X-Nothing: 1", "", 200},
		{"GET /check/ip/{plan}/envoy/{path}", "X-Nothing: 1", "", 200},
		{"GET /check/ip/{plan}", "X-Nothing: 1", "", 429},
	} {
		method, path, _ := strings.Cut(call.route, " ")
		called = append(called, path)
		item := d.Paths[path]
		op := map[string]*documentedOperation{"GET": item.Get, "POST": item.Post}[method]
		require.NotNil(t, op, call.route)
		if call.body != "" {
			d.assertDescribes(t, op.RequestBody.Content, "application/json", call.body)
		}

		url := strings.TrimSuffix(item.Servers[0].URL, "/") + strings.NewReplacer("{plan}", "edge", "{path}", "closed").Replace(path)
		answer := q.Do(method+" "+url, call.body, call.credential).Expect(call.status)
		described := op.Responses[strconv.Itoa(answer.Status)]
		d.assertDescribes(t, described.Content, answer.Header.Get("Content-Type"), answer.Body)
		for name := range answer.Header {
			if !slices.Contains([]string{"Date", "Connection", "Content-Type", "Content-Length", "Cache-Control", "Www-Authenticate"}, name) {
				assert.Contains(t, described.Headers, name, call.route)
			}
		}
	}
	for path := range d.Paths {
		assert.Equal(t, strings.HasPrefix(path, "/check"), slices.Contains(called, path), path)
	}

	assert.Nil(t, d.Paths["/check"].Post.Security, "it takes the document's token")
	assert.Equal(t, []map[string][]string{{"key": {}}, {"bearerKey": {}}, {}}, d.Paths["/check"].Get.Security)
	assert.Equal(t, "X-API-Key", d.Components.SecuritySchemes["key"].Name)
	assert.Equal(t, []map[string][]string{}, d.Paths["/check/ip/{plan}"].Get.Security)
}

func TestTheDocumentDescribesRealDeliveries(t *testing.T) {
	q := startForRepeats(t)
	type delivery struct {
		header http.Header
		body   string
	}
	deliveries := make(chan delivery, 8)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a truncated body fails the assertions below
		deliveries <- delivery{r.Header, string(body)}
	}))
	defer receiver.Close()
	q.API("POST /webhooks", `{"name": "desk", "url": "`+receiver.URL+`"}`).Expect(http.StatusCreated)
	q.API("POST /webhooks/desk/test", "").Expect(http.StatusAccepted)
	q.API("POST /accounts/acme/requests", topUp).Expect(http.StatusCreated)
	apptest.Eventually(t, "both events are delivered", func() bool { return len(deliveries) == 2 })

	d := documentOf(q)
	for range 2 {
		delivered := <-deliveries
		var event struct{ Type string }
		require.NoError(t, json.Unmarshal([]byte(delivered.body), &event))
		op := d.Webhooks[event.Type].Post
		require.NotNil(t, op, event.Type)
		d.assertDescribes(t, op.RequestBody.Content, delivered.header.Get("Content-Type"), delivered.body)
		require.Len(t, op.Parameters, 3)
		for _, parameter := range op.Parameters {
			assert.NotEmpty(t, delivered.header.Get(parameter.Name), parameter.Name)
		}
	}

	older := apptest.Decode[map[string]json.RawMessage](q.Do("GET /api/v1/openapi-3.0.json", ""))
	assert.NotContains(t, older, "webhooks", "version 3.0 has no such field")
	assert.Contains(t, older, "x-webhooks")
}

func TestTheDocumentOffersAnIdempotencyKeyOnEveryPostOfTheAPI(t *testing.T) {
	q := startForRepeats(t)
	for path, item := range documentOf(q).Paths {
		if item.Post != nil {
			offered := slices.Contains(item.Post.Parameters, struct{ Name, In string }{"Idempotency-Key", "header"})
			assert.Equal(t, !strings.HasPrefix(path, "/check"), offered, path)
		}
	}
}
