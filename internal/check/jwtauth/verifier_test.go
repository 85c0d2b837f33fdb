package jwtauth

import (
	"crypto/x509"
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAsymmetricAlgorithmsAreAccepted(t *testing.T) {
	keys := []testKey{rsaKey("rs", jose.RS256), rsaKey("ps", jose.PS384), ecKey("ec"), edKey("ed")}
	f := started(t, keys...)
	for _, key := range keys {
		for _, kid := range []string{key.id, ""} {
			identity, err := f.verify(f.token(key.withID(kid), nil))
			require.NoError(t, err, "%s with kid %q", key.algorithm, kid)
			assert.Equal(t, Identity{ExternalID: "acme"}, identity)
		}
	}
	assert.Equal(t, 1, f.fetches())
}

func TestForgedAndMalformedTokensAreRefused(t *testing.T) {
	key, ec := rsaKey("rsa", jose.RS256), ecKey("ec")
	f := started(t, key, ec)
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	payload := f.payload(nil)
	publicAsSecret := jose.JSONWebKey{KeyID: key.id, Key: must(x509.MarshalPKIXPublicKey(key.private.Public()))}
	genuine := key.sign(t, payload)
	require.NoError(t, f.check(genuine))

	for name, test := range map[string]struct {
		token string
		want  error
	}{
		"empty":                    {"", errNotJWT},
		"opaque":                   {"not-a-token", errNotJWT},
		"three parts of junk":      {"a.b.c", errNotJWT},
		"payload is no object":     {key.sign(t, `["acme"]`), errNotJWT},
		"too long":                 {f.token(key, changes{"pad": toJSON(strings.Repeat("x", maxTokenBytes))}), errTooLong},
		"unsigned":                 {encode(`{"alg":"none"}`) + "." + encode(payload) + ".", errAlgorithm},
		"HMAC with the public key": {sign(t, jose.HS256, publicAsSecret, payload), errAlgorithm},
		"another key, known kid":   {ecKey(ec.id).sign(t, payload), errSignature},
		"another type, known kid":  {ec.withID(key.id).sign(t, payload), errSignature},
		"no signature":             {genuine[:strings.LastIndex(genuine, ".")+1], errSignature},
		"changed payload": {
			strings.Replace(genuine, encode(payload), encode(f.payload(changes{"sub": `"other"`})), 1), errSignature,
		},
	} {
		t.Run(name, func(t *testing.T) {
			identity, err := f.verify(test.token)
			require.ErrorIs(t, err, test.want)
			assert.Zero(t, identity)
		})
	}
	assert.Equal(t, 1, f.fetches())
	assert.Equal(t, 1, f.cache.entries.Len())
}

func TestAcceptableClaims(t *testing.T) {
	key := edKey("a")
	f := started(t, key)
	for name, changed := range map[string]changes{
		"audience in a list":   {"aud": `["web", "api"]`},
		"last second":          {"exp": afterEpoch(time.Second)},
		"fractional expiry":    {"exp": afterEpoch(time.Hour) + ".5"},
		"nbf within leeway":    {"nbf": afterEpoch(notBeforeLeeway)},
		"longest account name": {"sub": toJSON(strings.Repeat("x", maxClaimBytes))},
	} {
		assert.NoError(t, f.check(f.token(key, changed)), name)
	}
}

func TestUnacceptableClaimsAreRefusedWithoutAFetch(t *testing.T) {
	key := edKey("a")
	withKeys, withoutKeys := started(t, key), started(t)
	for _, test := range []struct {
		changed changes
		want    string
	}{
		{changes{"exp": afterEpoch(0)}, "the token has expired"},
		{changes{"exp": ""}, "the token has no expiry"},
		{changes{"exp": "null"}, "the token has no expiry"},
		{changes{"exp": "", "EXP": afterEpoch(time.Hour)}, "the token has no expiry"},
		{changes{"exp": `"tomorrow"`}, "the token's exp or nbf claim is not a valid time"},
		{changes{"nbf": "1e30"}, "the token's exp or nbf claim is not a valid time"},
		{changes{"nbf": afterEpoch(notBeforeLeeway + time.Second)}, "the token is not valid yet"},
		{changes{"iss": toJSON(withKeys.issuer.URL + "/")}, "the token is from another issuer"},
		{changes{"iss": ""}, "the token is from another issuer"},
		{changes{"aud": `"api2"`}, "the token is for another audience"},
		{changes{"aud": `["web"]`}, "the token is for another audience"},
		{changes{"aud": ""}, "the token is for another audience"},
		{changes{"sub": ""}, "the token has no sub claim"},
		{changes{"sub": `""`}, "the token's sub claim must be a non-empty string"},
		{changes{"sub": "42"}, "the token's sub claim must be a non-empty string"},
		{changes{"sub": "null"}, "the token's sub claim must be a non-empty string"},
		{changes{"sub": toJSON(strings.Repeat("é", 129))}, "the token's sub claim is longer than 256 bytes"},
	} {
		for _, f := range []*fixture{withKeys, withoutKeys} {
			for _, signer := range []testKey{key, key.withID("unknown")} {
				require.EqualError(t, f.check(f.token(signer, test.changed)), test.want, "%v", test.changed)
			}
			require.Equal(t, 1, f.fetches())
		}
	}
}

func TestConfiguredClaimsAreLiteralNames(t *testing.T) {
	const org = "https://example.com/org"
	key := edKey("a")
	f := newFixture(t, Config{AccountClaim: org, UserClaim: "user.id"})
	f.issuer.publish(key)
	f.start()

	identity, err := f.verify(f.token(key, changes{org: `"globex"`, "user.id": `"ada"`}))
	require.NoError(t, err)
	assert.Equal(t, Identity{ExternalID: "globex", User: "ada"}, identity)

	nested := f.token(key, changes{org: `"globex"`, "user": `{"id": "ada"}`})
	assert.EqualError(t, f.check(nested), "the token has no user.id claim")
}
