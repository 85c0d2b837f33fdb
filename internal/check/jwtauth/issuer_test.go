package jwtauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/require"
)

const jwksPath = "/keys"

// issuer is an identity provider on loopback, whose answers a test can replace at any time.
type issuer struct {
	*httptest.Server
	handlers    sync.Map
	discoveries atomic.Int32
	fetches     atomic.Int32
}

func newIssuer(tb testing.TB, start func(http.Handler) *httptest.Server) *issuer {
	i := &issuer{}
	i.Server = start(i)
	tb.Cleanup(i.Close)
	i.handle(discoveryPath, discovery(i.URL, i.URL+jwksPath))
	return i
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler, ok := i.handlers.Load(r.URL.Path)
	switch r.URL.Path {
	case discoveryPath:
		i.discoveries.Add(1)
	case jwksPath:
		i.fetches.Add(1)
	}
	if !ok {
		http.NotFound(w, r)
		return
	}
	handler.(http.Handler).ServeHTTP(w, r)
}

func (i *issuer) handle(path string, handler http.Handler) { i.handlers.Store(path, handler) }

func (i *issuer) publish(keys ...testKey) { i.handle(jwksPath, jwks(keys...)) }

func respond(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func discovery(issuer, jwksURL string) http.HandlerFunc {
	return respond(fmt.Sprintf(`{"issuer": %q, "jwks_uri": %q}`, issuer, jwksURL))
}

func jwks(keys ...testKey) http.HandlerFunc {
	var entries []string
	for _, key := range keys {
		entries = append(entries, toJSON(key.public()))
	}
	return rawJWKS(entries...)
}

func rawJWKS(entries ...string) http.HandlerFunc {
	return respond(`{"keys": [` + strings.Join(entries, ",") + `]}`)
}

func unavailable() http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
}

// heldUntil answers once release is closed. With a nil channel, it hangs until the client leaves.
func heldUntil(release <-chan struct{}, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

type testKey struct {
	id        string
	algorithm jose.SignatureAlgorithm
	private   crypto.Signer
}

// rsaPrivate is shared because it is slow to generate.
var rsaPrivate = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, minRSABits)) })

func rsaKey(id string, algorithm jose.SignatureAlgorithm) testKey {
	return testKey{id, algorithm, rsaPrivate()}
}

func ecKey(id string) testKey {
	return testKey{id, jose.ES256, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
}

func edKey(id string) testKey {
	seed := make([]byte, ed25519.SeedSize)
	must(rand.Read(seed))
	return testKey{id, jose.EdDSA, ed25519.NewKeyFromSeed(seed)}
}

func (k testKey) withID(id string) testKey {
	k.id = id
	return k
}

func (k testKey) public() jose.JSONWebKey {
	return jose.JSONWebKey{KeyID: k.id, Key: k.private.Public()}
}

func (k testKey) sign(tb testing.TB, payload string) string {
	return sign(tb, k.algorithm, jose.JSONWebKey{KeyID: k.id, Key: k.private}, payload)
}

func sign(tb testing.TB, algorithm jose.SignatureAlgorithm, key jose.JSONWebKey, payload string) string {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	require.NoError(tb, err)
	jws, err := signer.Sign([]byte(payload))
	require.NoError(tb, err)
	return must(jws.CompactSerialize())
}

func toJSON[T any](value T) string { return string(must(json.Marshal(value))) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
