package report

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxAffected is how many keys, and how many endpoints, a cause names.
const maxAffected = 3

// Causes are the 429s of a range, grouped by the rule that refused.
type Causes struct {
	// Tally counts all of the range's checks.
	model.Tally
	// List starts with the cause of the most 429s.
	List []Cause
	// IsLoading is true if the history is still being read, so nothing else is set for now.
	IsLoading bool
}

// CauseState says whether a cause of 429s still applies.
type CauseState int

// The states.
const (
	// CauseApplies is for a limit that may refuse again at any time, or whose counters cannot be read.
	CauseApplies CauseState = iota
	// CauseBlocks is for a quota, budget, balance or rate limit of over a minute that refuses now.
	CauseBlocks
	// CauseCleared is for a quota, budget or balance that has room again.
	CauseCleared
	// CauseChanged is for a limit that is no longer what it was at the latest 429.
	CauseChanged
	// CauseRemoved is for a rule that the subject no longer has.
	CauseRemoved
)

// Cause is the 429s of one rule, budget or balance.
type Cause struct {
	model.RuleRefusals
	Keys Affected
	// Endpoints is empty unless the range is whole hours, by which endpoints are kept.
	Endpoints Affected
	// Latest is the newest sample in the range, if one is still kept.
	Latest *Refusal
	State  CauseState
	// Current is the rule as it is now, or nil for a budget, the balance and a removed rule.
	Current *model.Rule
	// IsLimitKnown is true if the rule has not changed since it refused the latest sample.
	IsLimitKnown bool
	// Upgrade is nil unless a listed plan would help.
	Upgrade *Upgrade
}

// Affected names the keys or endpoints with the most 429s, and counts all that had any.
type Affected struct {
	Most  []model.Group
	Count int64
}

// Value returns the value of the rule's By label that was last refused, or "".
func (c *Cause) Value() string {
	if !c.hasSample() {
		return ""
	}
	return c.Latest.Exceeded.Label
}

func (r *Report) causes(ctx context.Context, a *Activity, within Range, listed []model.PlanVersion) (Causes, error) {
	subject := a.Subject
	pageCtx, cancel := r.withPageTimeout(ctx, 0)
	defer cancel()
	causes, err := r.causeCounts.get(pageCtx, r.SlowQuery, rangeKeyOf(subject, within), func(ctx context.Context) (Causes, error) {
		return r.countCauses(ctx, subject, within.Period)
	})
	if errors.Is(err, errNotReady) {
		return Causes{IsLoading: true}, nil
	}
	if err != nil || len(causes.List) == 0 {
		return causes, err
	}
	checks, err := r.DB.LatestRefusalOfEachRule(ctx, subject.scope(), within.Period)
	samples := r.recheckAll(ctx, subject, checks, a.Currency)
	plan := a.EffectivePlan(a.Now)
	causes.List = slices.Clone(causes.List) // The cache shares its list.
	for i := range causes.List {
		c := &causes.List[i]
		if j := slices.IndexFunc(samples, func(sample Refusal) bool { return sample.Rule == c.Rule }); j >= 0 {
			c.Latest = &samples[j]
		}
		if !model.IsBudgetRule(c.Rule) {
			c.Current = plan.Rule(c.Rule)
		}
		c.IsLimitKnown = c.hasSample() && c.Current != nil && c.sampleMatches(plan)
		c.State = c.stateIn(a)
		// Without a sample, it is not known which value of a rule with By was refused.
		if c.Current != nil && c.State != CauseChanged && (c.Current.By == "" || c.hasSample()) {
			c.Upgrade = smallestUpgrade(plan, c.Current, c.Value(), listed)
		}
	}
	return causes, err
}

// countCauses reads the counts of each cause from the usage history.
func (r *Report) countCauses(ctx context.Context, subject Subject, period model.Period) (causes Causes, _ error) {
	tr, hourly := r.rangeOf(period, subject.calendar(), postgres.Minutes), r.wholeHours(period, subject)
	query := &postgres.UsageQuery{Scope: subject.scope(), Spans: tr.spans(postgres.Days)}
	var keys, endpoints []postgres.RefusedGroup
	err := r.DB.Snapshot(ctx, func(q postgres.Queries) error {
		total, err := q.Series(ctx, query, postgres.CheckRows, []time.Time{tr.Start})
		if err != nil {
			return err
		}
		causes.Tally = total.Points[0].Tally
		if causes.Refused == 0 {
			return nil
		}
		keys, err = q.MostRefused(ctx, query, model.ByKey, maxAffected)
		if err == nil && hourly.Start.Equal(tr.Start) && (hourly.End.Equal(tr.End) || tr.End.After(r.Now())) {
			query.Spans = hourly.spans(postgres.Days)
			endpoints, err = q.MostRefused(ctx, query, model.ByEndpoint, maxAffected)
		}
		return err
	})
	for i, key := range keys {
		if i > 0 && key.Rule == keys[i-1].Rule { // The keys of one rule are adjacent.
			continue
		}
		causes.List = append(causes.List, Cause{
			RuleRefusals: model.RuleRefusals{Rule: key.Rule, Refused: key.OfRule},
			Keys:         affectedBy(key.Rule, keys), Endpoints: affectedBy(key.Rule, endpoints),
		})
	}
	return causes, err
}

func affectedBy(rule string, groups []postgres.RefusedGroup) (affected Affected) {
	for _, group := range groups {
		if group.Rule == rule && group.Name != "" {
			affected.Most = append(affected.Most, model.Group{Name: group.Name, Tally: model.Tally{Refused: group.Refused}})
			affected.Count = group.Groups
		}
	}
	return affected
}

func (c *Cause) stateIn(a *Activity) CauseState {
	isBalance := c.Rule == model.BalanceRule
	isRateLimit := c.Current != nil && !c.Current.IsQuota()
	switch {
	case isBalance && !a.Plan().Prepaid, !isBalance && !model.IsBudgetRule(c.Rule) && c.Current == nil:
		return CauseRemoved
	case (c.Current == nil || !hasShortWindow(c.Current)) && c.blocks(a):
		return CauseBlocks
	case c.Current != nil && c.hasSample() && !c.IsLimitKnown:
		return CauseChanged
	case isRateLimit, a.Meters.Degraded, c.Current != nil && whyUnreadable(*c.Current, false) != "":
		return CauseApplies
	}
	return CauseCleared
}

// blocks reports whether nothing is left, or too little for the latest request that was refused.
func (c *Cause) blocks(a *Activity) bool {
	if c.Latest != nil && c.Latest.Now.Outcome == RecheckRefused && strings.EqualFold(c.Latest.Now.Rule, c.Rule) {
		return true
	}
	if c.Rule == model.BalanceRule {
		return a.OutOfCredit
	}
	return slices.ContainsFunc(slices.Concat(a.Meters.Rules, a.Meters.SpentBudgets), func(meter Meter) bool {
		return strings.EqualFold(meter.Rule.Name, c.Rule) && slices.ContainsFunc(meter.Counters(), func(m Meter) bool {
			// A value with a limit of 0 is always used up, so it counts only if it is the value that was refused.
			return m.IsUsedUp() && (m.Rule.Limit > 0 || m.Label.Value == c.Value())
		})
	})
}

// hasSample reports whether it is known what the rule was at its latest 429.
func (c *Cause) hasSample() bool {
	return c.Latest != nil && c.Latest.Exceeded != nil
}

func (c *Cause) sampleMatches(plan *model.Plan) bool {
	limit := c.Current.LimitFor(c.Value())
	current := describe.Refused(plan, c.Rule, c.Value(), limit, burstOf(c.Current, limit))
	start, end, isCut := strings.Cut(c.Latest.Exceeded.Description, "…") // A sample omits the middle of a long description.
	return current == c.Latest.Exceeded.Description || (isCut && strings.HasPrefix(current, start) && strings.HasSuffix(current, end))
}
