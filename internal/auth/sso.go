package auth

import (
	"context"
	"errors"
	"net/netip"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/sso"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// errAttemptInvalid is the error for a state that is wrong, used, expired or another browser's.
var errAttemptInvalid = model.NewError(model.ErrForbidden, "this sign-in has been used, has expired, or was started in another browser; sign in again")

// BeginSSO starts a single sign-on. The browser must keep the attempt, and go to the URL.
func (a *Auth) BeginSSO(ctx context.Context, from netip.Addr) (_ sso.Attempt, providerURL string, _ error) {
	// Each attempt adds a row to the database.
	if _, _, err := a.Limits.check(ctx, limiter.Request{Plan: a.Limits.sso, Subject: limiter.Subject{IP: from}}, "attempts"); err != nil {
		return "", "", err
	}
	link := model.NewLink(model.ForSSO, a.Now())
	attempt := sso.Attempt(link.Secret)
	providerURL, err := a.SSO.AuthorizationURL(ctx, attempt)
	if err != nil {
		return "", "", err
	}
	return attempt, providerURL, a.DB.AddLink(ctx, link)
}

// FinishSSO consumes the browser's attempt, and returns whom the provider's callback identifies.
func (a *Auth) FinishSSO(ctx context.Context, attempt sso.Attempt, callback sso.Callback) (model.Identity, error) {
	if callback.State != attempt.State() {
		return model.Identity{}, errAttemptInvalid
	}
	if _, err := a.DB.ConsumeLink(ctx, string(attempt), a.Now(), model.ForSSO); errors.Is(err, model.ErrLinkInvalid) {
		return model.Identity{}, errAttemptInvalid
	} else if err != nil {
		return model.Identity{}, err
	}
	return a.SSO.Identify(ctx, attempt, callback)
}

// StartSSOSession returns the secret of a new session for an operator whom the provider has just identified.
func (a *Auth) StartSSOSession(ctx context.Context, operator model.Operator) (session string, _ error) {
	return a.createSession(ctx, postgres.Session{Role: operator.Role, OperatorID: operator.ID, BySSO: true}, ssoLifetime)
}
