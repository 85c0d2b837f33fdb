package harness

import (
	"github.com/oauth2-proxy/mockoidc"

	"github.com/quotaline/quotaline/internal/testing/mailtest"
)

// MailFlags returns the flags with which a server sends its mail to a test's own SMTP server.
func MailFlags(server *mailtest.Server) []string {
	return []string{"--smtp-url", server.URL, "--mail-from", mailtest.From}
}

// SSOFlags returns the flags for a provider whose groups "admins" and "viewers" give those roles. Its random
// values are joined to their flags, because they may start with a hyphen.
func SSOFlags(provider *mockoidc.MockOIDC) []string {
	return []string{
		"--oidc-issuer", provider.Issuer(), "--oidc-client-id=" + provider.ClientID, "--oidc-client-secret=" + provider.ClientSecret,
		"--oidc-admin-group", "admins", "--oidc-viewer-group", "viewers",
	}
}
