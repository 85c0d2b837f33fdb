package preview

import (
	"reflect"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// LeftOut is a rule that the figures do not cover.
type LeftOut struct {
	Rule    string `json:"rule"`
	Reason  string `json:"reason"`
	Changed bool   `json:"changed" doc:"It is added, removed or changed, so the figures miss part of the difference"`
}

// rulesByVersion is indexed by currentVersion and proposedVersion.
type rulesByVersion [2][]estimatedRule

const currentVersion, proposedVersion = 0, 1

// comparison holds two versions of a plan. It covers only the rules that can be estimated in both,
// because a rule that was estimated in one version alone would show a false difference.
type comparison struct {
	current, proposed model.Plan
	renames           model.Renames
	estimated         []string
	leftOut           []LeftOut
	pricesChanged     bool
	// Both maps are keyed by folded rule name. An ignored rule is assumed to refuse what it did before.
	changed, ignored map[string]bool
	maxCost          float64        // the highest cost of a route in the current version
	defaultRules     rulesByVersion // for accounts without overrides
	// lookback is the longest lookback of the default rules. rateLimitLookback leaves out quotas.
	lookback, rateLimitLookback time.Duration
}

func compare(current, proposed *model.Plan, renames model.Renames, retention time.Duration) *comparison {
	c := &comparison{
		current: *current.Enforced(), proposed: *proposed.Enforced(), renames: renames, estimated: []string{}, leftOut: []LeftOut{},
		changed: map[string]bool{}, ignored: map[string]bool{model.BudgetRule: true, model.SpendBudgetRule: true, model.BalanceRule: true},
		pricesChanged: !reflect.DeepEqual(current.Prices, proposed.Prices),
	}
	c.classifyEnforcedRules(retention)
	for _, rule := range proposed.Rules {
		if _, seen := c.changed[model.Fold(rule.Name)]; !seen {
			changed := !reflect.DeepEqual(current.Rule(rule.Name), &rule)
			c.leftOut = append(c.leftOut, LeftOut{Rule: rule.Name, Reason: "it is in shadow, and refuses nothing", Changed: changed})
		}
	}
	if current.Prepaid || proposed.Prepaid {
		c.leftOut = append(c.leftOut, LeftOut{
			Rule: model.BalanceRule, Reason: "the estimate does not follow spending and credits", Changed: current.Prepaid != proposed.Prepaid || c.pricesChanged,
		})
	}
	for _, cost := range current.Costs {
		c.maxCost = max(c.maxCost, float64(cost.Cost))
	}
	c.defaultRules = c.rulesWithOverrides(nil)
	for _, rule := range slices.Concat(c.defaultRules[:]...) {
		c.lookback = max(c.lookback, rule.lookback())
		if rule.period == "" {
			c.rateLimitLookback = max(c.rateLimitLookback, rule.lookback())
		}
	}
	return c
}

// classifyEnforcedRules records, for each enforced rule of either version, whether it has changed and
// whether it can be estimated.
func (c *comparison) classifyEnforcedRules(retention time.Duration) {
	costsChanged := !slices.Equal(c.current.Costs, c.proposed.Costs)
	for _, rule := range slices.Concat(c.proposed.Rules, c.current.Rules) {
		name := model.Fold(rule.Name)
		if _, seen := c.changed[name]; seen {
			continue
		}
		before, after := c.current.Rule(name), c.proposed.Rule(name)
		c.changed[name] = !reflect.DeepEqual(before, after) || (costsChanged && rule.Counts == limiter.CountsCost) ||
			(c.pricesChanged && rule.Counts == limiter.UnitSpend)
		reason := reasonToLeaveOut(after, costsChanged, retention)
		if currentReason := reasonToLeaveOut(before, false, retention); reason == "" && currentReason != "" {
			reason = "as it stands, " + currentReason
		}
		c.ignored[name] = reason != ""
		if reason == "" {
			c.estimated = append(c.estimated, rule.Name)
		} else {
			c.leftOut = append(c.leftOut, LeftOut{Rule: rule.Name, Reason: reason, Changed: c.changed[name]})
		}
	}
}

// supportedAlgorithms are the algorithms that [counter] approximates.
var supportedAlgorithms = []limiter.Algorithm{limiter.FixedWindow, limiter.SlidingWindow, limiter.SlidingLog, limiter.TokenBucket}

// reasonToLeaveOut says why a rule cannot be estimated from recorded usage, or returns "". A test
// fails if a field of [model.Rule] is handled neither here nor in newEstimatedRule.
func reasonToLeaveOut(rule *model.Rule, costsChanged bool, retention time.Duration) string {
	if rule == nil {
		return ""
	}
	window, _, _ := rule.Window.Parse()
	switch {
	case rule.Algorithm == limiter.Concurrency:
		return "it caps the requests in progress, and history has no durations"
	case rule.Per == limiter.PerIP:
		return "it counts each address, and history is kept by key"
	case rule.Per != limiter.PerKey && rule.Per != limiter.PerAccount:
		return "it counts each " + string(rule.Per) + ", and history is kept by key"
	case len(rule.Routes) > 0:
		return "it covers some routes, and the estimate does not tell routes apart"
	case len(rule.When) > 0:
		return "it covers some labels, and the estimate does not tell labels apart"
	case rule.By != "":
		return "it counts by the label " + rule.By + ", and the estimate does not tell labels apart"
	case limiter.IsUnit(rule.Counts):
		return "it counts " + describe.Unit(rule.Counts) + ", and the estimate follows only requests and cost"
	case window > 0 && window < time.Minute:
		return "its window is under a minute, and history is kept by the minute"
	case window%time.Minute != 0:
		return "its window is not whole minutes, and history is kept by the minute"
	case rule.Algorithm == limiter.LeakyBucket, rule.Burst != nil && float64(*rule.Burst)*window.Minutes() < float64(rule.Limit):
		return "its bucket holds less than a minute of traffic, and history is kept by the minute"
	case !slices.Contains(supportedAlgorithms, rule.Algorithm):
		return "the estimate does not support its algorithm"
	case costsChanged && rule.Counts == limiter.CountsCost:
		return "the costs change, and the estimate cannot work them out again"
	case new(newEstimatedRule(rule, false)).lookback() >= retention:
		return "it remembers for longer than history is kept"
	}
	return ""
}

// rulesFor returns the rules to estimate for an account, with its active overrides applied.
func (c *comparison) rulesFor(account *model.Account, now time.Time) rulesByVersion {
	if overrides, _ := model.ActiveOverrides(account.Overrides, now); len(overrides) > 0 {
		return c.rulesWithOverrides(overrides)
	}
	return c.defaultRules
}

func (c *comparison) rulesWithOverrides(overrides []model.Override) (estimated rulesByVersion) {
	for version, rules := range [][]model.Rule{c.current.RulesFor(overrides, nil), c.proposed.RulesFor(c.renames.Apply(overrides), nil)} {
		for _, rule := range rules {
			if name := model.Fold(rule.Name); !c.ignored[name] {
				estimated[version] = append(estimated[version], newEstimatedRule(&rule, c.changed[name]))
			}
		}
	}
	return estimated
}

// estimatedRule is a rule in the form that the estimate uses.
type estimatedRule struct {
	name          string
	changed       bool
	algorithm     limiter.Algorithm
	period        limiter.Period
	windowMinutes int64 // for a quota, the length of its longest period
	limit         float64
	capacity      float64 // a bucket's burst, or else the limit
	perAccount    bool
	countsCost    bool
}

func newEstimatedRule(rule *model.Rule, changed bool) estimatedRule {
	window, period, _ := rule.Window.Parse()
	r := estimatedRule{
		name: rule.Name, changed: changed, algorithm: rule.Algorithm, period: period,
		windowMinutes: int64(window / time.Minute), limit: float64(rule.Limit), capacity: float64(rule.Limit),
		perAccount: rule.Per == limiter.PerAccount, countsCost: rule.Counts == limiter.CountsCost,
	}
	switch {
	case period == limiter.Day:
		r.windowMinutes = minutesPerDay
	case period == limiter.Month:
		r.windowMinutes = 31 * minutesPerDay
	case rule.Burst != nil && rule.Limit > 0:
		r.capacity = float64(*rule.Burst)
	}
	return r
}

func (r *estimatedRule) amountOf(load postgres.Load) float64 {
	if r.countsCost {
		return load.Cost
	}
	return load.Requests
}

// isMultiDay reports whether the window is long enough for daily totals to fill the rule's counters.
func (r *estimatedRule) isMultiDay() bool {
	return r.windowMinutes > minutesPerDay
}

// lookback returns how long a charge keeps counting against the rule.
func (r *estimatedRule) lookback() time.Duration {
	if r.algorithm == limiter.SlidingWindow {
		return 2 * time.Duration(r.windowMinutes) * time.Minute
	}
	return time.Duration(r.windowMinutes) * time.Minute
}
