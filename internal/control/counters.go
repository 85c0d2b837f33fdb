package control

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// settersAtOnce lets a long list share its round trips to Redis, and leaves most
// of the store's queue to the checks.
const settersAtOnce = 256

// Spending is what has been used of a counter.
type Spending struct {
	Counter
	Used int64 `json:"used"`
}

// setting is a spending that has been checked.
type setting struct {
	Spending
	subject catalog.Subject
	caller  model.Caller
	rule    model.Rule
}

// SetCounter makes used what has been spent of a rule, and returns the standing.
func (c *Control) SetCounter(ctx context.Context, actor model.Actor, counter Counter, used int64, expect Expect) (standing wire.Standing, err error) {
	_, err = c.write(ctx, actor, func(d *draft) error {
		accounts, keys, err := d.readAccounts(ctx, []string{counter.Account}, false)
		if err != nil {
			return err
		}
		s, err := c.settingOf(d, Spending{counter, used}, accounts, keys, expect)
		if err != nil {
			return err
		}
		if err := c.set(ctx, d, []setting{s}); err != nil {
			return err
		}
		standing, err = c.standing(ctx, s.subject, s.caller, s.rule.Name)
		return err
	})
	if err != nil {
		return standing, err
	}
	return standing, c.Checkpoints.Save(ctx)
}

// SetCounters is [Control.SetCounter] for a list, of which one bad item sets
// nothing. After a failure of Redis some may be set, and it is safe to repeat.
func (c *Control) SetCounters(ctx context.Context, actor model.Actor, list []Spending) error {
	_, err := c.write(ctx, actor, func(d *draft) error {
		settings, err := c.settingsOf(ctx, d, list)
		if err != nil {
			return err
		}
		return c.set(ctx, d, settings)
	})
	if err != nil {
		return err
	}
	return c.Checkpoints.Save(ctx)
}

func (c *Control) settingsOf(ctx context.Context, d *draft, list []Spending) ([]setting, error) {
	names := make([]string, len(list))
	for i := range list {
		names[i] = list[i].Account
	}
	accounts, keys, err := d.readAccounts(ctx, names, false)
	if err != nil {
		return nil, err
	}
	var problems model.Problems
	settings, seen := make([]setting, len(list)), make(map[Counter]int, len(list))
	for i := 0; i < len(list) && !problems.Full(); i++ {
		if settings[i], err = c.settingOf(d, list[i], accounts, keys, ""); err == nil {
			counted := settings[i].counted()
			if first, twice := seen[counted]; twice {
				err = fmt.Errorf("is the same counter as counters[%d]; add the two up", first)
			}
			seen[counted] = i
		}
		problems.Add(model.Item("counters", i), err)
	}
	return settings, problems.Err()
}

func (c *Control) settingOf(
	d *draft, spending Spending, accounts map[string]model.Account, keys map[int64][]model.Key, expect Expect,
) (s setting, err error) {
	s.Spending = spending
	if s.caller, err = model.ParseCaller(s.User, s.IP); err != nil {
		return s, err
	}
	var scope model.Scope
	if s.Account == "" {
		scope, err = s.planScope(d.plans, expect)
	} else {
		scope, err = s.accountScope(accounts, keys, expect)
	}
	if err != nil {
		return s, err
	}
	if s.subject, err = c.subjectOf(scope); err != nil {
		return s, err
	}
	if s.rule, err = s.ruleIn(s.subject.Rules(c.Now())); err != nil {
		return s, err
	}
	return s, s.rule.CheckSettable(s.Used)
}

// counted is the same for settings of one counter, however they name it.
func (s *setting) counted() Counter {
	counter := Counter{Account: model.Fold(s.Account), Plan: model.Fold(s.Plan), Rule: s.rule.Name}
	switch per := s.rule.Per; {
	case per == limiter.PerUser, s.Account == "" && per != limiter.PerIP && s.User != "":
		counter.User = s.caller.User
	case per == limiter.PerIP, s.Account == "":
		counter.IP = s.caller.IP.String()
	case per == limiter.PerKey:
		counter.Key = model.Fold(s.Key)
	}
	return counter
}

func (c *Control) set(ctx context.Context, d *draft, settings []setting) error {
	accountIDs := make([]int64, len(settings))
	for i := range settings {
		accountIDs[i] = settings[i].subject.Scope().AccountID
	}
	if err := c.Checkpoints.RestoreAccounts(ctx, d.tx.Queries, accountIDs); err != nil {
		return err
	}
	d.Changes = make([]model.Change, len(settings))
	setters, ctx := errgroup.WithContext(ctx)
	setters.SetLimit(settersAtOnce)
	for i := range settings {
		setters.Go(func() error {
			s := &settings[i]
			before, err := c.standing(ctx, s.subject, s.caller, s.rule.Name)
			if err != nil {
				return err
			}
			d.Changes[i] = model.Change{
				Action: model.Update, Kind: model.KindCounter, Name: s.String(), AccountID: accountIDs[i],
				Fields: []model.FieldChange{{Field: "used", From: model.FormatAmount(before.Used), To: model.FormatAmount(s.Used)}},
			}
			return c.Enforcer.Set(ctx, s.subject, s.caller, s.rule.Name, s.Used)
		})
	}
	return setters.Wait()
}

func (c *Control) subjectOf(scope model.Scope) (catalog.Subject, error) {
	subject, found := c.Catalog.ByScope(scope)
	if !found {
		return subject, model.Refusal(model.ErrUnavailable, "this instance has not yet heard of the subject; try again")
	}
	return subject, nil
}

func (c *Control) standing(ctx context.Context, subject catalog.Subject, caller model.Caller, rule string) (wire.Standing, error) {
	standings, err := c.Enforcer.Standings(ctx, subject, caller)
	if i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == rule }); i >= 0 {
		return standings[i], nil
	}
	return wire.Standing{}, err
}
