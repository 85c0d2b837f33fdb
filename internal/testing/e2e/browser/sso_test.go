package browser_test

import (
	"net/http"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
	"github.com/quotaline/quotaline/internal/testing/ssotest"
)

func TestAnOperatorSignsInThroughTheProviderAndLosesTheRoleWithTheGroup(t *testing.T) {
	t.Parallel()
	provider, stores := ssotest.Start(t), harness.NewStores(t)
	server := stores.Serve(harness.SSOFlags(provider)...).Start(t)
	server.Admin(t, http.MethodPost, "/tokens", `{"name": "web", "role": "provision", "expires_at": "2099-01-01"}`)

	tab := chrome.Open(t, server.URL+"/console/operators")
	tab.AllowConsoleError("status of 403")
	tab.CheckAccessibility("sign-in-with-sso")
	signIn := func(groups ...string) {
		provider.QueueUser(ssotest.Person("ann", groups...))
		tab.Follow("#sso")
	}
	signIn("admins")
	assert.Equal(t, "/console/operators", tab.Path())
	tab.WaitContains("#results", "ann@example.com", "admin", "Role from a group")
	tab.CheckAccessibility("operators-from-a-group")
	openSection(tab, "/console/tokens")
	tab.CheckAccessibility("tokens-that-expire")
	tab.Follow("#new")
	tab.CheckAccessibility("new-token")

	refused := harness.Quotaline("password-link", "ann@example.com", "--database-url", stores.DatabaseURL).Run(t)
	assert.Contains(t, refused.Stderr, "--new-admin")
	rescue := harness.Quotaline("password-link", "rescue@example.com", "--new-admin", "--database-url", stores.DatabaseURL, "--public-url", server.URL)
	rescuer := chrome.Open(t, rescue.Output(t))
	rescuer.CheckAccessibility("join-with-sso")
	rescuer.Type("#field-password", password)
	rescuer.Follow("#submit")
	openSection(rescuer, "/console/settings")
	rescuer.CheckAccessibility("settings-with-api-url")

	tab.Follow("#sign-out")
	signIn("viewers")
	openSection(tab, "/console/operators")
	tab.WaitText(`[data-email="ann@example.com"] .role`, "viewer")
	tab.WaitGone("#new")

	tab.Follow("#sign-out")
	signIn("staff")
	tab.WaitContains("main", "You are no longer in a group that may use this console")
	tab.CheckAccessibility("sso-refused")
	tab.Follow(".card a")
	tab.WaitText("h1", "Sign in")

	// After a change of provider, the same address comes with another identity.
	signIn("admins")
	harness.Quotaline("password-link", "ann@example.com", "--new-admin", "--database-url", stores.DatabaseURL).Output(t)
	tab.Reload()
	provider.QueueUser(&mockoidc.MockUser{Subject: "another-id", Email: "ann@example.com", EmailVerified: true})
	tab.Follow("#sso")
	openSection(tab, "/console/settings")
}
