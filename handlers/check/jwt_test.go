package check_test

import (
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

// issuer signs tokens. Package jwtauth tests their verification, and package e2e/layers a real provider.
type issuer struct {
	t      *testing.T
	q      *apptest.Instance
	signer jose.Signer
}

func startWithIssuer(t *testing.T, config string) (*apptest.Instance, issuer) {
	t.Helper()
	t.Parallel()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(t, json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: public}}}))
	}))
	t.Cleanup(keys.Close)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, nil)
	require.NoError(t, err)
	q := apptest.Start(t, config, withJWTs(keys.URL))
	i := issuer{t, q, signer}
	// A claim that cannot be stored gets 503 until there are keys, and then 401.
	apptest.Eventually(t, "the signing keys are fetched", func() bool {
		return q.Do("GET /check", "", i.bearer("\x01", "u")).Status == http.StatusUnauthorized
	})
	return q, i
}

func withJWTs(keysURL string) apptest.Option {
	return func(i *apptest.Instance) {
		i.Config.JWTIssuer, i.Config.JWTAudience, i.Config.JWTKeysURL = "the-issuer", "the-api", keysURL
		i.Config.JWTAccountClaim, i.Config.JWTUserClaim = "org", "sub"
	}
}

// token is valid for an hour.
func (i issuer) token(org, user string) string {
	claims := jwt.Claims{Issuer: "the-issuer", Audience: jwt.Audience{"the-api"}, Subject: user, Expiry: jwt.NewNumericDate(i.q.Clock.Now().Add(time.Hour))}
	token, err := jwt.Signed(i.signer).Claims(claims).Claims(struct {
		Org string `json:"org"`
	}{org}).Serialize()
	require.NoError(i.t, err)
	return token
}

func (i issuer) bearer(org, user string) string {
	return "Authorization: Bearer " + i.token(org, user)
}

func TestAJWTIsACheckForItsAccountAndUser(t *testing.T) {
	q, issuer := startWithIssuer(t, "plans: [{name: free, default: true, rules: [{name: person, limit: 1, window: 1h, per: user}]}]")
	ann := issuer.bearer("org|1", "ann")
	assert.Equal(t, "org|1", q.Do("GET /check", "", ann).Expect(http.StatusOK).Header.Get(wire.HeaderExternalID))
	q.Do("GET /check", "", ann).Expect(http.StatusTooManyRequests)
	q.Do("GET /check/envoy/links", "", issuer.bearer("org|1", "bob")).Expect(http.StatusOK)
	assert.Len(t, accountsOf(q), 1)

	trial := q.SignIn("viewer").Post("/console/try", "subject", issuer.token("org|1", "ann"))
	assert.Contains(t, trial.Text(), "429 Too Many Requests")
	assert.NotContains(t, trial.Body, "eyJ")
	again := trial.Form("#submit").Values
	assert.Equal(t, []string{"external_id:org|1", "ann"}, []string{again.Get("subject"), again.Get("user")})

	q.Clock.Advance(time.Hour)
	expired := q.Do("GET /check", "", ann).Expect(http.StatusUnauthorized)
	assert.Equal(t, wire.KeyInvalid, expired.Answer().Reason)
	assert.Contains(t, expired.Detail(), "expired")
	assert.NotContains(t, q.Log.String(), "eyJ")
}

func TestAJWTBesideAKeyMustNameItsAccount(t *testing.T) {
	q, issuer := startWithIssuer(t, planWith("name: person, limit: 1, window: 1h, per: user"))
	q.API("PATCH /accounts/acme", `{"external_id": "org|1"}`).Expect(http.StatusOK)

	assert.Equal(t, "first", q.Do("GET /check", "", withKey, issuer.bearer("org|1", "ann")).Expect(http.StatusOK).Answer().Key)
	q.Do("GET /check", "", issuer.bearer("org|1", "ann")).Expect(http.StatusTooManyRequests)
	assert.Contains(t, q.Do("GET /check", "", withKey, issuer.bearer("org|2", "bob")).Expect(http.StatusUnauthorized).Detail(), "different accounts")
	q.Do("GET /check", "", "X-API-Key: unknown", issuer.bearer("org|1", "bob")).Expect(http.StatusUnauthorized)
	q.Do("GET /check", "", withKey, issuer.bearer("org|2", "bob")+"x").Expect(http.StatusOK)

	assert.Equal(t, wire.SubjectUnknown, q.Do("GET /check", "", issuer.bearer("org|2", "bob")).Answer().Reason)
	q.Check(`{"key": "` + issuer.token("org|1", "bob") + `"}`).Expect(http.StatusUnauthorized)
}

func TestAnIssuerThatIsDownAtStartStopsOnlyItsTokens(t *testing.T) {
	q, issuer := startWithIssuer(t, planWith())
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	q = q.Peer(withJWTs(down.URL))

	assert.Equal(t, "1", q.Do("GET /check", "", issuer.bearer("org|1", "ann")).Expect(http.StatusServiceUnavailable).Header.Get("Retry-After"))
	q.Do("GET /check", "", withKey, issuer.bearer("org|1", "ann")).Expect(http.StatusOK)
	operator := q.SignIn("viewer")
	apptest.Eventually(t, "the console says so", func() bool {
		return strings.Contains(operator.Get("/console").Text(), "The signing keys of --jwt-issuer cannot be fetched")
	})
}
