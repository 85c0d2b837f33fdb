// Package enforce turns a check into an answer: it finds the subject in the
// catalog, asks the limiter and records the usage.
package enforce

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/quotaline/quotaline/internal/catalog"
	"github.com/quotaline/quotaline/internal/usage"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Enforcer is safe for concurrent use.
type Enforcer struct {
	catalog *catalog.Catalog
	limiter *limiter.Limiter
	usage   *usage.Recorder
	now     func() time.Time
	log     *slog.Logger
	warning rate.Sometimes
}

// New returns an enforcer.
func New(c *catalog.Catalog, l *limiter.Limiter, recorder *usage.Recorder, now func() time.Time, log *slog.Logger) *Enforcer {
	return &Enforcer{catalog: c, limiter: l, usage: recorder, now: now, log: log, warning: rate.Sometimes{Interval: 10 * time.Second}}
}

// Result is the answer to a check. Reusing one saves its allocations.
type Result struct {
	wire.Answer

	request  limiter.Request
	decision limiter.Decision
}

// decide answers r.request, which is the subject's.
func (e *Enforcer) decide(ctx context.Context, subject catalog.Subject, r *Result) {
	r.Plan = subject.Plan().Name
	if key := subject.Key(); key != nil {
		r.Key = key.Name
	}
	if account := subject.Account(); account != nil {
		if r.Account = account.Name; account.Suspended {
			r.Refuse(wire.AccountSuspended, "the account is suspended")
			return
		}
	}

	d := &r.decision
	if err := e.limiter.CheckInto(ctx, &r.request, d); err != nil {
		if _, malformed := errors.AsType[*limiter.FieldError](err); malformed {
			r.Refuse(wire.BadRequest, err.Error())
		} else {
			r.Refuse(wire.StoreUnavailable, "the caller left before the check was decided")
		}
		return
	}
	if d.Failure != nil {
		e.warning.Do(func() { e.log.Error("checks are degraded", "cause", d.Failure) })
	}
	describe(d, &r.Answer)
	if !r.request.Peek && (d.Allowed || r.Binding != nil) {
		decided := usage.Decision{Scope: subject.Scope(), At: d.At, Billing: subject.BillingPeriod(d.At), Cost: d.Cost}
		if !d.Allowed {
			decided.RefusedBy, decided.Route, decided.RetryAfter = r.Rule, r.request.Route, d.RetryAfter
		}
		e.usage.Record(&decided)
	}
}

func describe(d *limiter.Decision, a *wire.Answer) {
	a.Allowed, a.At = d.Allowed, d.At
	a.Degraded = d.Failure != nil && d.Reason != limiter.Overloaded
	a.Delay, a.RetryAfter = d.Delay.Milliseconds(), d.RetryAfter.Milliseconds()
	for i := range d.Rules {
		a.Rules = append(a.Rules, standingOf(&d.Rules[i]))
	}
	binding := d.Binding()
	if binding != nil {
		a.Bind(standingOf(binding))
	}
	if d.Allowed {
		return
	}
	a.Refuse(wire.Reason(d.Reason), explain(d, binding))
	for i := range d.Rules {
		if d.Rules[i].Refuses {
			a.Violated = append(a.Violated, d.Rules[i].Rule.Name)
		}
	}
}

func standingOf(s *limiter.Standing) wire.Standing {
	return wire.Standing{
		Name: s.Rule.Name, Limit: s.Limit, Used: s.Used, Remaining: s.Remaining, ResetAfter: s.ResetAfter.Milliseconds(),
		Rate: s.Rule.Limit, Window: s.Window,
	}
}

func explain(d *limiter.Decision, binding *limiter.Standing) string {
	switch d.Reason {
	case limiter.StoreUnavailable:
		return "the counters cannot be reached, and a rule refuses without them"
	case limiter.Overloaded:
		return "too many checks are waiting"
	case limiter.CostExceedsLimit:
		return fmt.Sprintf("the rule '%s' allows at most %d at once, so waiting cannot help", binding.Rule.Name, binding.Limit)
	default:
		wait := (d.RetryAfter + time.Second - 1).Truncate(time.Second)
		return fmt.Sprintf("the rule '%s' has %d of %d left; try again in %s", binding.Rule.Name, binding.Remaining, binding.Limit, wait)
	}
}
