package simulate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// replayablePart returns the plan without what a log cannot show, and notes each omission in the report.
func (r *Report) replayablePart(plan model.Plan, options *accesslog.Options) model.Plan {
	replayed := plan
	replayed.Rules, replayed.Prepaid = nil, false
	for _, rule := range plan.Rules {
		if reason := reasonToLeaveOut(&plan, &rule, options); reason != "" {
			r.addNote("The rule %q is left out: %s.", rule.Name, reason)
			continue
		}
		if plan.IsMoney(rule.Counts) && len(plan.PricedUnits()) > 0 {
			r.addNote("The rule %q may refuse more in production: it counts only the price of each request, since a log does not have %s.", rule.Name, pricedUnits(&plan))
		}
		rule.Mode, rule.Consistency = "", "" // Replay every rule as enforced and exact, to see what it would refuse.
		replayed.Rules = append(replayed.Rules, rule)
	}
	if plan.Prepaid {
		r.addNote("The balance is left out: the plan is prepaid, and a log does not have credits.")
	}
	return replayed
}

func reasonToLeaveOut(plan *model.Plan, rule *model.Rule, options *accesslog.Options) string {
	labels := slices.Sorted(maps.Keys(rule.When))
	if rule.By != "" {
		labels = append(labels, rule.By)
	}
	switch {
	case rule.Algorithm == limiter.Concurrency:
		return "it caps the requests in progress, which a replay does not follow"
	case plan.IsMoney(rule.Counts):
		if len(plan.PricedUnits()) > 0 && !slices.ContainsFunc(plan.Prices, func(p model.Price) bool { return p.Each > 0 }) {
			return fmt.Sprintf("it counts what is spent on %s, which a log does not have", pricedUnits(plan))
		}
		for _, price := range plan.Prices {
			labels = append(labels, slices.Sorted(maps.Keys(price.When))...)
		}
	case limiter.IsUnit(rule.Counts):
		return fmt.Sprintf("it counts %s, which a log does not have", describe.Unit(rule.Counts))
	}
	for _, label := range labels {
		if options.Labels[label] == "" && options.LabelFields[label] == "" {
			return fmt.Sprintf("it depends on the label %s; give it with --label %[1]s=VALUE or --label-field %[1]s=FIELD", label)
		}
	}
	return ""
}

func pricedUnits(plan *model.Plan) string {
	return describe.Unit(strings.Join(plan.PricedUnits(), " or "))
}
