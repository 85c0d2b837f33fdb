package jwtauth

import (
	"errors"
	"net/url"
)

const defaultAccountClaim = "sub"

// Config says which tokens are accepted, and which of their claims name the caller.
// Without an Issuer, JWTs are off.
type Config struct {
	// Issuer must equal a token's iss claim.
	Issuer string
	// Audience must be in a token's aud claim.
	Audience string
	// JWKSURL, if set, is used in place of the issuer's discovery document.
	JWKSURL string
	// AccountClaim holds the account's external id. Empty means "sub". Like UserClaim, it is the
	// literal name of a top-level claim, not a path.
	AccountClaim string
	// UserClaim, if set, holds the user, and every token must have it.
	UserClaim string
}

// Validate returns the first problem, in terms of the command's flags.
func (c Config) Validate() error {
	switch {
	case c.Issuer != "" && c.Audience == "":
		return errors.New("--jwt-issuer needs --jwt-audience, or tokens for other services would be accepted")
	case c.Issuer == "" && c.Audience != "":
		return errors.New("--jwt-audience needs --jwt-issuer")
	case c.Issuer == "" && c.JWKSURL != "":
		return errors.New("--jwt-jwks-url needs --jwt-issuer and --jwt-audience")
	case c.Issuer == "" && c.UserClaim != "":
		return errors.New("--jwt-user-claim needs --jwt-issuer and --jwt-audience")
	case c.JWKSURL != "" && !isHTTPURL(c.JWKSURL):
		return errors.New("--jwt-jwks-url: must be an http or https URL, as in https://login.example.com/jwks.json")
	case c.Issuer != "" && c.JWKSURL == "" && !isHTTPURL(c.Issuer):
		return errors.New("--jwt-issuer: must be an http or https URL, unless --jwt-jwks-url is set")
	}
	return nil
}

func isHTTPURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
}
