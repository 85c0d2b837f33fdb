package sso

import (
	"errors"

	"github.com/quotaline/quotaline/internal/model"
)

// Config names the provider, and the groups that it admits. Without an Issuer, single sign-on is off.
type Config struct {
	Issuer   string
	ClientID string
	// ClientSecret is empty for a public client, which PKCE alone protects.
	ClientSecret string
	AdminGroup   string
	ViewerGroup  string
}

// Validate returns the first problem, in terms of the command's flags.
func (c Config) Validate() error {
	cleanIssuer := c.Issuer
	switch {
	case c == Config{}:
		return nil
	case c.Issuer == "":
		return errors.New("the other --oidc- flags need --oidc-issuer")
	case model.CleanURL(&cleanIssuer) != nil || cleanIssuer != c.Issuer:
		return errors.New("--oidc-issuer: must be an http or https URL, as in https://login.example.com")
	case c.ClientID == "":
		return errors.New("--oidc-issuer needs --oidc-client-id")
	}
	return nil
}

func (c Config) usesGroups() bool {
	return c.AdminGroup != "" || c.ViewerGroup != ""
}
