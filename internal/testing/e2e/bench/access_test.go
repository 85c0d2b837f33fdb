package bench

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func serveWithFlags(b *testing.B, config string, flags ...string) *quotaline {
	b.Helper()
	redis := testenv.StartNode(b, nil)
	return serveThisBuild(b, config, "redis://"+redis.Address, []*testenv.Node{redis}, flags...)
}

// forEachKey returns a workload with a request for each of the active keys.
func forEachKey(request func(key int) []byte) workload {
	w := workload{decisions: 1, status: allowed, connections: connections, length: longTrial}
	for key := range activeKeys {
		w.requests = append(w.requests, request(key))
	}
	return w
}

// BenchmarkJWT compares remembered tokens with keys. Each account has one of each, so both charge as many counters.
func BenchmarkJWT(b *testing.B) {
	const issuer, audience = "https://tenant.issuer.example/", "https://api.example"
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(b, err)
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(b, json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: private.Public(), KeyID: "signing-key"}}}))
	}))
	defer keys.Close()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: jose.JSONWebKey{Key: private, KeyID: "signing-key"}}, nil)
	require.NoError(b, err)

	var accounts strings.Builder
	tokens := forEachKey(func(key int) []byte {
		id := fmt.Sprintf("auth0|%024x", key)
		fmt.Fprintf(&accounts, "  - {name: account%d, plan: bench, external_id: %q, keys: [{name: main, secret: %s}]}\n", key, id, secret(key))
		token, err := jwt.Signed(signer).Claims(jwt.Claims{
			Issuer: issuer, Audience: jwt.Audience{audience, issuer + "userinfo"}, Subject: id, ID: rand.Text(),
			IssuedAt: jwt.NewNumericDate(time.Now()), Expiry: jwt.NewNumericDate(time.Now().Add(24 * time.Hour)),
		}).Serialize()
		require.NoError(b, err)
		return forwardedRequest("Authorization: Bearer "+token, endpointOf(key), clientOf(key))
	})
	q := serveWithFlags(b, config(rules(1), 0)+accounts.String(), "--jwt-issuer", issuer, "--jwt-audience", audience, "--jwt-jwks-url", keys.URL)
	q.run(b, tokens) // Each token is verified once.

	results := alternate(b, entry{q, tokens}, entry{q, allKeys(longTrial)})
	printRatio("checks a second with a JWT, over those with a key", results[0], results[1], trial.rate, atLeast(0.85))
	printFigure("bytes in a request with a JWT", float64(len(tokens.requests[0])), noGoal)
	q.profile(b, tokens)
}

// BenchmarkNetworks compares the longest list with none. Each client is next to a blocked address, so that
// its lookup goes as deep as any, and every tenth is exempt.
func BenchmarkNetworks(b *testing.B) {
	random := mathrand.New(mathrand.NewPCG(1, 2))
	var (
		list    strings.Builder
		clients []netip.Addr
		listed  = map[netip.Addr]bool{}
	)
	for len(listed) < model.MaxNetworks {
		address := netip.AddrFrom4([4]byte{byte(11 + random.IntN(100)), byte(random.Uint32()), byte(random.Uint32()), byte(2 * random.IntN(128))})
		if len(listed)%5 == 0 {
			address = netip.AddrFrom16([16]byte{0x20, 0x01, byte(random.Uint32()), byte(random.Uint32()), byte(random.Uint32()), byte(random.Uint32())})
		}
		if listed[address] {
			continue
		}
		action, client := model.Block, address.Next()
		if len(listed)%10 == 1 {
			action, client = model.Exempt, address
		}
		fmt.Fprintf(&list, "  - {cidr: %q, action: %s}\n", address, action)
		listed[address], clients = true, append(clients, client)
	}
	w := forEachKey(func(key int) []byte { return forwardedRequest(keyHeader(key), endpointOf(key), clients[key]) })

	plain := config(rules(1), activeKeys)
	with := serveWithFlags(b, plain+"networks:\n"+list.String())
	without := serveWithFlags(b, plain)
	results := alternate(b, entry{with, w}, entry{without, w})
	printRatio("checks a second with 100,000 networks, over none", results[0], results[1], trial.rate, atLeast(0.95))
	with.profile(b, w)
}
