package preview

import (
	"reflect"
	"slices"
	"time"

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

// comparison is two versions of a plan, cut down to the rules that history can
// judge in both. One that it could judge in only one would fake a difference.
type comparison struct {
	current, proposed model.Plan
	renames           model.Renames
	estimated         []string
	leftOut           []LeftOut
	changed           map[string]bool // by folded name
	// ignored holds the rules whose refusals are taken to stay as they were.
	ignored map[string]bool
	dearest float64     // of the current costs
	usual   [2][]ration // of an account without overrides
	// memory is the longest of those rules', and sliding of those that are not quotas.
	memory, sliding time.Duration
}

func compare(current, proposed *model.Plan, renames model.Renames, retention time.Duration) *comparison {
	c := &comparison{
		current: *current.Enforced(), proposed: *proposed.Enforced(), renames: renames, estimated: []string{}, leftOut: []LeftOut{},
		changed: map[string]bool{}, ignored: map[string]bool{model.BudgetRule: true},
	}
	repriced := !slices.Equal(current.Costs, proposed.Costs)
	for _, rule := range slices.Concat(c.proposed.Rules, c.current.Rules) {
		name := model.Fold(rule.Name)
		if _, seen := c.changed[name]; seen {
			continue
		}
		before, after := c.current.Rule(name), c.proposed.Rule(name)
		c.changed[name] = !reflect.DeepEqual(before, after) || (repriced && rule.Counts == limiter.CountsCost)
		reason := tooCoarseFor(after, repriced, retention)
		if already := tooCoarseFor(before, false, retention); reason == "" && already != "" {
			reason = "as it stands, " + already
		}
		if c.ignored[name] = reason != ""; reason == "" {
			c.estimated = append(c.estimated, rule.Name)
		} else {
			c.leftOut = append(c.leftOut, LeftOut{Rule: rule.Name, Reason: reason, Changed: c.changed[name]})
		}
	}
	for _, rule := range proposed.Rules {
		if _, seen := c.changed[model.Fold(rule.Name)]; !seen {
			changed := !reflect.DeepEqual(current.Rule(rule.Name), &rule)
			c.leftOut = append(c.leftOut, LeftOut{Rule: rule.Name, Reason: "it is in shadow, and refuses nothing", Changed: changed})
		}
	}
	for _, cost := range current.Costs {
		c.dearest = max(c.dearest, float64(cost.Cost))
	}
	c.usual = c.rationsUnder(nil)
	for _, rule := range slices.Concat(c.usual[:]...) {
		if c.memory = max(c.memory, rule.memory()); rule.period == "" {
			c.sliding = max(c.sliding, rule.memory())
		}
	}
	return c
}

// tooCoarseFor says why recorded usage cannot judge a rule, or nothing.
func tooCoarseFor(rule *model.Rule, repriced bool, retention time.Duration) string {
	if rule == nil {
		return ""
	}
	window, _, _ := rule.Window.Parse()
	switch {
	case rule.Algorithm == limiter.Concurrency:
		return "it caps the requests in progress, and history has no durations"
	case rule.Per == limiter.PerUser:
		return "it counts each user, and history is kept by key"
	case rule.Per == limiter.PerIP:
		return "it counts each address, and history is kept by key"
	case len(rule.Routes) > 0:
		return "it covers some routes, and history has no routes"
	case rule.Counts != limiter.CountsCost && rule.Counts != limiter.CountsRequests:
		return "it counts " + rule.Counts + ", and history has only requests and cost"
	case window > 0 && window < time.Minute:
		return "its window is under a minute, and history is kept by the minute"
	case window%time.Minute != 0:
		return "its window is not whole minutes, and history is kept by the minute"
	case rule.Algorithm == limiter.LeakyBucket, rule.Burst != nil && float64(*rule.Burst)*window.Minutes() < float64(rule.Limit):
		return "its bucket holds less than a minute of traffic, and history is kept by the minute"
	case repriced && rule.Counts == limiter.CountsCost:
		return "the costs change, and history has no routes to price again"
	case new(rationOf(rule, false)).memory() >= retention:
		return "it remembers for longer than history is kept"
	}
	return ""
}

// ration is a rule as the estimate applies it.
type ration struct {
	name       string
	changed    bool
	algorithm  limiter.Algorithm
	period     limiter.Period
	minutes    int64 // of the window, or of the period at its longest
	limit      float64
	size       float64 // of a bucket, and otherwise the limit
	perAccount bool
	countsCost bool
}

const minutesPerDay = 24 * 60

// rationsFor returns the current rules and the proposed, under an account's overrides.
func (c *comparison) rationsFor(account *model.Account, now time.Time) [2][]ration {
	if overrides, _ := model.ActiveOverrides(account.Overrides, now); len(overrides) > 0 {
		return c.rationsUnder(overrides)
	}
	return c.usual
}

func (c *comparison) rationsUnder(overrides []model.Override) (sides [2][]ration) {
	for side, rules := range [][]model.Rule{c.current.RulesFor(overrides, nil), c.proposed.RulesFor(c.renames.Apply(overrides), nil)} {
		for _, rule := range rules {
			if name := model.Fold(rule.Name); !c.ignored[name] {
				sides[side] = append(sides[side], rationOf(&rule, c.changed[name]))
			}
		}
	}
	return sides
}

func rationOf(rule *model.Rule, changed bool) ration {
	window, period, _ := rule.Window.Parse()
	r := ration{
		name: rule.Name, changed: changed, algorithm: rule.Algorithm, period: period,
		minutes: int64(window / time.Minute), limit: float64(rule.Limit), size: float64(rule.Limit),
		perAccount: rule.Per == limiter.PerAccount, countsCost: rule.Counts == limiter.CountsCost,
	}
	switch {
	case period == limiter.Day:
		r.minutes = minutesPerDay
	case period == limiter.Month:
		r.minutes = 31 * minutesPerDay
	case rule.Burst != nil && rule.Limit > 0:
		r.size = float64(*rule.Burst)
	}
	return r
}

func (r *ration) amountOf(load postgres.Load) float64 {
	if r.countsCost {
		return load.Cost
	}
	return load.Requests
}

// isLong reports whether whole days are fine enough for the rule.
func (r *ration) isLong() bool {
	return r.minutes > minutesPerDay
}

// memory returns for how long what was spent weighs on the rule.
func (r *ration) memory() time.Duration {
	if r.algorithm == limiter.SlidingWindow {
		return 2 * time.Duration(r.minutes) * time.Minute
	}
	return time.Duration(r.minutes) * time.Minute
}
