package report

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	rankingSize     = 5
	keyCandidates   = 15
	quotaCandidates = 40
	// countersPerAccount keeps one account's keys, or the values of its labels, from filling the near-quota list.
	countersPerAccount = 3
)

// RankedKey is a key with its usage in one day.
type RankedKey struct {
	Account string `json:"account"`
	Key     string `json:"key"`
	model.Tally
}

// NearQuota is an account or key that has used at least 80% of a quota or budget.
type NearQuota struct {
	Account  string `json:"account"`
	Key      string `json:"key,omitempty" doc:"For a quota per key, or a key's budget"`
	Rule     string `json:"rule"`
	Label    string `json:"label,omitempty" doc:"The value of the label that the quota counts by"`
	Used     int64  `json:"used"`
	Limit    int64  `json:"limit"`
	Included int64  `json:"included,omitempty" doc:"Only for a quota without a cap, which is near once 80% of this is used"`
	model.Measure
}

// Allowance returns the limit or, if there is no cap, the included amount.
func (n NearQuota) Allowance() int64 {
	return cmp.Or(n.Included, n.Limit)
}

// Share returns how much of the limit is used. It is nearly 0 without a cap, so such quotas rank last.
func (n NearQuota) Share() float64 {
	return float64(n.Used) / float64(n.Limit)
}

// rankingCandidates are the subjects that may appear in the overview's rankings. Finding them reads
// all of today's usage, so they are cached. Their figures are read again for each view.
type rankingCandidates struct {
	keys      []model.Scope
	nearQuota []postgres.QuotaCandidate
	currency  model.Currency
	anyPriced bool // whether some plan has prices
}

// RefreshRankings refreshes the candidates until ctx ends, which keeps the overview fast with many keys.
func (r *Report) RefreshRankings(ctx context.Context) {
	r.rankingCandidates.refreshLoop(ctx, r.findRankingCandidates)
}

func (r *Report) findRankingCandidates(ctx context.Context) (candidates rankingCandidates, _ error) {
	plans, err := r.DB.Plans(ctx, model.ListParams{})
	if err != nil {
		return candidates, err
	}
	if candidates.keys, err = r.DB.TopKeys(ctx, r.today().Period, keyCandidates); err != nil {
		return candidates, err
	}
	if candidates.currency, err = r.Currency(ctx); err != nil {
		return candidates, err
	}
	candidates.anyPriced = slices.ContainsFunc(plans, func(plan model.PlanVersion) bool { return plan.IsPriced() })
	candidates.nearQuota, err = r.findQuotaCandidates(ctx, plans)
	return candidates, err
}

func (r *Report) findQuotaCandidates(ctx context.Context, plans []model.PlanVersion) ([]postgres.QuotaCandidate, error) {
	candidates, err := r.DB.FullestKeys(ctx, quotasPer(plans, limiter.PerKey), r.Now(), countersPerAccount, quotaCandidates)
	if err != nil {
		return nil, err
	}
	accountQuotas := quotasPer(plans, limiter.PerAccount)
	spenders, err := r.DB.HeaviestSpenders(ctx, smallestQuotas(accountQuotas), r.Now(), quotaCandidates)
	for _, id := range spenders {
		candidates = append(candidates, postgres.QuotaCandidate{AccountID: id})
	}
	if others := slices.DeleteFunc(accountQuotas, followsTotalCost); err == nil && len(others) > 0 {
		var fullest []postgres.QuotaCandidate
		fullest, err = r.DB.FullestAccounts(ctx, others, r.Now(), countersPerAccount, quotaCandidates)
		candidates = append(candidates, fullest...)
	}
	return candidates, err
}

func (r *Report) today() postgres.Span {
	start := r.Now().UTC().Truncate(day)
	return postgres.Span{Grain: postgres.Days, Period: model.Period{Start: start, End: start.Add(day)}}
}

func (r *Report) rankKeys(ctx context.Context, candidates []model.Scope, day postgres.Span) (busiest, mostRefused []RankedKey, _ error) {
	tallies, err := r.DB.KeyTallies(ctx, candidates, day)
	var keys []RankedKey
	for i, tally := range tallies {
		if found, exists := r.Catalog.ByScope(candidates[i]); exists {
			keys = append(keys, RankedKey{Account: found.Account().Name, Key: found.Key().Name, Tally: tally})
		}
	}
	top := func(score func(RankedKey) int64) []RankedKey {
		scored := slices.DeleteFunc(append([]RankedKey{}, keys...), func(key RankedKey) bool { return score(key) == 0 })
		slices.SortStableFunc(scored, func(a, b RankedKey) int { return cmp.Compare(score(b), score(a)) })
		return scored[:min(len(scored), rankingSize)]
	}
	return top(func(key RankedKey) int64 { return key.Allowed }), top(func(key RankedKey) int64 { return key.Refused }), err
}

// nearQuota returns the candidates whose live counters show them to be near a quota, the nearest first.
func (r *Report) nearQuota(ctx context.Context, candidates rankingCandidates) ([]NearQuota, error) {
	var readings []reading
	for _, candidate := range candidates.nearQuota {
		scope := model.Scope{AccountID: candidate.AccountID, KeyID: candidate.KeyID}
		found, exists := r.Catalog.ByScope(scope)
		if !exists {
			continue
		}
		i := slices.IndexFunc(readings, func(each reading) bool { return each.owner.scope() == scope })
		if i < 0 {
			i, readings = len(readings), append(readings, reading{owner: Subject{found}})
		}
		readings[i].addValue(candidate.Label)
	}
	near := []NearQuota{}
	err := r.readAll(ctx, readings)
	if errors.Is(err, model.ErrUnavailable) { // The overview's Health reports the outage.
		return near, nil
	}
	for _, each := range readings {
		near = append(near, nearQuotasOf(each, newMeters(each.owner, candidates.currency, r.Now()))...)
	}
	slices.SortFunc(near, func(a, b NearQuota) int {
		return cmp.Or(cmp.Compare(b.Share(), a.Share()),
			cmp.Compare(a.Account, b.Account), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Label, b.Label))
	})
	return near[:min(len(near), 2*rankingSize)], err
}

// nearQuotasOf looks only at the quotas that are counted for the owner itself, and not for its account.
func nearQuotasOf(counters reading, meters []Meter) (near []NearQuota) {
	name, per := counters.owner.Name(), limiter.PerAccount
	if name.Key != "" {
		per = limiter.PerKey
	}
	meters = slices.DeleteFunc(meters, func(m Meter) bool { return !isQuotaPer(&m.Rule, per) })
	fillMeters(meters, counters)
	for _, meter := range meters {
		for _, m := range meter.Counters() {
			if !m.NearLimit() {
				continue
			}
			quota := NearQuota{
				Account: name.Account, Key: name.Key, Rule: m.Rule.Name, Label: m.Label.Value, Used: m.Standing.Used, Limit: m.Standing.Limit, Measure: m.Measure,
			}
			if m.Rule.IsUncapped() {
				quota.Included = m.Allowance()
			}
			near = append(near, quota)
		}
	}
	return near
}

func isQuotaPer(rule *model.Rule, per limiter.Per) bool {
	return rule.IsQuota() && rule.Per == per && !rule.InShadow()
}

func quotasPer(plans []model.PlanVersion, per limiter.Per) (quotas []postgres.Quota) {
	for _, plan := range plans {
		for _, rule := range plan.Rules {
			if isQuotaPer(&rule, per) {
				quotas = append(quotas, postgres.Quota{Plan: plan.Name, Rule: rule})
			}
		}
	}
	return quotas
}

// followsTotalCost reports whether an account's total cost tells how near it is to being refused by the quota.
func followsTotalCost(quota postgres.Quota) bool {
	return !limiter.IsUnit(quota.Counts) && quota.By == "" && len(quota.When) == 0 && !quota.IsUncapped()
}

// smallestQuotas returns each plan's smallest quota for a day and for a month.
func smallestQuotas(quotas []postgres.Quota) (smallest []postgres.PlanQuota) {
	limits := map[postgres.PlanQuota]int64{}
	for _, quota := range quotas {
		period := postgres.PlanQuota{Plan: quota.Plan, Daily: quota.Window == model.Window(limiter.Day)}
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
