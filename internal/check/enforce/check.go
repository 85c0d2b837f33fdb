package enforce

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

const maxIdempotencyKeyBytes = 256

// Check decides a check from one of the operator's own servers, which it believes.
func (e *Enforcer) Check(ctx context.Context, check *wire.Check, r *Result) {
	r.Reset()
	now := e.Now()
	if !check.Peek {
		defer e.measure(r, now)
	}
	caller, err := model.ParseCaller(check.User, check.IP)
	if err == nil {
		err = validate(check)
	}
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	subject, found := e.identify(check, now, &r.Answer)
	if !found {
		return
	}
	r.request = requestFor(subject, caller, now)
	r.request.Route, r.request.Cost, r.request.Peek = check.Route, (*int64)(check.Cost), check.Peek
	r.request.Reserve, r.request.IdempotencyKey = check.Reserve, check.IdempotencyKey
	if r.request.Units, err = unitsOf(check.Units); err == nil {
		r.request.TTL, err = ttlOf(check.TTL)
	}
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	e.decide(ctx, subject, r)
}

// AccountOf returns the id of the account that a check is for, or 0.
func (e *Enforcer) AccountOf(check *wire.Check) int64 {
	if subject, found := e.identify(check, e.Now(), new(wire.Answer)); found {
		return subject.Scope().AccountID
	}
	return 0
}

func validate(c *wire.Check) error {
	switch {
	case len(c.IdempotencyKey) > maxIdempotencyKeyBytes:
		return errors.New("idempotency_key: must be at most 256 bytes")
	case c.Key != "" && c.Account != "":
		return errors.New("account: cannot be set beside key, which names its account")
	case c.Plan != "" && (c.Key != "" || c.Account != ""):
		return errors.New("plan: cannot be set beside key or account, which have their own")
	case c.Plan != "" && c.User == "" && c.IP == "":
		return errors.New("plan: needs user or ip, to say who is counted")
	}
	return nil
}

func (e *Enforcer) identify(c *wire.Check, now time.Time, a *wire.Answer) (catalog.Subject, bool) {
	const advice = "give a key, an account, or a plan with user or ip"
	switch {
	case c.Key != "":
		return e.byKey(c.Key, now, a)
	case c.Account != "":
		subject, found := e.Catalog.ByAccount(c.Account)
		if !found {
			a.Refuse(wire.SubjectUnknown, "account: "+model.NotFound(model.KindAccount, c.Account).Error())
		}
		return subject, found
	case c.Plan != "":
		return e.byPlan(c.Plan, a)
	case c.User != "" || c.IP != "":
		return e.anonymous(a, advice)
	}
	a.Refuse(wire.KeyMissing, advice)
	return catalog.Subject{}, false
}

// unitsOf folds the names of units, as the rules that count them do.
func unitsOf(given map[string]wire.Amount) (map[string]int64, error) {
	if len(given) == 0 {
		return nil, nil
	}
	units := make(map[string]int64, len(given))
	for name, amount := range given {
		unit := model.Fold(name)
		if _, twice := units[unit]; twice {
			return nil, fmt.Errorf("units: %q appears twice; names are compared without case", unit)
		}
		if !model.IsName(unit) || unit == limiter.CountsCost || unit == limiter.CountsRequests {
			return nil, fmt.Errorf("units: %.80q cannot be the name of a unit", name)
		}
		units[unit] = int64(amount)
	}
	return units, nil
}

func ttlOf(milliseconds *wire.Amount) (time.Duration, error) {
	switch {
	case milliseconds == nil:
		return limiter.DefaultTTL, nil
	case *milliseconds < 1 || int64(*milliseconds) > limiter.MaxTTL.Milliseconds():
		return 0, errors.New("ttl_ms: must be a whole number from 1 to 86,400,000, which is 24 hours")
	}
	return time.Duration(*milliseconds) * time.Millisecond, nil
}

func requestFor(subject catalog.Subject, caller model.Caller, now time.Time) limiter.Request {
	request := subject.Request(now)
	request.User, request.IP = caller.User, caller.IP
	return request
}
