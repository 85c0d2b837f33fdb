package layers_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/ssotest"
)

// clientID starts with a hyphen, as one in 64 random ids in base64url does.
const clientID = "-gateway_client"

// issuer is an OpenID Connect server on loopback.
type issuer struct {
	*mockoidc.MockOIDC
}

func startIssuer(t *testing.T) issuer {
	t.Helper()
	server := ssotest.Start(t)
	server.ClientID = clientID
	return issuer{server}
}

// signIn takes a user through discovery and the authorization code flow, and returns the access token.
func (i issuer) signIn(t *testing.T, subject string) string {
	t.Helper()
	call := func(method, url, form string) []byte {
		r, err := send(t.Context(), "127.0.0.1", method+" "+strings.TrimPrefix(url, "http://"), form, "Content-Type: application/x-www-form-urlencoded")
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, r.status, r.body)
		return []byte(r.body)
	}
	endpoints := harness.Decode[struct {
		Authorization string `json:"authorization_endpoint"`
		Token         string `json:"token_endpoint"`
	}](t, call(http.MethodGet, i.Issuer()+"/.well-known/openid-configuration", ""))

	app := startUpstream(t)
	i.QueueUser(&mockoidc.MockUser{Subject: subject})
	call(http.MethodGet, endpoints.Authorization+"?"+url.Values{
		"client_id": {i.ClientID}, "response_type": {"code"}, "scope": {"openid"}, "state": {"state"}, "redirect_uri": {"http://" + app.address},
	}.Encode(), "")
	redirects := app.takeRoutes()
	require.Len(t, redirects, 1)
	callback, err := url.Parse(strings.TrimPrefix(redirects[0], "GET "))
	require.NoError(t, err)

	return harness.Decode[struct {
		AccessToken string `json:"access_token"`
	}](t, call(http.MethodPost, endpoints.Token, url.Values{
		"client_id": {i.ClientID}, "client_secret": {i.ClientSecret}, "grant_type": {"authorization_code"}, "code": {callback.Query().Get("code")},
	}.Encode())).AccessToken
}

// claims returns valid claims, for a test to spoil.
func (i issuer) claims(subject string) jwt.RegisteredClaims {
	return jwt.RegisteredClaims{
		Issuer: i.Issuer(), Audience: jwt.ClaimStrings{i.ClientID}, Subject: subject, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour)),
	}
}

func (i issuer) sign(t *testing.T, claims jwt.RegisteredClaims) string {
	t.Helper()
	token, err := i.Keypair.SignJWT(claims)
	require.NoError(t, err)
	return token
}

// invalidTokens returns tokens that each have one fault.
func (i issuer) invalidTokens(t *testing.T, subject string) map[string]string {
	t.Helper()
	expired, wrongAudience, wrongIssuer := i.claims(subject), i.claims(subject), i.claims(subject)
	expired.ExpiresAt = jwt.NewNumericDate(time.Now().Add(-time.Minute))
	wrongAudience.Audience = jwt.ClaimStrings{"another-service"}
	wrongIssuer.Issuer += "/another-tenant"

	keyID, err := i.Keypair.KeyID()
	require.NoError(t, err)
	withMethod := func(method jwt.SigningMethod) *jwt.Token {
		token := jwt.NewWithClaims(method, i.claims(subject))
		token.Header["kid"] = keyID
		return token
	}
	unsigned, err := withMethod(jwt.SigningMethodNone).SignedString(jwt.UnsafeAllowNoneSignatureType)
	require.NoError(t, err)
	publicKey, err := x509.MarshalPKIXPublicKey(i.Keypair.PublicKey)
	require.NoError(t, err)
	symmetric, err := withMethod(jwt.SigningMethodHS256).SignedString(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicKey}))
	require.NoError(t, err)

	return map[string]string{
		"expired": i.sign(t, expired), "wrong audience": i.sign(t, wrongAudience), "wrong issuer": i.sign(t, wrongIssuer),
		"unsigned": unsigned, "HMAC with the public key": symmetric,
	}
}
