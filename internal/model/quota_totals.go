package model

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// QuotaTotal is what was used of a monthly quota in one period.
type QuotaTotal struct {
	Rule  string      `json:"rule"`
	Per   limiter.Per `json:"per" enum:"account,key"`
	Limit int64       `json:"limit" doc:"With overrides and top-ups; for a quota per key, each key's"`
	Used  int64       `json:"used" doc:"For a quota per key, summed over the keys"`
}

// CountedQuota is a quota's total on record, with the end of its period.
type CountedQuota struct {
	QuotaTotal
	End time.Time
	// Shadow says that it was a shadow rule when it was last charged.
	Shadow bool
}

// QuotaTotals returns, by name, an account's monthly quotas in a period: those
// that were counted in it, which are given in the order of their last use, and
// the others of its plan. Shadow rules are left out.
func QuotaTotals(account *Account, plan *Plan, period Period, counted []CountedQuota, now time.Time) []QuotaTotal {
	byName, shadows := map[string]QuotaTotal{}, map[string]bool{}
	for _, quota := range counted {
		if quota.End.After(period.Start) && !quota.End.After(period.End) {
			if earlier := byName[quota.Rule]; earlier.Per == quota.Per { // after a change of anchor, keys' periods can end apart
				quota.Used += earlier.Used
			}
			byName[quota.Rule], shadows[quota.Rule] = quota.QuotaTotal, quota.Shadow
		}
	}
	running := period.Contains(now)
	overrides, _ := ActiveOverrides(account.Overrides, now)
	if !running { // today's top-ups say nothing of it
		overrides = slices.DeleteFunc(overrides, func(o Override) bool { return o.ExpiresAt != "" })
	}
	for _, rule := range plan.RulesFor(overrides, nil) {
		total, wasCounted := byName[Fold(rule.Name)]
		switch {
		case rule.Window != Window(limiter.Month) || (rule.Per != limiter.PerAccount && rule.Per != limiter.PerKey):
			continue
		case !wasCounted || (running && total.Per != rule.Per):
			total = QuotaTotal{Per: rule.Per, Limit: rule.Limit}
		case running:
			total.Limit = rule.Limit
		}
		if running || !wasCounted {
			shadows[Fold(rule.Name)] = rule.InShadow()
		}
		total.Rule = rule.Name
		byName[Fold(rule.Name)] = total
	}
	maps.DeleteFunc(byName, func(name string, _ QuotaTotal) bool { return shadows[name] })
	totals := slices.AppendSeq([]QuotaTotal{}, maps.Values(byName))
	slices.SortFunc(totals, func(a, b QuotaTotal) int { return strings.Compare(Fold(a.Rule), Fold(b.Rule)) })
	return totals
}
