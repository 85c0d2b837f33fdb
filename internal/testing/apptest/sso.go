package apptest

import (
	"net/http"
	"net/url"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/ssotest"
)

// WithSSO starts an identity provider for the instance and its peers, as [Instance.Provider]. Its groups
// "admins" and "viewers" give those roles.
func WithSSO(i *Instance) {
	i.Provider = ssotest.Start(i.tb)
	i.Provider.FastForward(i.Clock.Now().Sub(i.Provider.Now()))
	i.Config.OIDCIssuer, i.Config.OIDCClientID, i.Config.OIDCClientSecret = i.Provider.Issuer(), i.Provider.ClientID, i.Provider.ClientSecret
	i.Config.OIDCAdminGroup, i.Config.OIDCViewerGroup = "admins", "viewers"
}

// SSOAttempt is a single sign-on whose browser is about to return from the provider.
type SSOAttempt struct {
	// Cookie is the header with which the browser returns, and Query is the provider's answer.
	Cookie string
	Query  url.Values
	// Request is what the provider was asked.
	Request url.Values
}

// BeginSSO starts a single sign-on, and has the provider identify a person.
func (i *Instance) BeginSSO(person mockoidc.User) SSOAttempt {
	i.tb.Helper()
	begun := i.Do("GET /console/sso", "").Expect(http.StatusSeeOther)
	cookie := (&http.Response{Header: begun.Header}).Cookies()[0]
	require.Equal(i.tb, http.SameSiteLaxMode, cookie.SameSite, "a stricter cookie would not come back from another site")
	request, err := http.NewRequestWithContext(i.tb.Context(), http.MethodGet, begun.Header.Get("Location"), nil)
	require.NoError(i.tb, err)
	i.Provider.QueueUser(person)
	answer, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(i.tb, err)
	defer answer.Body.Close()
	callback, err := answer.Location()
	require.NoError(i.tb, err)
	return SSOAttempt{Cookie: "Cookie: " + cookie.Name + "=" + cookie.Value, Query: callback.Query(), Request: request.URL.Query()}
}

// FinishSSO brings an attempt's browser back. If that succeeds, the visitor is signed in.
func (v *Visitor) FinishSSO(attempt SSOAttempt) Response {
	v.At.tb.Helper()
	return v.keepSession(v.At.Do("GET /console/sso/callback?"+attempt.Query.Encode(), "", attempt.Cookie))
}

// SignInBySSO returns an operator who has signed in through the provider.
func (i *Instance) SignInBySSO(person mockoidc.User) *Visitor {
	i.tb.Helper()
	operator := i.Visitor()
	operator.FinishSSO(i.BeginSSO(person)).Expect(http.StatusSeeOther)
	return operator
}
