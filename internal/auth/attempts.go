package auth

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

const perIdentity = "identity"

// SignInLimiter limits failures to sign in. Without Redis each instance counts alone, since
// operators need the console most when something is down.
type SignInLimiter struct {
	signIn, portal *limiter.Plan
	shared, local  *limiter.Limiter
}

// NewSignInLimiter counts in the limiter that enforces checks.
func NewSignInLimiter(shared *limiter.Limiter, now func() time.Time) (*SignInLimiter, error) {
	// No stored plan has a colon in its name.
	signIn, err := limiter.NewPlan("quotaline:sign-in", []limiter.Rule{
		{Name: perIdentity, Limit: 10, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerUser},
		{Name: "address", Limit: 100, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerIP},
	})
	portal, portalErr := newPortalPlan()
	local := limiter.New(memstore.New(), limiter.WithClock(now))
	return &SignInLimiter{signIn: signIn, portal: portal, shared: shared, local: local}, errors.Join(err, portalErr)
}

// request hashes the identity, which may be a secret.
func (a *SignInLimiter) request(identity string, from netip.Addr) limiter.Request {
	return limiter.Request{Plan: a.signIn, Subject: limiter.Subject{User: model.HashOf(identity).String(), IP: from}}
}

// take counts an attempt before its outcome is known, so that attempts made at once
// cannot pass the limit together. One that succeeds is then refunded.
func (a *SignInLimiter) take(ctx context.Context, identity string, from netip.Addr) (refund func(), _ error) {
	request, counts := a.request(identity, from), a.shared
	request.Reserve = true
	decision, err := counts.Check(ctx, request)
	if err == nil && decision.Failure != nil {
		counts = a.local
		decision, err = counts.Check(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	if !decision.Allowed {
		return nil, tooMany("attempts", decision)
	}
	return func() {
		_, _ = counts.Settle(context.WithoutCancel(ctx), decision.Reservation, limiter.Final{Cost: new(int64)}) // else it runs out by itself
	}, nil
}

func (a *SignInLimiter) forgive(ctx context.Context, identity string) {
	for _, counts := range []*limiter.Limiter{a.shared, a.local} {
		_ = counts.Set(ctx, a.request(identity, netip.Addr{}), perIdentity, 0) // they run out by themselves
	}
}
