package console

import (
	"net/url"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// newPlanForm fills a form from a plan. It is the inverse of [planForm.normalizedPlan].
func newPlanForm(plan *model.Plan, currency model.Currency) planForm {
	form := planForm{currency: currency, lists: map[string][]url.Values{}, fields: url.Values{
		"description": {plan.Description}, "upgrade_url": {plan.UpgradeURL}, "max_keys": {model.FormatOptionalAmount(plan.MaxKeys)},
		"listed": {ui.CheckboxValue(plan.Listed)}, "anonymous": {ui.CheckboxValue(plan.Anonymous)}, "prepaid": {ui.CheckboxValue(plan.Prepaid)},
		"default": {ui.CheckboxValue(plan.Default)}, "signup": {ui.CheckboxValue(plan.SignUp)},
	}}
	for _, rule := range plan.Rules {
		form.lists["rules"] = append(form.lists["rules"], ruleValues(plan, rule))
	}
	for _, cost := range plan.Costs {
		form.lists["costs"] = append(form.lists["costs"], url.Values{"route": {cost.Route}, "cost": {ui.Number(cost.Cost)}})
	}
	for _, price := range plan.Prices {
		form.lists["prices"] = append(form.lists["prices"], priceValues(currency, price))
	}
	return form
}

func ruleValues(plan *model.Plan, rule model.Rule) url.Values {
	amount := func(amount int64) string { return plan.FormatUnit(rule.Counts, amount) }
	fields := url.Values{
		"name": {rule.Name}, "per": {string(rule.Per)}, "routes": {strings.Join(rule.Routes, "\n")}, "counts": {rule.Counts}, "max_delay": {rule.MaxDelay},
		"when": {formatSelector(rule.When)}, "by": {rule.By}, "limits": {formatAmounts(rule.Limits, amount)},
		"on_failure": {string(rule.OnFailure)}, "mode": {string(rule.Mode)}, "consistency": {string(rule.Consistency)},
	}
	if !rule.IsUncapped() {
		fields.Set("limit", amount(rule.Limit))
	}
	if rule.Included != nil {
		fields.Set("included", amount(*rule.Included))
	}
	if rule.Burst != nil {
		fields.Set("burst", amount(*rule.Burst))
	}
	if rule.Window != "" {
		fields.Set("window", windowText(rule.Window))
	}
	// The default algorithm is left blank, so that it adapts when the operator changes the window.
	if rule.Algorithm != limiter.SlidingWindow && !rule.IsQuota() {
		fields.Set("algorithm", string(rule.Algorithm))
	}
	// "unit" and "spend" are options of the "counts" field, so a custom unit with either name goes in the "unit" field.
	if rule.Counts == consoleui.CountsUnit || (rule.Counts == limiter.UnitSpend && !plan.IsPriced()) {
		fields.Set("counts", consoleui.CountsUnit)
		fields.Set("unit", rule.Counts)
	}
	return fields
}

// windowText writes a window as it follows "per" in the editor: "month", "minute" or "5 minutes".
func windowText(window model.Window) string {
	length, period, _ := window.Parse() // A stored window is valid.
	if period != "" {
		return string(period)
	}
	return ui.DurationName(length)
}

func priceValues(currency model.Currency, price model.Price) url.Values {
	fields := url.Values{"when": {formatSelector(price.When)}, "route": {price.Route}, "per_million": {formatAmounts(price.PerMillion, currency.Format)}}
	if price.Each != 0 || len(price.PerMillion) == 0 {
		fields.Set("each", currency.Format(price.Each))
	}
	return fields
}
