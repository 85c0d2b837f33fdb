// Package auth authenticates tokens, passwords, links, single sign-on and sessions.
package auth

import (
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/sso"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Auth authenticates requests. It is safe for concurrent use.
type Auth struct {
	DB *postgres.DB
	// Tokens returns the actor of the token with that hash, or the zero Actor if there is none.
	Tokens func(model.Hash) model.Actor
	Now    func() time.Time
	// AdminToken is the hash of --admin-token, which is stored nowhere else.
	AdminToken model.Hash
	Limits     *Limiter
	Passwords  Passwords
	// SSO is nil without single sign-on.
	SSO *sso.Provider
	// SendsMail lets customers sign up and sign in by email.
	SendsMail bool
	// HasSignUpPlan reports whether a plan is open for sign-up.
	HasSignUpPlan     func() bool
	UnsubscribeTokens UnsubscribeTokens
}

// Bearer returns the credential in an Authorization header, or "".
func Bearer(header string) string {
	scheme, credential, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(credential)
}

// TokenActor returns the actor of the token in an Authorization header. It does not query Postgres.
func (a *Auth) TokenActor(header string) (_ model.Actor, known bool) {
	hash := model.HashOf(Bearer(header))
	if hash == a.AdminToken {
		return model.Actor{Name: "--admin-token", Role: model.RoleAdmin}, true
	}
	actor := a.Tokens(hash)
	if actor == (model.Actor{}) {
		return actor, false
	}
	actor.Principal.TokenHash = hash
	return actor, true
}
