package jwtauth

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValidConfigs(t *testing.T) {
	for _, config := range []Config{
		{},
		{AccountClaim: "sub"},
		{Issuer: "https://login.example.com/", Audience: "api", UserClaim: "email"},
		{Issuer: "any text", Audience: "api", JWKSURL: "http://keys.example.com/jwks"},
	} {
		assert.NoError(t, config.Validate(), "%+v", config)
	}
}

func TestInvalidConfigsNameTheFlag(t *testing.T) {
	const url = "https://login.example.com"
	for config, want := range map[Config]string{
		{Issuer: url}:        "--jwt-issuer needs --jwt-audience",
		{Audience: "api"}:    "--jwt-audience needs --jwt-issuer",
		{JWKSURL: url}:       "--jwt-jwks-url needs --jwt-issuer",
		{UserClaim: "email"}: "--jwt-user-claim needs --jwt-issuer",

		{Issuer: "login.example.com", Audience: "api"}:         "--jwt-issuer: must be an http",
		{Issuer: "https://", Audience: "api"}:                  "--jwt-issuer: must be an http",
		{Issuer: url, Audience: "api", JWKSURL: "file:///key"}: "--jwt-jwks-url: must be an http",
	} {
		assert.ErrorContains(t, config.Validate(), want, "%+v", config)
	}
}
