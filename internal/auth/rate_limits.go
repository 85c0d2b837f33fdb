package auth

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

const perIdentity = "identity"

// SignInLimiter limits failed sign-ins. While Redis is down each instance counts on its own,
// because operators need the console most during an outage. It also holds the limits of [Auth.Throttle].
type SignInLimiter struct {
	signIn, portal *limiter.Plan
	shared, local  *limiter.Limiter
}

// NewSignInLimiter returns a SignInLimiter that counts in shared, the limiter that enforces checks.
func NewSignInLimiter(shared *limiter.Limiter, now func() time.Time) (*SignInLimiter, error) {
	// The names cannot collide with a stored plan's, which never contains a colon.
	signIn, err := limiter.NewPlan("quotaline:sign-in", []limiter.Rule{
		{Name: perIdentity, Limit: 10, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerUser},
		{Name: "address", Limit: 100, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerIP},
	})
	portal, portalErr := limiter.NewPlan("quotaline:portal", []limiter.Rule{
		{Name: "pages", Limit: 1800, Window: time.Minute, Algorithm: limiter.TokenBucket, Per: limiter.PerUser}, // enough for 20 live tabs
		{Name: "changes", Limit: 100, Window: time.Hour, Algorithm: limiter.TokenBucket, Per: limiter.PerUser, Routes: []string{"POST /*"}},
	})
	local := limiter.New(memstore.New(), limiter.WithClock(now))
	return &SignInLimiter{signIn: signIn, portal: portal, shared: shared, local: local}, errors.Join(err, portalErr)
}

// request hashes the identity, which may be a secret.
func (l *SignInLimiter) request(identity string, from netip.Addr) limiter.Request {
	return limiter.Request{Plan: l.signIn, Subject: limiter.Subject{User: model.HashOf(identity).String(), IP: from}}
}

// reserveAttempt counts an attempt before its outcome is known, so that concurrent attempts cannot
// exceed the limit together. The caller refunds an attempt that succeeds.
func (l *SignInLimiter) reserveAttempt(ctx context.Context, identity string, from netip.Addr) (refund func(), _ error) {
	request := l.request(identity, from)
	request.Reserve = true
	lim := l.shared
	decision, err := lim.Check(ctx, request)
	if err == nil && decision.Failure != nil {
		lim = l.local
		decision, err = lim.Check(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	if !decision.Allowed {
		return nil, tooManyError("attempts", decision)
	}
	return func() {
		// If the refund fails, the attempt expires with its window.
		_, _ = lim.Settle(context.WithoutCancel(ctx), decision.Reservation, limiter.Final{Cost: new(int64)})
	}, nil
}

func (l *SignInLimiter) resetAttempts(ctx context.Context, identity string) {
	for _, lim := range []*limiter.Limiter{l.shared, l.local} {
		_ = lim.Set(ctx, l.request(identity, netip.Addr{}), perIdentity, 0) // on failure, the attempts expire with their window
	}
}

// Throttle keeps a portal visitor from filling the database or using up this instance's connections. A key's
// holders are counted separately from the account's customer, who must be able to rotate a leaked key.
func (a *Auth) Throttle(ctx context.Context, actor model.Actor, method string) error {
	if actor.Scope.AccountID == 0 {
		return nil
	}
	visitor := limiter.Subject{User: fmt.Sprint(actor.Scope.AccountID, "/", actor.Scope.KeyID)}
	decision, err := a.SignIns.local.Check(ctx, limiter.Request{Plan: a.SignIns.portal, Subject: visitor, Route: method + " /"})
	if err != nil || decision.Allowed {
		return err
	}
	return tooManyError(decision.Binding().Rule.Name, decision)
}

func tooManyError(what string, refusal *limiter.Decision) error {
	return model.NewError(model.ErrTooManyAttempts, "too many "+what+"; try again in "+wire.FormatWait(refusal.RetryAfter))
}
