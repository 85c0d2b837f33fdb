package report

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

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

// QuotaRisk is a quota or budget that is near its limit, or is forecast to reach it before it resets.
type QuotaRisk struct {
	NearQuota
	// By is the label that the quota counts by, if any.
	By       string
	ResetsAt time.Time
	// RunsOutAt is zero unless the quota is forecast to run out.
	RunsOutAt time.Time

	isNear, isSuspended bool
}

// IsUsedUp reports whether nothing is left of the limit.
func (q QuotaRisk) IsUsedUp() bool {
	return q.Used >= q.Limit
}

// nearQuota returns the accounts and keys that are nearest to a quota.
func (r *Report) nearQuota(ctx context.Context) ([]NearQuota, error) {
	candidates, err := r.limitCandidates.get(ctx, r.SlowQuery, struct{}{}, r.findLimitCandidates)
	if err != nil {
		return nil, err
	}
	near := []NearQuota{}
	risks, err := r.quotaRisks(ctx, candidates)
	if errors.Is(err, model.ErrUnavailable) { // The overview's Health reports the outage.
		return near, nil
	}
	for _, risk := range risks {
		if risk.isNear {
			near = append(near, risk.NearQuota)
		}
	}
	return near[:min(len(near), 2*rankingSize)], err
}

// quotaRisks returns the candidates whose live counters show a risk, the fullest first.
func (r *Report) quotaRisks(ctx context.Context, candidates limitCandidates) (risks []QuotaRisk, _ error) {
	var readings []reading
	for _, candidate := range candidates.counters {
		scope := model.Scope{AccountID: candidate.AccountID, KeyID: candidate.KeyID}
		found, exists := r.Catalog.ByScope(scope)
		if !exists || (found.Key() != nil && found.Key().Status(r.Now()) != model.KeyActive) {
			continue
		}
		i := slices.IndexFunc(readings, func(each reading) bool { return each.owner.scope() == scope })
		if i < 0 {
			i = len(readings)
			readings = append(readings, reading{owner: Subject{found}})
		}
		readings[i].addValue(candidate.Label)
	}
	if err := r.readStandings(ctx, readings); err != nil {
		return nil, err
	}
	for _, each := range readings {
		risks = append(risks, quotaRisksOf(each, candidates.currency, r.Now())...)
	}
	slices.SortFunc(risks, func(a, b QuotaRisk) int {
		return cmp.Or(cmp.Compare(b.Share(), a.Share()),
			cmp.Compare(a.Account, b.Account), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Label, b.Label))
	})
	return risks, nil
}

// quotaRisksOf returns the risks among the owner's own quotas. For a key, it skips those of the account.
func quotaRisksOf(counters reading, currency model.Currency, now time.Time) (risks []QuotaRisk) {
	owner, per := counters.owner, limiter.PerAccount
	if owner.Key() != nil {
		per = limiter.PerKey
	}
	meters := slices.DeleteFunc(newMeters(owner, currency, now), func(m Meter) bool { return !isQuotaPer(&m.Rule, per) })
	fillMeters(meters, counters)
	var blockedUntil time.Time
	for _, m := range meters {
		if coversAll(&m.Rule) && m.IsUsedUp() {
			blockedUntil = model.Later(blockedUntil, m.Period(now).End)
		}
	}
	for _, meter := range meters {
		for _, m := range meter.Counters() {
			if m.Standing == nil {
				continue
			}
			risk := newQuotaRisk(owner, m, now)
			if risk.RunsOutAt.Before(blockedUntil) { // Nothing can be used until then.
				risk.RunsOutAt = time.Time{}
			}
			if risk.isNear || !risk.RunsOutAt.IsZero() {
				risks = append(risks, risk)
			}
		}
	}
	return risks
}

func newQuotaRisk(owner Subject, m Meter, now time.Time) QuotaRisk {
	name := owner.Name()
	risk := QuotaRisk{
		NearQuota: NearQuota{
			Account: name.Account, Key: name.Key, Rule: m.Rule.Name, Label: m.Label.Value, Used: m.Standing.Used, Limit: m.Standing.Limit, Measure: m.Measure,
		},
		By:          m.Label.Name,
		ResetsAt:    m.Period(now).End,
		RunsOutAt:   owner.OutlookOf(m, now).RunsOutAt,
		isNear:      m.NearLimit(),
		isSuspended: owner.Account().Suspended,
	}
	if m.Rule.IsUncapped() {
		risk.Included = m.Allowance()
	}
	return risk
}
