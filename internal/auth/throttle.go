package auth

import (
	"context"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

func newPortalPlan() (*limiter.Plan, error) {
	return limiter.NewPlan("quotaline:portal", []limiter.Rule{
		{Name: "pages", Limit: 1800, Window: time.Minute, Algorithm: limiter.TokenBucket, Per: limiter.PerUser}, // enough for 20 live tabs
		{Name: "changes", Limit: 100, Window: time.Hour, Algorithm: limiter.TokenBucket, Per: limiter.PerUser, Routes: []string{"POST /*"}},
	})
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
	return model.NewError(model.ErrTooMany, "too many "+what+"; try again in "+wire.FormatWait(refusal.RetryAfter))
}
