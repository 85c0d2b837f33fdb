package control

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Counter identifies a counter by its account (or its plan, if it has no account), rule and subject.
type Counter struct {
	Account string `json:"account,omitempty"`
	Plan    string `json:"plan,omitempty" doc:"The plan's name, instead of account, for a subject without an account"`
	Rule    string `json:"rule"`
	Key     string `json:"key,omitempty" doc:"The key's name, for a rule per key"`
	User    string `json:"user,omitempty"`
	IP      string `json:"ip,omitempty"`
	Label   string `json:"label,omitempty" doc:"The label's value, for a rule with by"`
}

func (c Counter) String() string {
	parts := []string{c.Account + c.Plan + "/" + c.Rule}
	for _, subject := range [][2]string{{"key", c.Key}, {"user", c.User}, {"ip", c.IP}, {"label", c.Label}} {
		if subject[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %q", subject[0], subject[1]))
		}
	}
	return strings.Join(parts, ", ")
}

// trimmed trims the whitespace around names. User and Label are left as they are, because checks compare them exactly.
func (c Counter) trimmed() Counter {
	for _, name := range []*string{&c.Account, &c.Plan, &c.Rule, &c.Key, &c.IP} {
		*name = strings.TrimSpace(*name)
	}
	return c
}

// canonical returns the same value for all updates of one counter, however they identify it.
func (u *counterUpdate) canonical() Counter {
	counter := Counter{Account: model.Fold(u.Account), Plan: model.Fold(u.Plan), Rule: u.rule.Name, Label: u.Label}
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

func (c Counter) findRule(rules []model.Rule) (model.Rule, error) {
	i := slices.IndexFunc(rules, func(r model.Rule) bool { return strings.EqualFold(r.Name, c.Rule) })
	if i < 0 {
		return model.Rule{}, model.NotFound(model.KindRule, c.Rule)
	}
	switch per := rules[i].Per; {
	case per == limiter.PerUser && c.User == "", per == limiter.PerIP && c.IP == "", per == limiter.PerKey && c.Account != "" && c.Key == "":
		return model.Rule{}, model.Invalid(string(per), fmt.Sprintf("is required, since the rule %q counts per %s", rules[i].Name, per))
	case c.Account == "" && c.User == "" && c.IP == "":
		return model.Rule{}, model.Invalid("user", "either user or ip is required to identify the counter")
	}
	if err := rules[i].CheckLabel(c.Label); err != nil {
		return model.Rule{}, model.Invalid("label", err.Error())
	}
	return rules[i], nil
}
