package enforce

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/internal/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Check decides a check from one of the operator's own servers, which it believes.
func (e *Enforcer) Check(ctx context.Context, check *wire.Check, r *Result) {
	r.Reset()
	caller, err := model.ParseCaller(check.User, check.IP)
	if err == nil {
		err = validate(check)
	}
	if err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	now := e.now()
	subject, found := e.identify(check, now, &r.Answer)
	if !found {
		return
	}
	r.request = requestFor(subject, caller, now)
	r.request.Route, r.request.Cost, r.request.Peek = check.Route, (*int64)(check.Cost), check.Peek
	if r.request.Units, err = unitsOf(check); err != nil {
		r.Refuse(wire.BadRequest, err.Error())
		return
	}
	e.decide(ctx, subject, r)
}

func validate(c *wire.Check) error {
	switch {
	case c.IdempotencyKey != "":
		return errors.New("idempotency_key: is not supported yet")
	case c.Reserve:
		return errors.New("reserve: is not supported yet")
	case c.TTL != 0:
		return errors.New("ttl_ms: is not supported yet")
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
		subject, found := e.catalog.ByAccount(c.Account)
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
func unitsOf(c *wire.Check) (map[string]int64, error) {
	if len(c.Units) == 0 {
		return nil, nil
	}
	units := make(map[string]int64, len(c.Units))
	for name, amount := range c.Units {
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

func requestFor(subject catalog.Subject, caller model.Caller, now time.Time) limiter.Request {
	request := subject.Request(now)
	request.User, request.IP = caller.User, caller.IP
	return request
}
