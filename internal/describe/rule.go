// Package describe puts rules, changes and their effects into English, so that the
// pages, the command line and the audit log all use the same words.
package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// MaxLimitsInLine is how many of a rule's limits [Rule] lists, so that it stays one line.
const MaxLimitsInLine = 3

// Rule returns one line about a rule of the plan: "100 requests a minute per key on POST /links".
func Rule(plan *model.Plan, r *model.Rule) string {
	return ruleLine(plan, r, MaxLimitsInLine)
}

func ruleLine(plan *model.Plan, r *model.Rule, maxLimits int) string {
	per := string(r.Per)
	if r.Per == limiter.PerIP {
		per = "address"
	}
	if r.By != "" {
		per += " and " + Unit(r.By)
	}
	when := "at once"
	if r.Algorithm != limiter.Concurrency {
		when = Window(r.Window)
	}
	text := fmt.Sprintf("%s %s per %s", Amount(plan, r, *cmp.Or(r.Included, &r.Limit)), when, per)
	if len(r.Routes) > 0 {
		text += " on " + strings.Join(r.Routes, ", ")
	}
	if len(r.When) > 0 {
		text += " " + Selector(r.When)
	}
	switch {
	case r.IsUncapped():
		text += " included, then overage with no cap"
	case r.Included != nil:
		text += " included, then overage up to " + plan.FormatUnit(r.Counts, r.Limit) + " in all"
	}
	if r.Burst != nil {
		text += ", in bursts of up to " + plan.FormatUnit(r.Counts, *r.Burst)
	}
	return text + limits(plan, r, maxLimits)
}

func limits(plan *model.Plan, r *model.Rule, maxLimits int) string {
	switch {
	case len(r.Limits) == 0:
		return ""
	case len(r.Limits) > maxLimits:
		return fmt.Sprintf(", except for %d with limits of their own", len(r.Limits))
	}
	var exceptions []string
	for _, value := range slices.Sorted(maps.Keys(r.Limits)) {
		exceptions = append(exceptions, plan.FormatUnit(r.Counts, r.Limits[value])+" for "+value)
	}
	return ", except " + english.WordSeries(exceptions, "and")
}

// Selector returns a phrase such as "when model is large or huge".
func Selector(when model.Selector) string {
	return "when " + join(slices.Sorted(maps.Keys(when)), " and ", func(name string) string {
		return name + " is " + strings.Join(when[name], " or ")
	})
}

// Unit returns the name of a unit or a label as words: "output tokens".
func Unit(name string) string {
	return strings.ReplaceAll(name, "_", " ")
}

// Amount returns an amount of what a rule counts, with its noun: "100 requests", "5 output tokens" or "$2.50".
// In a plan without route costs every request costs 1, so its cost is described as requests.
func Amount(plan *model.Plan, r *model.Rule, amount int64) string {
	switch {
	case plan.IsMoney(r.Counts):
		return plan.Currency.Format(amount)
	case limiter.IsUnit(r.Counts):
		return model.FormatAmount(amount) + " " + Unit(r.Counts)
	case r.Counts == limiter.CountsCost && len(plan.Costs) > 0:
		return Count(amount, "point")
	}
	return Count(amount, "request")
}

// Quantity writes an amount exactly, with its unit if it has one: "100", "5 output tokens" or "$2.50".
func Quantity(measure model.Measure, amount int64) string {
	return measure.Format(amount) + unitSuffix(measure)
}

func unitSuffix(measure model.Measure) string {
	if measure.Unit == "" || measure.IsMoney() {
		return ""
	}
	return " " + Unit(measure.Unit)
}

// RuleWithDetails is like [Rule], but includes every field except the name.
func RuleWithDetails(plan *model.Plan, r *model.Rule) string {
	return fmt.Sprintf("%s (%s)", ruleLine(plan, r, model.MaxListedValues), RuleDetails(r))
}

// RuleDetails lists the fields that [Rule] leaves out: "token bucket, fails closed".
func RuleDetails(r *model.Rule) string {
	details := strings.ReplaceAll(string(r.Algorithm), "_", " ")
	if r.MaxDelay != "" {
		details += ", delays up to " + r.MaxDelay
	}
	if r.Counts == limiter.CountsRequests && r.Algorithm != limiter.Concurrency {
		details += ", whatever they cost"
	}
	if r.OnFailure != limiter.FailOpen {
		details += ", fails " + string(r.OnFailure)
	}
	if r.Consistency == limiter.Synced || r.Consistency == limiter.Divided {
		details += ", " + string(r.Consistency)
	}
	if r.InShadow() {
		details += ", in shadow"
	}
	return details
}

// Refused is like [Rule] for the rule, budget or balance that refused a check. It shows the limit and burst
// that applied at the time, including overrides. For a rule by a label, it shows only the refused value.
func Refused(plan *model.Plan, name, label string, limit, burst int64) string {
	if name == model.BalanceRule {
		return "a prepaid balance"
	}
	withBudgets := model.Plan{Rules: plan.RulesFor(nil, &model.Key{Budget: &limit, SpendBudget: &limit})}
	rule := withBudgets.Rule(name)
	rule.Limit, rule.Limits, rule.Included = limit, nil, nil
	if rule.Burst != nil {
		rule.Burst = &burst
	}
	return Rule(plan, new(rule.ForValue(label)))
}

// Window returns the phrase that follows an amount, such as "a minute" or "every 5 minutes".
func Window(w model.Window) string {
	length, period, _ := w.Parse()
	if period != "" {
		return "a " + string(period)
	}
	switch count, unit := model.InLargestUnit(length); {
	case count != 1:
		return "every " + Count(count, unit.Name())
	case length == time.Hour:
		return "an hour"
	default:
		return "a " + unit.Name()
	}
}

// Count formats a number with its noun: "1 key", "2 keys".
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return model.FormatAmount(n) + " " + noun
}
