package limiter

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// maxRules keeps one check within one call of the Redis script.
const maxRules = 64

// slotRetry is the wait suggested for a slot, which may come free at any moment.
const slotRetry = time.Second

// defaultCost is the cost of a request that no [Cost] matches.
const defaultCost = 1

// Cost prices the requests that match a route pattern. Where servers disagree on
// what a path means, as on its case, it has the highest cost of any reading.
type Cost struct {
	Route string
	Cost  int64
}

// Plan is a checked list of rules and route costs. It never changes, and is
// safe for concurrent use.
type Plan struct {
	name  string
	rules []plannedRule
	costs []plannedCost
	// mixed says that one check can count both a user and an address.
	mixed bool
	// hasChanges says that one of the rules has changes.
	hasChanges bool
}

type plannedRule struct {
	Rule
	patterns []route.Pattern
	counter  kernel.Counter  // lacks only what depends on the request
	changes  []plannedChange // the earliest first
}

type plannedCost struct {
	pattern route.Pattern
	cost    int64
}

// NewPlan checks the rules and fills in their defaults. A request costs what
// the first matching cost says, or 1. The name, made like a rule's, keeps apart
// the counters of subjects without an account. The error is a [*FieldError].
func NewPlan(name string, rules []Rule, costs ...Cost) (*Plan, error) {
	if err := checkName("name", name); err != nil {
		return nil, err
	}
	if len(rules) > maxRules {
		return nil, fieldError("rules", fmt.Sprintf("must number at most %d", maxRules))
	}
	plan := &Plan{name: strings.ToLower(name)}
	for i, rule := range rules {
		if err := plan.addRule(rule.withDefaults()); err != nil {
			return nil, fieldError(fmt.Sprintf("rules[%d].%s", i, err.Field), err.Problem)
		}
	}
	for i, cost := range costs {
		if err := plan.addCost(cost); err != nil {
			return nil, fieldError(fmt.Sprintf("costs[%d].%s", i, err.Field), err.Problem)
		}
	}
	return plan, nil
}

// Name returns the plan's name, in lower case.
func (p *Plan) Name() string {
	return p.name
}

// Rules returns a copy of the rules, with their defaults filled in.
func (p *Plan) Rules() []Rule {
	rules := make([]Rule, len(p.rules))
	for i := range p.rules {
		rules[i] = p.rules[i].withDefaults()
	}
	return rules
}

func (p *Plan) addRule(rule Rule) *FieldError {
	if err := rule.validate(); err != nil {
		return err
	}
	planned := plannedRule{Rule: rule, counter: counterOf(&rule)}
	for i, text := range rule.Routes {
		pattern, err := route.ParsePattern(text)
		if err != nil {
			return fieldError(fmt.Sprintf("routes[%d]", i), err.Error())
		}
		planned.patterns = append(planned.patterns, pattern)
	}
	for i := range p.rules {
		other := &p.rules[i]
		if strings.EqualFold(other.Name, rule.Name) || other.counter.ID == planned.counter.ID {
			return fieldError("name", fmt.Sprintf("clashes with the rule %q; give each rule its own name", other.Name))
		}
		p.mixed = p.mixed || (other.Per == PerIP) != (rule.Per == PerIP)
	}
	p.rules = append(p.rules, planned)
	return nil
}

func (p *Plan) addCost(cost Cost) *FieldError {
	pattern, err := route.ParsePattern(cost.Route)
	if err != nil {
		return fieldError("route", err.Error())
	}
	p.costs = append(p.costs, plannedCost{pattern: pattern, cost: cost.Cost})
	return checkAmount("cost", cost.Cost)
}

// costOf returns the highest cost of any reading, whether or not the server
// ignores case.
func (p *Plan) costOf(readings []route.Route) (cost int64) {
	for _, reading := range readings {
		cost = max(cost, p.costOfReading(reading))
	}
	return cost
}

func (p *Plan) costOfReading(r route.Route) int64 {
	for i := range p.costs {
		first := &p.costs[i]
		if !first.pattern.MatchesFold(r) {
			continue
		}
		// A server that minds case may pass over this pattern, for a later one or none.
		for j := i; j < len(p.costs); j++ {
			if p.costs[j].pattern.Matches(r) {
				return max(first.cost, p.costs[j].cost)
			}
		}
		return max(first.cost, defaultCost)
	}
	return defaultCost
}

// covers reports whether any of the rule's patterns matches any reading.
func (r *plannedRule) covers(readings []route.Route) bool {
	for i := range r.patterns {
		if slices.ContainsFunc(readings, r.patterns[i].MatchesFold) {
			return true
		}
	}
	return len(r.patterns) == 0
}

func counterOf(rule *Rule) kernel.Counter {
	// Stored counters are found by this hash, so its input must never change.
	identity := sha256.Sum256(fmt.Appendf(nil, "%s %d %s %s %s",
		strings.ToLower(rule.Name), rule.Window.Milliseconds(), rule.Period, rule.Algorithm, rule.Per))
	counter := kernel.Counter{
		ID:       binary.LittleEndian.Uint32(identity[:]),
		Limit:    rule.Limit,
		Window:   cmp.Or(rule.Window, rule.Period.longest()).Milliseconds(),
		Capacity: rule.Limit,
		MaxDelay: rule.MaxDelay.Milliseconds(),

		Independent: rule.Independent,
	}
	switch rule.Algorithm {
	case FixedWindow:
		counter.Kind = kernel.Fixed
	case SlidingWindow:
		counter.Kind = kernel.Sliding
	case SlidingLog:
		counter.Kind = kernel.Logged
	case TokenBucket:
		counter.Kind = kernel.Token
		if rule.Limit > 0 {
			counter.Capacity = cmp.Or(rule.Burst, rule.Limit)
		}
	case LeakyBucket:
		counter.Kind, counter.Capacity = kernel.Leaky, kernel.MaxUsed
	case Concurrency:
		counter.Kind, counter.Window = kernel.Leased, slotRetry.Milliseconds()
	}
	return counter
}
