package report

import (
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	// candidatesPerQuery is the most candidates that each query contributes.
	candidatesPerQuery = 40
	// countersPerAccount keeps one account's keys, or the values of its labels, from crowding out other accounts.
	countersPerAccount = 3
	// dormantAfter is the time without requests or credits after which a low balance no longer needs attention.
	dormantAfter = 7 * day
)

// limitCandidates are the counters and balances that may be running out, according to their copies in Postgres.
type limitCandidates struct {
	counters []postgres.QuotaCandidate
	balances []int64 // the ids of accounts
	currency model.Currency
}

func (r *Report) findLimitCandidates(ctx context.Context) (candidates limitCandidates, _ error) {
	plans, err := r.DB.Plans(ctx, model.ListParams{})
	if err != nil {
		return candidates, err
	}
	candidates.currency, err = r.Currency(ctx)
	if err != nil {
		return candidates, err
	}
	candidates.counters, err = r.findQuotaCandidates(ctx, plans)
	if err != nil {
		return candidates, err
	}
	if prepaid := slices.DeleteFunc(plans, func(plan model.PlanVersion) bool { return !plan.Prepaid }); len(prepaid) > 0 {
		candidates.balances, err = r.DB.LowestBalances(ctx, prepaid, r.Now().Add(-dormantAfter), candidatesPerQuery)
	}
	return candidates, err
}

func (r *Report) findQuotaCandidates(ctx context.Context, plans []model.PlanVersion) ([]postgres.QuotaCandidate, error) {
	soonest, err := r.DB.SoonestToRunOut(ctx, r.Now(), candidatesPerQuery)
	if err != nil {
		return nil, err
	}
	keys, err := r.DB.FullestKeys(ctx, quotasPer(plans, limiter.PerKey), r.Now(), countersPerAccount, candidatesPerQuery)
	if err != nil {
		return nil, err
	}
	candidates := slices.Concat(soonest, keys)
	accountQuotas := quotasPer(plans, limiter.PerAccount)
	spenders, err := r.DB.HeaviestSpenders(ctx, smallestQuotas(accountQuotas), r.Now(), candidatesPerQuery)
	for _, id := range spenders {
		candidates = append(candidates, postgres.QuotaCandidate{AccountID: id})
	}
	if others := slices.DeleteFunc(accountQuotas, followsTotalCost); err == nil && len(others) > 0 {
		var fullest []postgres.QuotaCandidate
		fullest, err = r.DB.FullestAccounts(ctx, others, r.Now(), countersPerAccount, candidatesPerQuery)
		candidates = append(candidates, fullest...)
	}
	return candidates, err
}

func quotasPer(plans []model.PlanVersion, per limiter.Per) (quotas []postgres.PlanQuota) {
	for _, plan := range plans {
		for _, rule := range plan.Rules {
			if isQuotaPer(&rule, per) {
				quotas = append(quotas, postgres.PlanQuota{Plan: plan.Name, Rule: rule})
			}
		}
	}
	return quotas
}

// followsTotalCost reports whether an account's total cost tells how near it is to being refused by the quota.
func followsTotalCost(quota postgres.PlanQuota) bool {
	return !limiter.IsUnit(quota.Counts) && quota.By == "" && len(quota.When) == 0 && !quota.IsUncapped()
}

// smallestQuotas returns each plan's smallest quota for a day and for a month.
func smallestQuotas(quotas []postgres.PlanQuota) (smallest []postgres.SmallestQuota) {
	limits := map[postgres.SmallestQuota]int64{}
	for _, quota := range quotas {
		period := postgres.SmallestQuota{Plan: quota.Plan, Daily: quota.Window == model.Window(limiter.Day)}
		if limit, seen := limits[period]; !seen || quota.Limit < limit {
			limits[period] = quota.Limit
		}
	}
	for period, limit := range limits {
		period.Limit = limit
		smallest = append(smallest, period)
	}
	return smallest
}
