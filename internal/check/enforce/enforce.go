// Package enforce turns a check into an answer. Package handlers/check calls [Enforcer.Check] for the
// operator's own servers and [Enforcer.CheckForwarded] for gateways. Both then take the same steps:
//
//  1. Find the subject in package catalog, which also supplies the subject's compiled rules.
//  2. In checkAccess, reject a blocked address, and a key that is paused or restricted to other uses.
//  3. In decide, call [limiter.Limiter.CheckInto], which charges the counters. That is the next stop for a reader.
//  4. Fill in the [wire.Answer], and count the outcome in packages usage and metrics.
package enforce

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/check/jwtauth"
	"github.com/quotaline/quotaline/internal/check/metrics"
	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Enforcer decides checks and settles reservations. It is safe for concurrent use.
type Enforcer struct {
	Catalog *catalog.Catalog
	Limiter *limiter.Limiter
	Usage   *usage.Recorder
	Metrics *metrics.Metrics
	// RestoreBalances is called, and must not wait, when Redis turns out to have lost an account's balance.
	RestoreBalances func(accountIDs ...int64)
	// CreateAccounts gives each external ID an account on the default plan, and returns once the catalog has
	// them, or after a few seconds.
	CreateAccounts func(ctx context.Context, externalIDs ...string) error
	// JWTs is nil unless gateways accept them.
	JWTs *jwtauth.Verifier
	// TrustedProxies are the peers whose X-Forwarded-For header is trusted.
	TrustedProxies []netip.Prefix
	// Secret signs reservations. Instances that share it accept each other's reservations.
	Secret []byte
	Now    func() time.Time
	Log    *slog.Logger

	checkErrorLoggedAt, counterErrorLoggedAt atomic.Int64 // in Unix seconds
	gateways                                 gatewayWarnings
}

// Result holds the answer to a check and the memory used to decide it. Reusing a Result saves allocations.
type Result struct {
	wire.Answer

	request  limiter.Request
	decision limiter.Decision
}

func (r *Result) setSubjectNames(subject catalog.Subject) {
	r.Plan, r.Key = subject.Plan().Name, subject.KeyName()
	if account := subject.Account(); account != nil {
		r.Account, r.ExternalID = account.Name, account.ExternalID
	}
}

// decide asks the limiter about r.request, fills in the answer and records the usage. If the limiter
// rejects a field, the answer says so, and decide also returns the cause.
func (e *Enforcer) decide(ctx context.Context, subject catalog.Subject, r *Result) *limiter.FieldError {
	r.setSubjectNames(subject)
	if account := subject.Account(); account != nil && account.Suspended {
		r.Refuse(wire.AccountSuspended, "the account is suspended")
		return nil
	}
	if !subject.Enforceable() {
		refuseUnavailable(&r.Answer, "this instance cannot enforce the plan; its log has the cause")
		return nil
	}

	d := &r.decision
	if err := e.Limiter.CheckInto(ctx, &r.request, d); err != nil {
		if invalid, ok := errors.AsType[*limiter.FieldError](err); ok {
			r.Refuse(wire.BadRequest, err.Error())
			return invalid
		}
		r.Refuse(wire.StoreUnavailable, "the request was cancelled before the check was decided")
		return nil
	}
	if d.Failure != nil {
		e.logThrottled(&e.checkErrorLoggedAt, "checks are degraded", d.Failure)
	}
	if d.BalanceNotSet && subject.Account().HasCredits {
		e.refuseLostBalance(subject, r)
		return nil
	}
	r.SetDecision(d)
	if !d.Allowed && r.Binding != nil && subject.Plan().IsMoney(d.Binding().Rule.Counts) {
		r.Detail = wire.MoneyDetail(d, subject.Plan().Currency.Format)
	}
	if d.MayBeCharged && !d.Allowed && r.request.Meter != nil {
		e.Usage.RecordUncertainRefusal(subject.Scope(), d.At, subject.Periods(d.At))
	}
	if r.request.Peek || (!d.Allowed && r.Binding == nil) {
		return nil
	}
	if d.Allowed && d.Priced {
		r.request.Units = withSpend(r.request.Units, d.Spend)
	}
	endpoint := e.Catalog.Endpoint(subject, r.request.Route)
	if d.Reservation != nil {
		r.Reservation = e.sign(newReservationToken(subject, endpoint, r))
		r.TTL = max(d.Reservation.Expires.Sub(d.At).Milliseconds(), 0)
	}
	if !d.Replayed {
		e.recordCheck(subject, endpoint, r)
	}
	return nil
}

// refuseLostBalance answers 503, since the account may well have money left.
func (e *Enforcer) refuseLostBalance(subject catalog.Subject, r *Result) {
	e.RestoreBalances(subject.Account().ID)
	refuseUnavailable(&r.Answer, "the balance is being restored; it is safe to retry")
	r.Degraded = true
}

// withSpend adds a priced check's spend to its units, which is how history and tokens hold it.
func withSpend(units map[string]int64, spend int64) map[string]int64 {
	if units == nil {
		units = make(map[string]int64, 1)
	}
	units[limiter.UnitSpend] = spend
	return units
}

// observe adds a check's outcome and duration to the metrics.
func (e *Enforcer) observe(r *Result, began time.Time) {
	e.Metrics.ObserveCheck(&r.Answer, e.Now().Sub(began))
}

// logThrottled logs a failure, unless loggedAt shows that one was logged in the last few seconds.
func (e *Enforcer) logThrottled(loggedAt *atomic.Int64, message string, failure error) {
	const intervalSeconds = 10
	if now, last := e.Now().Unix(), loggedAt.Load(); now-last >= intervalSeconds && loggedAt.CompareAndSwap(last, now) {
		e.Log.Error(message, "cause", failure)
	}
}
