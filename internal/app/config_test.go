package app_test

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/app"
)

func TestFlagsForPeopleThatCannotWorkStopTheStart(t *testing.T) {
	const issuer = "https://login.example.com"
	for want, config := range map[string]app.Config{
		"--no-passwords needs --oidc-issuer":         {NoPasswords: true},
		"the other --oidc- flags need --oidc-issuer": {OIDCAdminGroup: "admins"},
		"--oidc-issuer needs --oidc-client-id":       {OIDCIssuer: issuer},
		"--oidc-issuer: must be an http or https":    {OIDCIssuer: "login.example.com", OIDCClientID: "quotaline"},
		"--smtp-url needs --mail-from":               {SMTPURL: "smtp://mail.example.com"},
	} {
		config.UsageDays, config.RedisTimeout = 1, time.Second
		_, err := app.Open(t.Context(), config, app.Environment{Out: io.Discard})
		assert.ErrorContains(t, err, want)
	}
}
