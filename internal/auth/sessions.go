package auth

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// How long sessions last.
const (
	ConsoleLifetime = 7 * 24 * time.Hour
	PortalLifetime  = 12 * time.Hour
	// ssoLifetime is short, because the provider's claims about a person are read only when they sign in.
	ssoLifetime = 12 * time.Hour
)

// SignIn returns the secret of a new session for an operator.
func (a *Auth) SignIn(ctx context.Context, email, password string, from netip.Addr) (session string, _ error) {
	if a.Passwords.Off {
		return "", model.ErrPasswordsOff
	}
	if err := model.CleanEmail(&email); err != nil {
		return "", model.Invalid("email", err.Error())
	}
	refund, err := a.Limits.reserveAttempt(ctx, email, from)
	if err != nil {
		return "", err
	}
	operator, err := a.DB.Operator(ctx, email)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return "", err
	}
	if !a.Passwords.matches(operator.PasswordHash, password) {
		return "", model.Invalid("", "the email address or the password is wrong")
	}
	refund()
	return a.StartSession(ctx, operator)
}

// StartSession returns the secret of a new session for an authenticated operator, and resets their
// count of failed sign-ins.
func (a *Auth) StartSession(ctx context.Context, operator model.Operator) (session string, _ error) {
	a.Limits.resetAttempts(ctx, operator.Email)
	return a.createSession(ctx, postgres.Session{Role: operator.Role, OperatorID: operator.ID}, ConsoleLifetime)
}

// SignInWithKey returns the secret of a new session that can view one key.
func (a *Auth) SignInWithKey(ctx context.Context, secret string, from netip.Addr) (session string, _ error) {
	secret = strings.TrimSpace(secret)
	refund, err := a.Limits.reserveAttempt(ctx, secret, from)
	if err != nil {
		return "", err
	}
	hash := model.HashOf(secret)
	keys, err := a.DB.KeysBySecret(ctx, []model.Hash{hash})
	if err != nil {
		return "", err
	}
	if len(keys) == 0 || !keys[0].Accepts(hash, a.Now()) {
		return "", model.Invalid("key", "is unknown, revoked or expired")
	}
	refund()
	holder := model.Actor{Scope: keys[0].Scope()}
	if err := a.Throttle(ctx, holder, http.MethodPost); err != nil { // each session adds a row to the database
		return "", err
	}
	return a.createSession(ctx, postgres.Session{Role: model.RoleKeyHolder, AccountID: keys[0].AccountID, KeyHash: hash}, PortalLifetime)
}

// createSession uses a transaction, so that a sign-in that loses a race with its own retry leaves no session.
func (a *Auth) createSession(ctx context.Context, session postgres.Session, lifetime time.Duration) (secret string, _ error) {
	err := a.DB.Transaction(ctx, func(q postgres.Queries) (err error) {
		secret, err = a.addSession(ctx, q, session, lifetime)
		return err
	})
	return secret, err
}

func (a *Auth) addSession(ctx context.Context, q postgres.Queries, session postgres.Session, lifetime time.Duration) (string, error) {
	secret := model.NewSecret("")
	session.ExpiresAt = a.Now().Add(lifetime)
	return secret, q.AddSession(ctx, model.HashOf(secret), session)
}

// SessionActor returns the actor of a session, or the zero Actor if the session has ended.
func (a *Auth) SessionActor(ctx context.Context, session string) (model.Actor, error) {
	return a.DB.SessionActor(ctx, model.HashOf(session), a.Now())
}

// SignOut ends a session.
func (a *Auth) SignOut(ctx context.Context, session string) error {
	return a.DB.DeleteSession(ctx, model.HashOf(session))
}
