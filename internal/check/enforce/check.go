package enforce

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

const maxIdempotencyKeyBytes = 256

// Check decides a check from one of the operator's own servers, which is trusted to state its
// subject and cost.
func (e *Enforcer) Check(ctx context.Context, check *wire.Check, r *Result) {
	e.CreateAccountsFor(ctx, check)
	e.CheckWithoutCreating(ctx, check, r)
}

// CheckWithoutCreating is [Enforcer.Check] after [Enforcer.CreateAccountsFor]. It never waits for Postgres.
func (e *Enforcer) CheckWithoutCreating(ctx context.Context, check *wire.Check, r *Result) {
	r.Reset()
	now := e.Now()
	if !check.Peek {
		defer e.observe(r, now)
	}
	caller, err := validate(check)
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	subject, found := e.identify(check, now, &r.Answer)
	isExempt, passes := e.checkAccess(subject, &access{route: check.Route, origin: check.Origin, ip: caller.IP, isPeek: check.Peek}, now, r)
	if !passes || !found {
		return
	}
	r.request = newRequest(subject, caller, now)
	r.request.Route, r.request.Cost, r.request.SkipPerIP = check.Route, (*int64)(check.Cost), isExempt
	r.request.Peek, r.request.Reserve = check.Peek || subject.IsNew(), check.Reserve
	r.request.IdempotencyKey = check.IdempotencyKey
	r.request.Units, err = parseUnits(check.Units, subject.Plan())
	if err == nil {
		err = r.addLabels(check.Labels)
	}
	if err == nil {
		r.request.TTL, err = parseTTL(check.TTL)
	}
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	if invalid := e.decide(ctx, subject, r); invalid == nil && subject.IsNew() && !check.Peek {
		r.refuseUncreated()
	}
}

// AccountOf returns the id of the account that a check is for, or 0.
func (e *Enforcer) AccountOf(check *wire.Check) int64 {
	if subject, found := e.identify(check, e.Now(), new(wire.Answer)); found {
		return subject.Scope().AccountID
	}
	return 0
}

// validate checks the fields that say whom a check is for, and returns its caller.
func validate(c *wire.Check) (model.Caller, error) {
	caller, err := model.ParseCaller(c.User, c.IP)
	switch {
	case err != nil:
	case len(c.IdempotencyKey) > maxIdempotencyKeyBytes:
		err = errors.New("idempotency_key: must be at most 256 bytes")
	case c.Key != "" && c.Account != "":
		err = errors.New("account: cannot be combined with key, which names its account")
	case c.Plan != "" && (c.Key != "" || c.Account != ""):
		err = errors.New("plan: cannot be combined with key or account, which have their own")
	case c.ExternalID != "" && (c.Key != "" || c.Account != "" || c.Plan != ""):
		err = errors.New("external_id: cannot be combined with key, account or plan")
	case c.Plan != "" && c.User == "" && c.IP == "":
		err = errors.New("plan: needs user or ip to identify the subject")
	case c.ExternalID != "":
		if err = model.CheckExternalID(c.ExternalID); err != nil {
			err = fmt.Errorf("external_id: %w", err)
		}
	}
	return caller, err
}

func (e *Enforcer) identify(c *wire.Check, now time.Time, a *wire.Answer) (catalog.Subject, bool) {
	const missingDetail = "give a key, an account, an external_id, or a plan with user or ip"
	switch {
	case c.Key != "":
		return e.byKey(c.Key, now, a)
	case c.Account != "":
		return e.byAccount(c.Account, a)
	case c.ExternalID != "":
		return e.byExternalID(c.ExternalID, a)
	case c.Plan != "":
		return e.byPlan(c.Plan, a)
	case c.User != "" || c.IP != "":
		return e.anonymous(a, missingDetail)
	}
	a.Refuse(wire.KeyMissing, missingDetail)
	return catalog.Subject{}, false
}

// addLabels puts a check's labels beneath those of its key.
func (r *Result) addLabels(given model.Labels) error {
	labels, err := given.Normalize()
	if err != nil {
		var problems model.Problems
		problems.Add("labels", err)
		return problems
	}
	if len(labels) > 0 {
		maps.Copy(labels, r.request.Labels)
		r.request.Labels = labels
	}
	return nil
}

// parseUnits validates the names of units and folds their case, as rules do.
func parseUnits(given map[string]wire.UnitAmount, plan *model.Plan) (map[string]int64, error) {
	if len(given) == 0 {
		return nil, nil
	}
	units := make(map[string]int64, len(given))
	for name, amount := range given {
		unit := model.Fold(name)
		if _, duplicate := units[unit]; duplicate {
			return nil, fmt.Errorf("units: %q appears twice; names are compared without case", unit)
		}
		if !model.IsName(unit) || !limiter.IsUnit(unit) {
			return nil, fmt.Errorf("units: %.80q is not a valid unit name", name)
		}
		units[unit] = int64(amount.Amount)
		if amount.Text != "" && plan.IsMoney(unit) {
			var err error
			if units[unit], err = plan.Currency.Parse(model.AmountText(amount.Text)); err != nil {
				return nil, fmt.Errorf("units.%s: %w", unit, err)
			}
		}
	}
	return units, nil
}

func parseTTL(milliseconds *wire.Amount) (time.Duration, error) {
	switch {
	case milliseconds == nil:
		return limiter.DefaultTTL, nil
	case *milliseconds < 1 || int64(*milliseconds) > limiter.MaxTTL.Milliseconds():
		return 0, errors.New("ttl_ms: must be a whole number from 1 to 86,400,000, which is 24 hours")
	}
	return time.Duration(*milliseconds) * time.Millisecond, nil
}

func newRequest(subject catalog.Subject, caller model.Caller, now time.Time) limiter.Request {
	request := subject.Request(now)
	request.User, request.IP = caller.User, caller.IP
	return request
}
