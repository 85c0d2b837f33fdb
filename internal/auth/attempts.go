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

// Attempts limits signing in. Without Redis each instance counts alone, since
// operators need the console most when something is down.
type Attempts struct {
	signIn, portal *limiter.Plan
	shared, local  *limiter.Limiter
}

// NewAttempts counts in the limiter that enforces checks.
func NewAttempts(shared *limiter.Limiter, now func() time.Time) (*Attempts, error) {
	// No stored plan has a colon in its name.
	signIn, err := limiter.NewPlan("quotaline:sign-in", []limiter.Rule{
		{Name: perIdentity, Limit: 10, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerUser},
		{Name: "address", Limit: 100, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerIP},
	})
	portal, portalErr := newPortalPlan()
	local := limiter.New(memstore.New(), limiter.WithClock(now))
	return &Attempts{signIn: signIn, portal: portal, shared: shared, local: local}, errors.Join(err, portalErr)
}

// request hashes the identity, which may be a secret.
func (a *Attempts) request(identity string, from netip.Addr) limiter.Request {
	return limiter.Request{Plan: a.signIn, Subject: limiter.Subject{User: model.HashOf(identity).String(), IP: from}}
}

func (a *Attempts) take(ctx context.Context, identity string, from netip.Addr) error {
	decision, err := a.shared.Check(ctx, a.request(identity, from))
	if err == nil && decision.Failure != nil {
		decision, err = a.local.Check(ctx, a.request(identity, from))
	}
	if err != nil || decision.Allowed {
		return err
	}
	return tooMany("attempts", decision)
}

func (a *Attempts) forgive(ctx context.Context, identity string) {
	for _, counts := range []*limiter.Limiter{a.shared, a.local} {
		_ = counts.Set(ctx, a.request(identity, netip.Addr{}), perIdentity, 0) // they run out by themselves
	}
}
