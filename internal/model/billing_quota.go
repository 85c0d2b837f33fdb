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
	Rule    string      `json:"rule"`
	Per     limiter.Per `json:"per" enum:"account,key"`
	Limit   int64       `json:"limit" doc:"The limit including overrides and top-ups; for a quota per key, the limit of each key"`
	Used    int64       `json:"used" doc:"The amount used; for a quota per key, the sum over all keys; for a quota with by, over all values"`
	IsMoney bool        `json:"money,omitempty" doc:"True if the amounts are millionths of the currency"`
	// These are present only if the quota has an included amount.
	Included *int64 `json:"included,omitempty" doc:"The included amount with overrides and top-ups, at the end of the period or so far"`
	Overage  *int64 `json:"overage,omitempty" doc:"The amount used less the included amount, or 0"`

	// isReplaced is true if the quota's name now belongs to a quota that counts differently.
	isReplaced bool
}

// isOf reports whether the total was counted the way that a plan's rule counts: for the same kind of
// subject, and in money or not.
func (q *QuotaTotal) isOf(plan *Plan, rule *Rule) bool {
	return q.countsLike(&QuotaTotal{Per: rule.Per, IsMoney: plan.IsMoney(rule.Counts)})
}

func (q *QuotaTotal) countsLike(other *QuotaTotal) bool {
	return q.Per == other.Per && q.IsMoney == other.IsMoney
}

// CountedQuota is a quota's recorded total, with the end of its period.
type CountedQuota struct {
	QuotaTotal
	End time.Time
	// Shadow is true if the quota was a shadow rule when it was last charged.
	Shadow bool
}

func (q *CountedQuota) endsIn(period Period) bool {
	return q.End.After(period.Start) && !q.End.After(period.End)
}

// QuotaTotals returns an account's monthly quotas in a period, sorted by name. It includes the quotas
// that were counted in the period and the plan's other monthly quotas, but no shadow rules. The counted
// quotas must be ordered by their last use.
func QuotaTotals(account *Account, plan *Plan, period Period, counted []CountedQuota, now time.Time) []QuotaTotal {
	byName, shadows := map[string]QuotaTotal{}, map[string]bool{}
	for _, quota := range counted {
		if quota.endsIn(period) {
			// After a change of billing anchor, the periods of different keys can end at different times.
			if earlier := byName[quota.Rule]; earlier.countsLike(&quota.QuotaTotal) {
				quota.Used += earlier.Used
			}
			byName[quota.Rule], shadows[quota.Rule] = quota.QuotaTotal, quota.Shadow
		}
	}
	isCurrent := period.Contains(now)
	overrides, _ := ActiveOverrides(account.Overrides, now)
	if !strings.EqualFold(plan.Name, account.Plan) {
		overrides = nil // They were agreed for another plan.
	} else if !isCurrent { // Temporary overrides that are active now did not apply to another period.
		overrides = slices.DeleteFunc(overrides, func(o Override) bool { return o.ExpiresAt != "" })
	}
	for _, rule := range plan.RulesFor(overrides, nil) {
		total, wasCounted := byName[Fold(rule.Name)]
		switch {
		case !rule.isMonthly() || (rule.Per != limiter.PerAccount && rule.Per != limiter.PerKey):
			continue
		case !wasCounted || (isCurrent && !total.isOf(plan, &rule)):
			total = QuotaTotal{Per: rule.Per, Limit: rule.Limit, IsMoney: plan.IsMoney(rule.Counts)}
		case isCurrent, rule.By != "" && total.isOf(plan, &rule): // A checkpoint has the limit of just one value.
			total.Limit = rule.Limit
		}
		if isCurrent || !wasCounted {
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

// addReplacedQuotas adds the account's quotas that were counted in the period, and whose name the
// line has for another kind of quota. [BillingLine.renameReplacedQuotas] must follow.
func (line *BillingLine) addReplacedQuotas(counted []CountedQuota) {
	for _, quota := range counted {
		hasName := func(q QuotaTotal) bool { return Fold(q.Rule) == quota.Rule }
		isSame := func(q QuotaTotal) bool { return hasName(q) && q.countsLike(&quota.QuotaTotal) }
		isBillable := quota.endsIn(line.Period) && quota.Per == limiter.PerAccount && !quota.Shadow
		if isBillable && slices.ContainsFunc(line.Quotas, hasName) && !slices.ContainsFunc(line.Quotas, isSame) {
			quota.isReplaced = true
			line.Quotas = append(line.Quotas, quota.QuotaTotal)
		}
	}
}

// renameReplacedQuotas gives the replaced quotas names that no rule can have. It drops those that have no
// overage to invoice.
func (line *BillingLine) renameReplacedQuotas() {
	line.Quotas = slices.DeleteFunc(line.Quotas, func(q QuotaTotal) bool { return q.isReplaced && (q.Overage == nil || *q.Overage == 0) })
	for i, quota := range line.Quotas {
		switch {
		case quota.isReplaced && quota.IsMoney:
			line.Quotas[i].Rule += ":earlier_spend"
		case quota.isReplaced:
			line.Quotas[i].Rule += ":earlier"
		}
	}
}
