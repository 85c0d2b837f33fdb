// Package describe puts rules, changes and their effects into English, so that the
// pages, the command line and the audit log all use the same words.
package describe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Rule returns one line about a rule of the plan: "100 requests a minute per key on POST /links".
func Rule(plan *model.Plan, r *model.Rule) string {
	per := string(r.Per)
	if r.Per == limiter.PerIP {
		per = "address"
	}
	when := "at once"
	if r.Algorithm != limiter.Concurrency {
		when = Window(r.Window)
	}
	text := fmt.Sprintf("%s %s %s per %s", model.FormatAmount(r.Limit), unit(plan, r), when, per)
	if len(r.Routes) > 0 {
		text += " on " + strings.Join(r.Routes, ", ")
	}
	if r.Burst != nil {
		text += ", in bursts of up to " + model.FormatAmount(*r.Burst)
	}
	return text
}

// unit returns the noun for what a rule counts. In a plan without route costs every request costs 1, so
// its cost is described as requests.
func unit(plan *model.Plan, r *model.Rule) string {
	noun := "request"
	switch {
	case r.Counts == limiter.CountsCost && len(plan.Costs) > 0:
		noun = "cost point"
	case limiter.IsUnit(r.Counts):
		return r.Counts
	}
	if r.Limit != 1 {
		noun += "s"
	}
	return noun
}

// RuleWithDetails is like [Rule], but includes every field except the name.
func RuleWithDetails(plan *model.Plan, r *model.Rule) string {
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
	return fmt.Sprintf("%s (%s)", Rule(plan, r), details)
}

// RuleWithLimit is like [Rule] for the plan's named rule or a key's budget, but shows the given limit
// and burst, which include overrides.
func RuleWithLimit(plan *model.Plan, name string, limit, burst int64) string {
	rules := plan.RulesFor(nil, &limit)
	rule := rules[slices.IndexFunc(rules, func(r model.Rule) bool { return r.Name == name })]
	rule.Limit = limit
	if rule.Burst != nil {
		rule.Burst = &burst
	}
	return Rule(plan, &rule)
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
