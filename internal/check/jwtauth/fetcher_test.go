package jwtauth

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJWKSURLReplacesDiscovery(t *testing.T) {
	key, issuer := edKey("a"), newIssuer(t, httptest.NewServer)
	issuer.publish(key)
	f := newFixtureFor(t, issuer, Config{Issuer: "any text", JWKSURL: issuer.URL + jwksPath})
	f.start()

	require.NoError(t, f.check(f.token(key, nil)))
	assert.Zero(t, issuer.discoveries.Load())
}

func TestIssuerMayEndInASlash(t *testing.T) {
	key, issuer := edKey("a"), newIssuer(t, httptest.NewServer)
	issuer.publish(key)
	issuer.handle(discoveryPath, discovery(issuer.URL+"/", issuer.URL+jwksPath))
	f := newFixtureFor(t, issuer, Config{Issuer: issuer.URL + "/"})
	f.start()

	assert.NoError(t, f.check(f.token(key, nil)))
}

func TestDiscoveryFollowsKeysThatMove(t *testing.T) {
	f := started(t, edKey("old"))
	moved := edKey("moved")
	f.issuer.handle("/moved", jwks(moved))
	f.issuer.handle(discoveryPath, discovery(f.issuer.URL, f.issuer.URL+"/moved"))

	f.advance(refreshInterval)
	assert.NoError(t, f.check(f.token(moved, nil)))
}

func TestBadAnswersKeepTheOldKeys(t *testing.T) {
	for name, test := range map[string]struct {
		path    string
		handler http.Handler
		want    string
	}{
		"error status":  {jwksPath, unavailable(), "answered with status 503"},
		"no body":       {jwksPath, respond(""), "not a JWKS"},
		"HTML":          {jwksPath, respond("<html>"), "not a JWKS"},
		"no keys":       {jwksPath, rawJWKS(), "no usable signing key"},
		"too large":     {jwksPath, respond(strings.Repeat(" ", maxDocumentBytes+1)), "larger than 1 MiB"},
		"redirect loop": {jwksPath, http.RedirectHandler(jwksPath, http.StatusFound), "too many redirects"},
		"bad discovery": {discoveryPath, respond("<html>"), "read the discovery document"},
		"other issuer":  {discoveryPath, discovery("other", ""), `its issuer is "other"`},
	} {
		t.Run(name, func(t *testing.T) {
			key := edKey("a")
			f := started(t, key)
			f.issuer.handle(test.path, test.handler)
			f.advance(refreshInterval)

			require.ErrorContains(t, f.Failure(), test.want)
			assert.NoError(t, f.check(f.token(key, nil)))
		})
	}
}

func TestHTTPSIssuerNeverLeadsToPlainHTTP(t *testing.T) {
	plain, secure := newIssuer(t, httptest.NewServer), newIssuer(t, httptest.NewTLSServer)
	fetcher := newFixtureFor(t, secure, Config{}).keys.fetcher

	secure.handle(jwksPath, http.RedirectHandler(plain.URL+jwksPath, http.StatusFound))
	_, err := fetcher.fetch(t.Context())
	require.ErrorContains(t, err, "a redirect from https to http")

	secure.handle(discoveryPath, discovery(secure.URL, plain.URL+jwksPath))
	_, err = fetcher.fetch(t.Context())
	require.ErrorContains(t, err, "jwks_uri must use https")
	assert.Zero(t, plain.fetches.Load())
}

func TestFetchTimesOut(t *testing.T) {
	f := newFixture(t, Config{})
	f.keys.fetcher.timeout = 10 * time.Millisecond
	f.issuer.handle(jwksPath, heldUntil(nil, nil))
	f.start()
	f.awaitIdle()
	assert.ErrorIs(t, f.Failure(), context.DeadlineExceeded)
}
