package control

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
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

func (c Counter) planScope(plans map[string]model.PlanVersion, expect Expect) (model.Scope, error) {
	plan, exists := plans[model.Fold(c.Plan)]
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

func (c Counter) accountScope(accounts map[string]model.Account, keys map[int64][]model.Key, expect Expect) (model.Scope, error) {
	account, exists := accounts[model.Fold(c.Account)]
	switch {
	case c.Plan != "":
		return model.Scope{}, model.Invalid("plan", "cannot be set beside account")
	case !exists:
		return model.Scope{}, model.NotFound(model.KindAccount, c.Account)
	}
	scope := model.Scope{AccountID: account.ID}
	if c.Key != "" {
		i := slices.IndexFunc(keys[account.ID], func(k model.Key) bool { return strings.EqualFold(k.Name, c.Key) })
		if i < 0 {
			return scope, model.NotFound(model.KindKey, c.Key)
		}
		scope.KeyID = keys[account.ID][i].ID
	}
	return scope, expect.check(model.KindAccount, account.Revision)
}
