package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// Counter names a rule of an account or, without one, of a plan, and whom it counts.
type Counter struct {
	Account string `json:"account,omitempty"`
	Plan    string `json:"plan,omitempty" doc:"For a subject without an account"`
	Rule    string `json:"rule"`
	Key     string `json:"key,omitempty" doc:"The key's name, for a rule per key"`
	User    string `json:"user,omitempty"`
	IP      string `json:"ip,omitempty"`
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

// trimmed drops the padding around names. A user is compared exactly, as in a check.
func (c Counter) trimmed() Counter {
	for _, name := range []*string{&c.Account, &c.Plan, &c.Rule, &c.Key, &c.IP} {
		*name = strings.TrimSpace(*name)
	}
	return c
}

// canonical is the same for updates of one counter, however they name it.
func (u *counterUpdate) canonical() Counter {
	counter := Counter{Account: model.Fold(u.Account), Plan: model.Fold(u.Plan), Rule: u.rule.Name}
	switch per := u.rule.Per; {
	case per == limiter.PerUser, u.Account == "" && per != limiter.PerIP && u.User != "":
		counter.User = u.caller.User
	case per == limiter.PerIP, u.Account == "":
		counter.IP = u.caller.IP.String()
	case per == limiter.PerKey:
		counter.Key = model.Fold(u.Key)
	}
	return counter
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

// counterOwners are the plans, accounts and keys that counters name, by folded name.
type counterOwners struct {
	plans    map[string]model.PlanVersion
	accounts map[string]model.Account
	keyIDs   map[keyOfAccount]int64
}

type keyOfAccount struct {
	accountID int64
	name      string
}

// ownersOf reads a list's owners, and brings the catalog up to date with them.
func (c *Control) ownersOf(ctx context.Context, list []CounterValue) (counterOwners, error) {
	names := make([]string, len(list))
	for i := range list {
		names[i] = list[i].Account
	}
	owners := counterOwners{plans: map[string]model.PlanVersion{}, keyIDs: map[keyOfAccount]int64{}}
	err := c.DB.Snapshot(ctx, func(q postgres.Queries) error {
		plans, err := q.Plans(ctx, model.Page{})
		if err != nil {
			return err
		}
		for _, plan := range plans {
			owners.plans[model.Fold(plan.Name)] = plan
		}
		accounts, err := q.AccountsNamed(ctx, names)
		if err != nil {
			return err
		}
		owners.accounts = byFoldedName(accounts)
		keys, err := q.KeysOf(ctx, owners.accountsWithKeysNamed(list), model.Page{})
		for _, key := range keys {
			owners.keyIDs[keyOfAccount{key.AccountID, model.Fold(key.Name)}] = key.ID
		}
		return err
	})
	if err != nil {
		return owners, err
	}
	return owners, c.Catalog.Sync(ctx)
}

func (o counterOwners) accountsWithKeysNamed(list []CounterValue) (ids []int64) {
	for _, spending := range list {
		if spending.Key != "" {
			ids = append(ids, o.accounts[model.Fold(spending.Account)].ID)
		}
	}
	return ids
}

func (o counterOwners) scopeOf(c Counter, expect Precondition) (model.Scope, error) {
	if c.Account == "" {
		return o.planScope(c, expect)
	}
	return o.accountScope(c, expect)
}

func (o counterOwners) planScope(c Counter, expect Precondition) (model.Scope, error) {
	plan, exists := o.plans[model.Fold(c.Plan)]
	switch {
	case c.Plan == "":
		return model.Scope{}, model.Invalid("account", "is required, or else plan")
	case !exists:
		return model.Scope{}, model.NotFound(model.KindPlan, c.Plan)
	case c.Key != "":
		return model.Scope{}, model.Invalid("key", "belongs to an account; use that account's counters")
	}
	return model.Scope{Plan: model.Fold(plan.Name)}, expect.check(model.KindPlan, plan.Revision)
}

func (o counterOwners) accountScope(c Counter, expect Precondition) (model.Scope, error) {
	account, exists := o.accounts[model.Fold(c.Account)]
	keyID, keyExists := o.keyIDs[keyOfAccount{account.ID, model.Fold(c.Key)}]
	switch {
	case c.Plan != "":
		return model.Scope{}, model.Invalid("plan", "cannot be set beside account")
	case !exists:
		return model.Scope{}, model.NotFound(model.KindAccount, c.Account)
	case c.Key != "" && !keyExists:
		return model.Scope{}, model.NotFound(model.KindKey, c.Key)
	}
	return model.Scope{AccountID: account.ID, KeyID: keyID}, expect.check(model.KindAccount, account.Revision)
}
