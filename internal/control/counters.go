package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Counter names a rule of an account or, without one, of a plan, and whom it counts.
type Counter struct {
	Account, Plan string
	Rule          string
	Key, User, IP string
}

// SetCounter makes used what has been spent of a rule, and returns the standing.
func (c *Control) SetCounter(ctx context.Context, actor model.Actor, counter Counter, used int64, expect Expect) (standing wire.Standing, err error) {
	_, err = c.write(ctx, actor, func(d *draft) error {
		caller, err := model.ParseCaller(counter.User, counter.IP)
		if err != nil {
			return err
		}
		scope, err := d.scopeOf(ctx, counter, expect)
		if err != nil {
			return err
		}
		subject, err := c.subjectOf(scope)
		if err != nil {
			return err
		}
		rule, err := counter.ruleIn(subject.Rules(c.Now()))
		if err != nil {
			return err
		}
		before, err := c.standing(ctx, subject, caller, rule.Name)
		if err != nil {
			return err
		}
		if err := c.Checkpoints.RestoreAccount(ctx, d.tx.Queries, scope.AccountID); err != nil {
			return err
		}
		if err := c.Enforcer.Set(ctx, subject, caller, rule.Name, used); err != nil {
			return err
		}
		d.Changes = append(d.Changes, model.Change{
			Action: model.Update, Kind: model.KindCounter, Name: counter.String(),
			Fields: []model.FieldChange{{Field: "used", From: model.FormatAmount(before.Used), To: model.FormatAmount(used)}},
		})
		standing, err = c.standing(ctx, subject, caller, rule.Name)
		return err
	})
	if err != nil {
		return standing, err
	}
	return standing, c.Checkpoints.Save(ctx)
}

func (c Counter) String() string {
	parts := []string{c.Account + c.Plan + "/" + c.Rule}
	for _, who := range [][2]string{{"key", c.Key}, {"user", c.User}, {"ip", c.IP}} {
		if who[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %q", who[0], who[1]))
		}
	}
	return strings.Join(parts, ", ")
}

func (c Counter) ruleIn(rules []model.Rule) (model.Rule, error) {
	i := slices.IndexFunc(rules, func(r model.Rule) bool { return strings.EqualFold(r.Name, c.Rule) })
	if i < 0 {
		return model.Rule{}, model.NotFound(model.KindRule, c.Rule)
	}
	switch per := rules[i].Per; {
	case per == limiter.PerUser && c.User == "", per == limiter.PerIP && c.IP == "", per == limiter.PerKey && c.Account != "" && c.Key == "":
		return model.Rule{}, model.Invalid(string(per), fmt.Sprintf("is required, since the rule %q counts per %s", rules[i].Name, per))
	case c.Account == "" && c.User == "" && c.IP == "":
		return model.Rule{}, model.Invalid("user", "give user or ip, to say whose counter is meant")
	}
	return rules[i], nil
}

func (c *Control) subjectOf(scope model.Scope) (catalog.Subject, error) {
	subject, found := c.Catalog.ByScope(scope)
	if !found {
		return subject, model.Refusal(model.ErrUnavailable, "this instance has not yet heard of the subject; try again")
	}
	return subject, nil
}

func (d *draft) scopeOf(ctx context.Context, counter Counter, expect Expect) (model.Scope, error) {
	if counter.Account == "" {
		plan, exists := d.plans[model.Fold(counter.Plan)]
		switch {
		case !exists:
			return model.Scope{}, model.NotFound(model.KindPlan, counter.Plan)
		case counter.Key != "":
			return model.Scope{}, model.Invalid("key", "belongs to an account; use that account's counters")
		}
		return model.Scope{Plan: model.Fold(plan.Name)}, expect.check(model.KindPlan, plan.Revision)
	}
	account, err := d.account(ctx, counter.Account, expect)
	if err != nil || counter.Key == "" {
		return model.Scope{AccountID: account.ID}, err
	}
	key, err := d.tx.Key(ctx, account.ID, counter.Key)
	return model.Scope{AccountID: account.ID, KeyID: key.ID}, err
}

func (c *Control) standing(ctx context.Context, subject catalog.Subject, caller model.Caller, rule string) (wire.Standing, error) {
	standings, err := c.Enforcer.Standings(ctx, subject, caller)
	if i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == rule }); i >= 0 {
		return standings[i], nil
	}
	return wire.Standing{}, err
}
