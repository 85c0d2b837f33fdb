package check_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

const allKeySources = `{"key_sources": ["query:api_key", " Header: apikey", "BASIC"]}`

func basic(userAndPassword string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(userAndPassword))
}

func forwardedURI(uri string) string { return "X-Forwarded-Uri: " + uri }

func TestAKeyIsFoundInEachOfItsSources(t *testing.T) {
	q := start(t)
	q.API("POST /accounts/acme/keys", `{"name": "imported", "secret": "base64+has/these+chars=="}`).Expect(http.StatusCreated)
	requests := map[string]func() apptest.Response{
		"query": func() apptest.Response {
			return q.Do("GET /check", "", forwardedURI("/a?q=%zz&api_key="+firstKey+"&b"))
		},
		"escaped query": func() apptest.Response {
			return q.Do("GET /check/nginx", "", forwardedURI("/a?api%5Fkey=base64%2Bhas%2Fthese+chars=="))
		},
		"Envoy's query": func() apptest.Response { return q.Do("POST /check/envoy/a?api_key="+firstKey, "") },
		"own query":     func() apptest.Response { return q.Do("GET /check?api_key="+firstKey, "") },
		"header":        func() apptest.Response { return q.Do("GET /check", "", "apikey: "+firstKey) },
		"user name":     func() apptest.Response { return q.Do("GET /check", "", basic(firstKey+":")) },
		"password":      func() apptest.Response { return q.Do("GET /check", "", basic("api:"+firstKey)) },
	}
	for name, send := range requests {
		assert.Equal(t, wire.KeyMissing, send().Answer().Reason, name)
	}
	q.API("PATCH /settings", allKeySources).Expect(http.StatusOK)
	for name, send := range requests {
		assert.Equal(t, "acme", send().Answer().Account, name)
	}
}

func TestCredentialsMustAgree(t *testing.T) {
	q := start(t)
	q.Apply("plans: [{name: public, anonymous: true}]")
	q.API("PATCH /settings", allKeySources).Expect(http.StatusOK)
	inQuery := forwardedURI("/?api_key=" + firstKey)
	for _, headers := range [][]string{
		{inQuery, "X-API-Key: " + secondKey},
		{inQuery, "Authorization: Bearer " + secondKey},
		{inQuery, "Apikey: " + secondKey},
		{inQuery, basic(secondKey + ":")},
		{basic(firstKey + ":" + secondKey)},
		{inQuery + "&api_key=" + secondKey},
		{"Apikey: " + firstKey, "Apikey: " + secondKey},
		{withKey, forwardedURI("/?api_key=unknown")},
		{forwardedURI("/?api_key=unknown")},
		{basic("nobody:nothing")},
		{withKey, forwardedURI("/?x=1;api_key=" + secondKey)},
		{withKey, forwardedURI("/?api_key=" + secondKey + strings.Repeat("&", 10_001))},
		{withKey, forwardedURI("/?api_key=%zz")},
	} {
		assert.Equal(t, wire.KeyInvalid, q.Do("GET /check", "", headers...).Expect(http.StatusUnauthorized).Answer().Reason, headers)
	}
	for _, headers := range [][]string{
		{inQuery, withKey, "Apikey: " + firstKey, basic(firstKey + ":")},
		{inQuery, "Authorization: Bearer for-the-upstream"},
		{inQuery, basic("for:the-upstream")},
		{withKey, forwardedURI("/?api_key=")},
	} {
		assert.Equal(t, "first", q.Do("GET /check", "", headers...).Expect(http.StatusOK).Answer().Key, headers)
	}
}

func TestAKeyInAQueryIsKeptNowhere(t *testing.T) {
	q := start(t, "name: hour, limit: 2, window: 1h")
	q.API("PATCH /settings", allKeySources).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme/keys/second", `{"routes": ["/other"]}`).Expect(http.StatusOK)
	for _, key := range []string{firstKey, secondKey} {
		target := "/links?api_key=" + key
		for _, response := range []apptest.Response{
			q.Do("GET /check", "", forwardedURI(target)), q.Do("GET /check/envoy"+target, ""), q.Do("GET /check", "", forwardedURI(target)),
			q.Do("GET /check", "", forwardedURI(target[1:])), q.Check(`{"key": "` + key + `", "route": "GET ` + target + `"}`),
		} {
			assert.NotContains(t, response.Body, key)
		}
	}
	usage := q.API("GET /accounts/acme/usage?by=endpoint", "").Body
	for _, recorded := range []string{`"name":"GET /links"`, `"route":"GET /links"`, `"value":"GET /links"`} {
		assert.Contains(t, usage, recorded)
	}
	stored := metricsOf(q) + q.Log.String()
	for _, table := range testenv.Query[string](t, q.Config.DatabaseURL, "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'") {
		stored += testenv.Query[string](t, q.Config.DatabaseURL, "SELECT coalesce(jsonb_agg(r)::text, '') FROM "+table+" r")[0]
	}
	assert.NotContains(t, stored, "key-of-acme")
}
