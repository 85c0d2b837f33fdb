// Package auth says who holds a token or a session.
package auth

import (
	"context"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
)

// How long credentials last.
const (
	LinkLifetime    = 15 * time.Minute
	SessionLifetime = 7 * 24 * time.Hour
)

// Auth is safe for concurrent use.
type Auth struct {
	DB *postgres.DB
	// Tokens returns whose token a hash is: nobody's, if it is unknown.
	Tokens func(model.Hash) model.Actor
	Now    func() time.Time
	// AdminToken is the hash of --admin-token, which is stored nowhere else.
	AdminToken model.Hash
}

// Bearer returns the credential in an Authorization header, or "".
func Bearer(header string) string {
	scheme, credential, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(credential)
}

// TokenActor returns whose token an Authorization header holds, without a query.
func (a *Auth) TokenActor(header string) (_ model.Actor, known bool) {
	hash := model.HashOf(Bearer(header))
	if hash == a.AdminToken {
		return model.Actor{Name: "--admin-token", Role: model.RoleAdmin}, true
	}
	actor := a.Tokens(hash)
	return actor, actor != model.Actor{}
}

// NewLink returns the secret of a link that signs the actor in, once.
func (a *Auth) NewLink(ctx context.Context, actor model.Actor) (secret string, expiresAt time.Time, err error) {
	if err := actor.MayView(); err != nil {
		return "", time.Time{}, err
	}
	secret, expiresAt = model.NewSecret(""), a.Now().Add(LinkLifetime)
	return secret, expiresAt, a.DB.AddLink(ctx, model.HashOf(secret), actor, expiresAt)
}

// Redeem uses a link up and returns the secret of a new session.
func (a *Auth) Redeem(ctx context.Context, link string) (session string, _ error) {
	session = model.NewSecret("")
	good, err := a.DB.RedeemLink(ctx, model.HashOf(link), model.HashOf(session), a.Now(), a.Now().Add(SessionLifetime))
	if err == nil && !good {
		err = model.Refusal(model.ErrNotFound, "this link has been used or has expired")
	}
	return session, err
}

// SessionActor returns whose session it is: nobody's, if it has ended.
func (a *Auth) SessionActor(ctx context.Context, session string) (model.Actor, error) {
	return a.DB.SessionActor(ctx, model.HashOf(session), a.Now())
}

// SignOut ends a session.
func (a *Auth) SignOut(ctx context.Context, session string) error {
	return a.DB.DeleteSession(ctx, model.HashOf(session))
}
