// Package ssotest runs an OpenID Connect provider inside a test.
package ssotest

import (
	"encoding/json"
	"net"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"
)

// Start starts a provider. It signs in the people who are queued with QueueUser, without asking anything.
func Start(tb testing.TB) *mockoidc.MockOIDC {
	tb.Helper()
	provider, err := mockoidc.NewServer(nil)
	require.NoError(tb, err)
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	require.NoError(tb, provider.Start(listener, nil))
	tb.Cleanup(func() { _ = provider.Server.Close() })
	return provider
}

// Person returns someone whose address is their name at example.com, and is verified.
func Person(name string, groups ...string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: "id-of-" + name, Email: name + "@example.com", EmailVerified: true, Groups: groups}
}

// RawPerson is someone whom the provider describes with exactly these JSON objects.
type RawPerson struct {
	Subject string
	// IDToken adds to the claims that the protocol needs, or replaces them.
	IDToken, UserInfo string
}

// ID implements [mockoidc.User].
func (p RawPerson) ID() string { return p.Subject }

// Userinfo implements [mockoidc.User].
func (p RawPerson) Userinfo([]string) ([]byte, error) { return []byte(p.UserInfo), nil }

// Claims implements [mockoidc.User].
func (p RawPerson) Claims(_ []string, required *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	claims := jwt.MapClaims{
		"iss": required.Issuer, "sub": required.Subject, "aud": required.Audience, "exp": required.ExpiresAt, "nonce": required.Nonce,
	}
	return claims, json.Unmarshal([]byte(p.IDToken), &claims)
}
