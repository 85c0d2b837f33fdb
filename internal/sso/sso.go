// Package sso identifies operators through an OpenID Connect provider, by the authorization code flow
// with PKCE, state and nonce.
package sso

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/quotaline/quotaline/internal/model"
)

var httpClient = &http.Client{Timeout: 10 * time.Second}

// Attempt is the secret of one sign-in. Only the browser that began it has it, and the values that
// protect the flow are derived from it.
type Attempt string

// State returns the OAuth state parameter, which ties a callback to this attempt.
func (a Attempt) State() string { return a.derive("state")[:32] }

func (a Attempt) nonce() string    { return a.derive("nonce") }
func (a Attempt) verifier() string { return a.derive("verifier") }

func (a Attempt) derive(use string) string {
	return model.HashOf(use + " " + string(a)).String()
}

// Callback holds the query parameters with which the provider redirects the browser back.
type Callback struct {
	State, Code, Error string
}

// Provider is the operators' identity provider. It is safe for concurrent use.
type Provider struct {
	Config
	RedirectURL string
	Now         func() time.Time
	Log         *slog.Logger

	// discovered is set at the first sign-in, so that a provider that is down cannot keep a server from starting.
	discovered atomic.Pointer[discovery]
}

// discovery holds what is derived from the provider's discovery document.
type discovery struct {
	provider *oidc.Provider
	oauth    *oauth2.Config
}

// HasAdminGroup reports whether a group admits admins.
func (p *Provider) HasAdminGroup() bool {
	return p.AdminGroup != ""
}

// AuthorizationURL returns where the browser goes to sign in.
func (p *Provider) AuthorizationURL(ctx context.Context, attempt Attempt) (string, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return found.oauth.AuthCodeURL(attempt.State(), oidc.Nonce(attempt.nonce()), oauth2.S256ChallengeOption(attempt.verifier())), nil
}

func (p *Provider) discover(ctx context.Context) (*discovery, error) {
	if found := p.discovered.Load(); found != nil {
		return found, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, httpClient), p.Issuer)
	if err != nil {
		return nil, p.failure(model.ErrUnavailable, "the identity provider's configuration cannot be read", err)
	}
	found := &discovery{provider: provider, oauth: &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: p.RedirectURL,
		Scopes: p.scopes(provider),
	}}
	p.discovered.Store(found)
	return found, nil
}

func (p *Provider) scopes(provider *oidc.Provider) []string {
	scopes := []string{oidc.ScopeOpenID, "email", "profile"}
	// Some providers send groups only for the scope "groups", and others reject that scope as unknown.
	var supported struct {
		Scopes []string `json:"scopes_supported"`
	}
	if p.usesGroups() && provider.Claims(&supported) == nil && slices.Contains(supported.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return scopes
}

// Identify exchanges the callback's authorization code for an ID token, and returns the person who signed in.
func (p *Provider) Identify(ctx context.Context, attempt Attempt, callback Callback) (model.Identity, error) {
	if callback.Error != "" {
		return model.Identity{}, model.NewError(model.ErrForbidden, fmt.Sprintf("the identity provider did not sign you in; it answered %.60q", callback.Error))
	}
	found, err := p.discover(ctx)
	if err != nil {
		return model.Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, httpClient)
	token, err := found.oauth.Exchange(ctx, callback.Code, oauth2.VerifierOption(attempt.verifier()))
	if rejection, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // Its own text may quote the code or the client's secret.
		return model.Identity{}, p.failure(model.ErrForbidden, "the identity provider did not accept this sign-in",
			fmt.Errorf("the token endpoint answered %s, with the error %.60q", rejection.Response.Status, rejection.ErrorCode))
	} else if err != nil {
		return model.Identity{}, p.failure(model.ErrUnavailable, "the identity provider cannot be reached", err)
	}
	subject, person, err := p.verify(ctx, found.provider, token, attempt)
	if err != nil {
		return model.Identity{}, p.failure(model.ErrForbidden, "the identity provider's answer could not be verified", err)
	}
	return model.Identity{
		Issuer: p.Issuer, Subject: subject, Email: person.Email, EmailVerified: bool(person.EmailVerified),
		Groups: person.Groups, GroupRole: person.groupRole(p.Config),
	}, nil
}

// verify reads the ID token. Some providers keep claims out of it, so it asks the UserInfo endpoint for any that are missing.
func (p *Provider) verify(ctx context.Context, provider *oidc.Provider, token *oauth2.Token, attempt Attempt) (subject string, person claims, _ error) {
	rawIDToken, _ := token.Extra("id_token").(string)
	idToken, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID, Now: p.Now}).Verify(ctx, rawIDToken)
	switch {
	case err != nil:
		return "", person, err
	case idToken.Nonce != attempt.nonce():
		return "", person, errors.New("the ID token has the nonce of another sign-in")
	case idToken.Subject == "":
		return "", person, errors.New("the ID token has no subject")
	}
	if err := idToken.Claims(&person); err != nil {
		return "", person, err
	}
	isSufficient := person.Email != "" && (person.Groups != nil || !p.usesGroups())
	if (isSufficient && bool(person.EmailVerified)) || provider.UserInfoEndpoint() == "" {
		return idToken.Subject, person, nil
	}
	more, err := userInfo(ctx, provider, token, idToken.Subject)
	if err != nil && isSufficient { // Only an invitation needs a verified address.
		p.Log.Warn("cannot ask the identity provider whether an address is verified", "cause", model.Shorten(err.Error(), model.MaxMessageBytes))
		return idToken.Subject, person, nil
	}
	person.fillFrom(more)
	return idToken.Subject, person, err
}

func userInfo(ctx context.Context, provider *oidc.Provider, token *oauth2.Token, subject string) (person claims, _ error) {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return person, fmt.Errorf("ask the UserInfo endpoint: %w", err)
	}
	if info.Subject != subject {
		return person, errors.New("the UserInfo endpoint describes another subject than the ID token")
	}
	err = info.Claims(&person)
	return person, err
}

// failure logs a cause, and returns an error for the visitor without it.
func (p *Provider) failure(kind error, message string, cause error) error {
	p.Log.Warn("single sign-on failed: "+message, "cause", model.Shorten(cause.Error(), model.MaxMessageBytes))
	return model.NewError(kind, message+"; the server's log has the details")
}
