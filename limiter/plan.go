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

// slotRetryAfter is the wait suggested for a concurrency slot, which may be freed at any moment.
const slotRetryAfter = time.Second

// defaultCost is the cost of a request that no [Cost] matches.
const defaultCost = 1

// Cost prices the requests that match a route pattern. Servers can read one path in
// different ways, such as with or without case, so it gets the highest cost of any reading.
type Cost struct {
	Route string
	Cost  int64
}

// Plan is a validated list of rules and route costs. It never changes, and is
// safe for concurrent use.
type Plan struct {
	name  string
	rules []compiledRule
	costs []compiledCost
	// mixesUserAndIP says that one check can count both a user and an address.
	mixesUserAndIP bool
	// hasChanges says that a rule has scheduled limit changes.
	hasChanges bool
	// meteredUnits are the units that the rules count, without amounts.
	meteredUnits []MeterAmount
}

type compiledRule struct {
	Rule
	patterns []route.Pattern
	counter  kernel.Counter   // lacks only what depends on the request
	changes  []compiledChange // earliest first
	// meterFigure is set for a quota that meters total.
	meterFigure string
}

type compiledCost struct {
	pattern route.Pattern
	cost    int64
}

// NewPlan validates the rules and fills in their defaults. A request costs what the first
// matching cost says, or 1. The name has the same syntax as a rule's name. Subjects without
// an account are counted separately for each plan name. The error is a [*FieldError].
func NewPlan(name string, rules []Rule, costs ...Cost) (*Plan, error) {
	if err := validateName("name", name); err != nil {
		return nil, err
	}
	if len(rules) > maxRules {
		return nil, fieldError("rules", fmt.Sprintf("at most %d rules are allowed", maxRules))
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
	compiled := compiledRule{Rule: rule, counter: newCounter(&rule), meterFigure: quotaFigure(&rule)}
	for i, text := range rule.Routes {
		pattern, err := route.ParsePattern(text)
		if err != nil {
			return fieldError(fmt.Sprintf("routes[%d]", i), err.Error())
		}
		compiled.patterns = append(compiled.patterns, pattern)
	}
	for i := range p.rules {
		other := &p.rules[i]
		if strings.EqualFold(other.Name, rule.Name) || other.counter.ID == compiled.counter.ID {
			return fieldError("name", fmt.Sprintf("clashes with the rule %q; give each rule its own name", other.Name))
		}
		p.mixesUserAndIP = p.mixesUserAndIP || (other.Per == PerIP) != (rule.Per == PerIP)
	}
	p.rules = append(p.rules, compiled)
	p.addMeteredUnit(rule.Counts)
	return nil
}

func (p *Plan) addCost(cost Cost) *FieldError {
	pattern, err := route.ParsePattern(cost.Route)
	if err != nil {
		return fieldError("route", err.Error())
	}
	p.costs = append(p.costs, compiledCost{pattern: pattern, cost: cost.Cost})
	return validateAmount("cost", cost.Cost)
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
		// A case-sensitive server may skip this pattern, and match a later one or none.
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
func (r *compiledRule) covers(readings []route.Route) bool {
	for i := range r.patterns {
		if slices.ContainsFunc(readings, r.patterns[i].MatchesFold) {
			return true
		}
	}
	return len(r.patterns) == 0
}

// findRule returns the rule with that name, ignoring case.
func (p *Plan) findRule(name string) (*compiledRule, *FieldError) {
	for i := range p.rules {
		if strings.EqualFold(p.rules[i].Name, name) {
			return &p.rules[i], nil
		}
	}
	return nil, fieldError("rule", fmt.Sprintf("the plan has no rule named %q", name))
}

func newCounter(rule *Rule) kernel.Counter {
	// Stored counters are found by this hash, so its input must never change.
	identity := sha256.Sum256(fmt.Appendf(nil, "%s %d %s %s %s",
		strings.ToLower(rule.Name), rule.Window.Milliseconds(), rule.Period, rule.Algorithm, rule.Per))
	counter := kernel.Counter{
		ID:          binary.LittleEndian.Uint32(identity[:]),
		Limit:       rule.Limit,
		Window:      cmp.Or(rule.Window, rule.Period.maxLength()).Milliseconds(),
		Capacity:    rule.Limit,
		MaxDelay:    rule.MaxDelay.Milliseconds(),
		Independent: rule.Independent,
	}
	switch rule.Algorithm {
	case FixedWindow:
		counter.Kind = kernel.FixedWindow
	case SlidingWindow:
		counter.Kind = kernel.SlidingWindow
	case SlidingLog:
		counter.Kind = kernel.SlidingLog
	case TokenBucket:
		counter.Kind = kernel.TokenBucket
		if rule.Limit > 0 {
			counter.Capacity = cmp.Or(rule.Burst, rule.Limit)
		}
	case LeakyBucket:
		counter.Kind = kernel.LeakyBucket
		counter.Capacity = kernel.MaxUsed // Only MaxDelay bounds its queue.
	case Concurrency:
		counter.Kind = kernel.Concurrency
		counter.Window = slotRetryAfter.Milliseconds()
	}
	return counter
}
