package auth

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/memstore"
)

const perIdentity = "identity"

// Limiter limits failed sign-ins, the mail that visitors can cause, and the use of the portal. While Redis
// is down each instance counts on its own, because operators need the console most during an outage.
type Limiter struct {
	signIn, sso, mail, portal *limiter.Plan
	shared, local             *limiter.Limiter
}

// NewLimiter returns a Limiter that counts in shared, the limiter that enforces checks.
func NewLimiter(shared *limiter.Limiter, now func() time.Time) (*Limiter, error) {
	var errs []error
	plan := func(name string, rules ...limiter.Rule) *limiter.Plan {
		// The name cannot collide with a stored plan's, which never contains a colon.
		compiled, err := limiter.NewPlan("quotaline:"+name, rules)
		errs = append(errs, err)
		return compiled
	}
	const day = 24 * time.Hour
	toStrangers := []string{mailRoute(model.ForSignUp), mailRoute(model.ForColleague)}
	l := &Limiter{
		shared: shared, local: limiter.New(memstore.New(), limiter.WithClock(now)),
		signIn: plan("sign-in",
			limiter.Rule{Name: perIdentity, Limit: 10, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerUser},
			limiter.Rule{Name: "address", Limit: 100, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerIP}),
		sso: plan("sso",
			limiter.Rule{Name: "address", Limit: 300, Window: 15 * time.Minute, Algorithm: limiter.SlidingLog, Per: limiter.PerIP}),
		mail: plan("mail",
			// A sign-in link is valid for as long as this window. So an attacker who exhausts an address's limit
			// cannot lock its owner out, because the owner has received links that still work.
			limiter.Rule{Name: "recipient", Limit: 5, Window: time.Hour, Algorithm: limiter.SlidingLog, Per: limiter.PerUser},
			limiter.Rule{Name: "client", Limit: 30, Window: time.Hour, Algorithm: limiter.SlidingLog, Per: limiter.PerIP},
			limiter.Rule{Name: "stranger", Limit: 10, Window: day, Algorithm: limiter.SlidingLog, Per: limiter.PerUser, Routes: toStrangers},
			// Sign-ins are capped when they are sent instead, so that requests for unknown addresses cannot lock everyone out.
			limiter.Rule{Name: "installation", Limit: 500, Window: time.Hour, Algorithm: limiter.SlidingLog, Per: limiter.PerAccount, Routes: toStrangers},
			limiter.Rule{Name: "inviter", Limit: 40, Window: day, Algorithm: limiter.SlidingLog, Per: limiter.PerKey, Routes: []string{mailRoute(model.ForColleague)}}),
		portal: plan("portal",
			limiter.Rule{Name: "pages", Limit: 1800, Window: time.Minute, Algorithm: limiter.TokenBucket, Per: limiter.PerUser}, // enough for 20 live tabs
			limiter.Rule{Name: "changes", Limit: 100, Window: time.Hour, Algorithm: limiter.TokenBucket, Per: limiter.PerUser, Routes: []string{"POST /*"}}),
	}
	return l, errors.Join(errs...)
}

// check returns the decision, and the limiter that made it. If the request is over a limit, the error says
// "too many <what>".
func (l *Limiter) check(ctx context.Context, request limiter.Request, what string) (*limiter.Decision, *limiter.Limiter, error) {
	lim := l.shared
	decision, err := lim.Check(ctx, request)
	if err == nil && decision.Failure != nil {
		lim = l.local
		decision, err = lim.Check(ctx, request)
	}
	if err == nil && !decision.Allowed {
		err = tooManyError(what, decision)
	}
	return decision, lim, err
}

// signInRequest hashes the identity, which may be a secret.
func (l *Limiter) signInRequest(identity string, from netip.Addr) limiter.Request {
	return limiter.Request{Plan: l.signIn, Subject: limiter.Subject{User: model.HashOf(identity).String(), IP: from}}
}

// reserveAttempt counts an attempt before its outcome is known, so that concurrent attempts cannot
// exceed the limit together. The caller refunds an attempt that succeeds.
func (l *Limiter) reserveAttempt(ctx context.Context, identity string, from netip.Addr) (refund func(), _ error) {
	request := l.signInRequest(identity, from)
	request.Reserve = true
	decision, lim, err := l.check(ctx, request, "attempts")
	if err != nil {
		return nil, err
	}
	return func() {
		// If the refund fails, the attempt expires with its window.
		_, _ = lim.Settle(context.WithoutCancel(ctx), decision.Reservation, limiter.Final{Cost: new(int64)})
	}, nil
}

func (l *Limiter) resetAttempts(ctx context.Context, identity string) {
	for _, lim := range []*limiter.Limiter{l.shared, l.local} {
		_ = lim.Set(ctx, l.signInRequest(identity, netip.Addr{}), perIdentity, 0) // on failure, the attempts expire with their window
	}
}

func mailRoute(purpose model.LinkPurpose) string {
	return "POST /" + string(purpose)
}

// AllowMail counts a visitor's request to mail a link, and returns an error if a cap forbids it. Each purpose
// is counted separately, so that a flood of sign-ups keeps nobody from signing in.
func (l *Limiter) AllowMail(ctx context.Context, link model.Link, from netip.Addr) error {
	// The mail plan's rules per account, key and user thus count per purpose, inviting account and recipient.
	subject := limiter.Subject{
		Account: "mail-" + string(link.Purpose), Key: strconv.FormatInt(link.AccountID, 10), User: model.HashOf(link.Email).String(), IP: from,
	}
	_, _, err := l.check(ctx, limiter.Request{Plan: l.mail, Subject: subject, Route: mailRoute(link.Purpose)}, "emails have been requested")
	return err
}

// Throttle keeps a portal visitor from filling the database or using up this instance's connections. A key's
// holders are counted separately from the account's customer, who must be able to rotate a leaked key.
func (a *Auth) Throttle(ctx context.Context, actor model.Actor, method string) error {
	if actor.Scope.AccountID == 0 {
		return nil
	}
	visitor := limiter.Subject{User: fmt.Sprint(actor.Scope.AccountID, "/", actor.Scope.KeyID)}
	decision, err := a.Limits.local.Check(ctx, limiter.Request{Plan: a.Limits.portal, Subject: visitor, Route: method + " /"})
	if err != nil || decision.Allowed {
		return err
	}
	return tooManyError(decision.Binding().Rule.Name, decision)
}

func tooManyError(what string, refusal *limiter.Decision) error {
	return model.NewError(model.ErrTooManyAttempts, "too many "+what+"; try again in "+wire.FormatWait(refusal.RetryAfter))
}
