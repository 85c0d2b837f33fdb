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
	// keysPerAccount keeps one account's keys from filling the near-quota list.
	keysPerAccount = 3
)

// RankedKey is a key with its usage in one day.
type RankedKey struct {
	Account string `json:"account"`
	Key     string `json:"key"`
	model.Tally
}

// NearQuota is an account or key that has used at least 80% of a quota or budget.
type NearQuota struct {
	Account string `json:"account"`
	Key     string `json:"key,omitempty" doc:"For a quota per key, or a key's budget"`
	Rule    string `json:"rule"`
	Used    int64  `json:"used"`
	Limit   int64  `json:"limit"`
}

// Share returns how much of the limit is used.
func (n NearQuota) Share() float64 {
	return float64(n.Used) / float64(n.Limit)
}

// rankingCandidates are the subjects that may appear in the overview's rankings. Finding them reads
// all of today's usage, so they are cached. Their figures are read again for each view.
type rankingCandidates struct {
	keys      []model.Scope
	nearQuota []model.Scope // the accounts and keys that may be near a quota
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
	if candidates.nearQuota, err = r.DB.FullestKeys(ctx, keyQuotas(plans), r.Now(), keysPerAccount, quotaCandidates); err != nil {
		return candidates, err
	}
	accounts, err := r.DB.HeaviestSpenders(ctx, smallestQuotas(plans), r.Now(), quotaCandidates)
	for _, id := range accounts {
		candidates.nearQuota = append(candidates.nearQuota, model.Scope{AccountID: id})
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

// nearQuota returns the scopes whose live counters show them to be near a quota, the nearest first.
func (r *Report) nearQuota(ctx context.Context, scopes []model.Scope) ([]NearQuota, error) {
	var candidates []Subject
	for _, scope := range scopes {
		if found, exists := r.Catalog.ByScope(scope); exists {
			candidates = append(candidates, Subject{found})
		}
	}
	near := []NearQuota{}
	standings, err := r.standingsOfAll(ctx, candidates)
	if errors.Is(err, model.ErrUnavailable) { // The overview's Health reports the outage.
		return near, nil
	}
	for i, candidate := range candidates {
		for _, s := range standings[i] {
			if hasQuota(candidate, s.Name) && s.Limit > 0 && (Meter{Standing: &s}).NearLimit() {
				name := candidate.Name()
				near = append(near, NearQuota{Account: name.Account, Key: name.Key, Rule: s.Name, Used: s.Used, Limit: s.Limit})
			}
		}
	}
	slices.SortFunc(near, func(a, b NearQuota) int {
		return cmp.Or(cmp.Compare(b.Share(), a.Share()), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Rule, b.Rule))
	})
	return near[:min(len(near), 2*rankingSize)], err
}

// hasQuota reports whether the named rule is a quota or budget that is counted for this subject.
func hasQuota(subject Subject, name string) bool {
	rule := subject.Plan().Rule(name)
	if subject.Key() == nil {
		return isQuotaPer(rule, limiter.PerAccount)
	}
	return name == model.BudgetRule || isQuotaPer(rule, limiter.PerKey)
}

func isQuotaPer(rule *model.Rule, per limiter.Per) bool {
	return rule != nil && rule.IsQuota() && rule.Per == per && !rule.InShadow()
}

func keyQuotas(plans []model.PlanVersion) (quotas []postgres.KeyQuota) {
	for _, plan := range plans {
		for _, rule := range plan.Rules {
			if isQuotaPer(&rule, limiter.PerKey) {
				quotas = append(quotas, postgres.KeyQuota{Plan: plan.Name, Rule: rule.Name, Period: string(rule.Window), Limit: rule.Limit})
			}
		}
	}
	return quotas
}

func smallestQuotas(plans []model.PlanVersion) (quotas []postgres.PlanQuota) {
	for _, plan := range plans {
		smallest := map[model.Window]int64{}
		for _, rule := range plan.Rules {
			if limit, seen := smallest[rule.Window]; isQuotaPer(&rule, limiter.PerAccount) && (!seen || rule.Limit < limit) {
				smallest[rule.Window] = rule.Limit
			}
		}
		for window, limit := range smallest {
			quotas = append(quotas, postgres.PlanQuota{Plan: plan.Name, Daily: window == model.Window(limiter.Day), Limit: limit})
		}
	}
	return quotas
}
