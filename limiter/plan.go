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

// Plan is a validated list of rules, route costs and prices. It never changes, and is
// safe for concurrent use.
type Plan struct {
	name  string
	rules []compiledRule
	costs []compiledCost
	// mixesUserAndIP says that one check can count both a user and an address.
	mixesUserAndIP bool
	// hasChanges says that a rule has scheduled limit changes.
	hasChanges bool
	// meteredUnits are the units that the rules count or the prices name, without amounts.
	meteredUnits []MeterAmount
	prices       []compiledPrice
	prepaid      bool
}

type compiledRule struct {
	Rule
	patterns []route.Pattern
	when     conditions
	counter  kernel.Counter   // lacks only what depends on the request
	byHash   uint32           // tells the counters of By's values from counter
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
	compiled := compileRule(rule)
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

// compileRule fills in all but the rule's patterns.
func compileRule(rule Rule) compiledRule {
	compiled := compiledRule{Rule: rule, when: rule.When.compile(), counter: newCounter(&rule), meterFigure: quotaFigure(&rule)}
	if rule.By != "" {
		compiled.byHash = hashIdentity([]byte(rule.By))
	}
	return compiled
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

// hashIdentity makes a counter's ID. Stored counters are found by it, so its inputs must never change.
func hashIdentity(identity []byte) uint32 {
	sum := sha256.Sum256(identity)
	return binary.LittleEndian.Uint32(sum[:])
}

var counterKinds = map[Algorithm]kernel.Kind{
	FixedWindow: kernel.FixedWindow, SlidingWindow: kernel.SlidingWindow, SlidingLog: kernel.SlidingLog,
	TokenBucket: kernel.TokenBucket, LeakyBucket: kernel.LeakyBucket, Concurrency: kernel.Concurrency,
}

func newCounter(rule *Rule) kernel.Counter {
	identity := fmt.Appendf(nil, "%s %d %s %s %s", strings.ToLower(rule.Name), rule.Window.Milliseconds(), rule.Period, rule.Algorithm, rule.Per)
	if rule.isMoney {
		identity = append(identity, " money"...)
	}
	counter := kernel.Counter{
		ID:          hashIdentity(identity),
		Kind:        counterKinds[rule.Algorithm],
		Window:      cmp.Or(rule.Window, rule.Period.maxLength()).Milliseconds(),
		MaxDelay:    rule.MaxDelay.Milliseconds(),
		Independent: rule.Independent,
	}
	if rule.Algorithm == Concurrency {
		counter.Window = slotRetryAfter.Milliseconds()
	}
	setLimit(&counter, rule.Limit, rule.Burst)
	return counter
}

func setLimit(counter *kernel.Counter, limit, burst int64) {
	counter.Limit, counter.Capacity = limit, limit
	switch {
	case counter.Kind == kernel.TokenBucket && limit > 0:
		counter.Capacity = cmp.Or(burst, limit)
	case counter.Kind == kernel.LeakyBucket:
		counter.Capacity = kernel.MaxUsed // Only MaxDelay bounds its queue.
	}
}
