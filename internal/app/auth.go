package app

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/sso"
	"github.com/quotaline/quotaline/web/consoleui"
)

// newAuth sets up the ways to sign in. With --no-passwords, it ends the sessions that passwords have opened.
func (s *Server) newAuth(ctx context.Context, signingSecret []byte, now func() time.Time) (*auth.Auth, error) {
	limits, err := auth.NewLimiter(s.limiter, now)
	if err != nil {
		return nil, err
	}
	a := &auth.Auth{
		DB: s.db, Tokens: s.catalog.TokenActor, AdminToken: s.settings.adminToken, Limits: limits, Passwords: s.env.Passwords, Now: now,
		SendsMail: s.settings.mail != nil, HasSignUpPlan: s.catalog.HasSignUpPlan, UnsubscribeTokens: auth.UnsubscribeTokens{Secret: signingSecret},
	}
	if s.settings.OIDCIssuer != "" {
		a.SSO = &sso.Provider{Config: s.settings.sso(), RedirectURL: s.URL + consoleui.SSOCallback, Now: now, Log: s.env.Log}
	}
	if s.settings.NoPasswords {
		a.Passwords.Off = true
		return a, s.db.EndPasswordSessions(ctx)
	}
	return a, nil
}
