package portalui

import (
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/ui"
)

// AccountTitle is what the portal calls an account. A random name means nothing to its customer.
func AccountTitle(account *model.Account) string {
	if account.DisplayName == "" && account.HasGeneratedName() {
		return "Your account"
	}
	return account.Title()
}

// AccountLabel names an account so that a person can tell it apart from their other accounts.
func AccountLabel(account *model.Account) string {
	if account.DisplayName == "" && account.HasGeneratedName() && account.FirstEmail() != "" {
		return account.Name + " (" + account.FirstEmail() + ")"
	}
	return account.Title()
}

// counterName says which quota or budget a counter belongs to, and whom or what it counts.
func (o Overview) counterName(m report.Meter) string {
	if model.IsBudgetRule(m.Rule.Name) {
		return "This key's " + ui.BudgetName(m.Rule.Name)
	}
	if !m.Rule.IsQuota() {
		return "Rate limit “" + m.Rule.Name + "”"
	}
	parts := []string{quotaTitle(&m.Rule)}
	switch {
	case m.Label.Name != "" && m.Label.Value == "":
		parts = append(parts, ui.LabelName(m.Label))
	case len(m.Rule.When) > 0:
		parts = append(parts, describe.Selector(m.Rule.When))
	}
	if len(m.Rule.Routes) > 0 {
		parts = append(parts, "on "+routeList(m.Rule.Routes))
	}
	switch {
	case o.Key() == nil && m.Key != "" && m.Standing.Used > 0:
		parts = append(parts, "busiest key: "+m.Key)
	case o.Key() == nil && m.Key != "":
		parts = append(parts, "for each key")
	case m.IsWithoutKey():
		parts = append(parts, "requests without a key")
	case o.Key() != nil && m.Key == "":
		parts = append(parts, "shared by the account's keys")
	}
	return strings.Join(parts, " · ")
}

// quotaTitle names a quota by its period, and also by its name if that says more.
func quotaTitle(rule *model.Rule) string {
	title := "Monthly quota"
	if rule.Window == "day" {
		title = "Daily quota"
	}
	if strings.Contains(model.Fold(title), model.Fold(rule.Name)) || model.Fold(rule.Name) == string(rule.Window) {
		return title
	}
	return title + " “" + rule.Name + "”"
}

// routeList names a few routes, since a rule may have hundreds.
func routeList(routes []string) string {
	const maxNamed = 3
	if len(routes) > maxNamed {
		return strings.Join(routes[:maxNamed], ", ") + " and " + ui.Number(int64(len(routes)-maxNamed)) + " more"
	}
	return strings.Join(routes, ", ")
}

// ruleScope says over what time a rule counts, and which requests.
func ruleScope(rule *model.Rule) string {
	text := "at once"
	if rule.Algorithm != limiter.Concurrency {
		text = describe.Window(rule.Window)
	}
	if len(rule.Routes) > 0 {
		text += " on " + routeList(rule.Routes)
	}
	if len(rule.When) > 0 {
		text += " " + describe.Selector(rule.When)
	}
	return text
}
