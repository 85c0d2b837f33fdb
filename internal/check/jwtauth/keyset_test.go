package jwtauth

import (
	"crypto/rand"
	"crypto/rsa"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnusableKeysAreSkipped(t *testing.T) {
	good, encryption, leaked := edKey("good"), ecKey("encryption"), edKey("leaked")
	weak := testKey{"weak", jose.RS256, must(rsa.GenerateKey(rand.Reader, 1024))}
	f := newFixture(t, Config{})
	f.issuer.handle(jwksPath, rawJWKS(
		`null`,
		`{"kty": "RSA", "n": "!"}`,
		`{"kty": "future"}`,
		`{"kty": "oct", "k": "c2VjcmV0"}`,
		toJSON(jose.JSONWebKey{KeyID: encryption.id, Key: encryption.private.Public(), Use: "enc"}),
		toJSON(jose.JSONWebKey{Key: rsaPrivate().Public(), Algorithm: "RSA-OAEP"}),
		toJSON(jose.JSONWebKey{KeyID: leaked.id, Key: leaked.private}),
		toJSON(weak.public()),
		toJSON(good.public()),
	))
	f.start()

	require.NoError(t, f.check(f.token(good, nil)))
	for _, key := range []testKey{encryption, leaked, weak} {
		require.ErrorIs(t, f.check(f.token(key, nil)), errUnknownKey, key.id)
	}
	assert.Len(t, f.keys.current(), 1)
}

func TestKeyIsUsedOnlyWithItsAlgorithm(t *testing.T) {
	f := newFixture(t, Config{})
	published := jose.JSONWebKey{KeyID: "a", Key: rsaPrivate().Public(), Use: "sig", Algorithm: "PS256"}
	f.issuer.handle(jwksPath, rawJWKS(toJSON(published)))
	f.start()

	require.NoError(t, f.check(f.token(rsaKey("a", jose.PS256), nil)))
	assert.ErrorIs(t, f.check(f.token(rsaKey("a", jose.RS256), nil)), errSignature)
}

func TestKeyWithoutKidVerifiesAnyKid(t *testing.T) {
	key := edKey("")
	f := started(t, key)
	assert.NoError(t, f.check(f.token(key.withID("a"), nil)))
}
