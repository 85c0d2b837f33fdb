package limiter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Standings returns where the request's subject stands with every rule of the
// plan, shadows too, whatever its routes, and charges nothing. A failing store
// is an error.
func (l *Limiter) Standings(ctx context.Context, request Request) ([]Standing, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	d := Decision{At: l.now()}
	for i := range request.Plan.rules {
		d.add(&request.Plan.rules[i], 0)
	}
	l.split(&request, &d, kernel.Peek, false)
	if len(d.local.rules) > 0 {
		l.applyLocally(&request, &d, &d.local)
		l.deriveLocal(&d, false, false)
	}
	request.Peek = true
	if err := l.askStore(ctx, &request, &d); err != nil {
		return nil, err
	}
	return d.Rules, nil
}

// Set makes used what the request's subject has spent of the named rule: 0
// resets it, and is all that a Concurrency rule takes. Other limiters may go on
// refusing from memory for 250 ms, or for a Synced rule until they reconcile.
// A Divided rule has no counter to set.
func (l *Limiter) Set(ctx context.Context, request Request, rule string, used int64) error {
	if err := request.validate(); err != nil {
		return err
	}
	if err := checkAmount("used", used); err != nil {
		return err
	}
	rules := request.Plan.rules
	i := slices.IndexFunc(rules, func(r plannedRule) bool { return strings.EqualFold(r.Name, rule) })
	switch {
	case i < 0:
		return fieldError("rule", fmt.Sprintf("the plan has no rule named %q", rule))
	case rules[i].Algorithm == Concurrency && used != 0:
		return fieldError("used", "must be 0 for a concurrency rule, which frees every slot")
	case rules[i].Consistency == Divided && l.remote != nil:
		return fieldError("rule", "is divided, so each instance has a counter of its own")
	}
	var d Decision
	d.add(&rules[i], used)
	p := d.placeAll(&request, kernel.Set)
	if err := l.change(ctx, &request, &d); err != nil {
		return err
	}
	if rules[i].Consistency == Synced && l.remote != nil {
		l.ledger.forgive(p.Records[0], p.Counters[0].ID)
		l.applyLocally(&request, &d, p)
	}
	return nil
}

// change applies a shared part that is no check.
func (l *Limiter) change(ctx context.Context, r *Request, d *Decision) error {
	if l.remote != nil {
		defer l.refusals.written(&d.shared.Op)
	}
	now := l.now()
	d.placeQuotas(&d.shared, r.Calendar, now)
	return l.apply(ctx, r, d, now)
}
