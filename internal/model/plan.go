package model

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// The bounds of a plan.
const (
	MaxRules       = 32
	MaxCosts       = 256
	DefaultMaxKeys = 10
)

// BudgetRule names the rule that a key's budget adds. No plan can have a rule
// of this name, since it has a colon.
const BudgetRule = "key:budget"

// Plan is a named list of rules and route costs.
type Plan struct {
	Name        string `json:"name" required:"false"`
	Description string `json:"description,omitempty"`
	Anonymous   bool   `json:"anonymous,omitempty" doc:"Covers every check that brings no key"`
	Listed      bool   `json:"listed,omitempty" doc:"The portal offers it"`
	UpgradeURL  string `json:"upgrade_url,omitempty"`
	MaxKeys     *int64 `json:"max_keys,omitempty" doc:"How many keys a customer may hold; 10 by default"`
	Rules       []Rule `json:"rules,omitempty"`
	Costs       []Cost `json:"costs,omitempty" doc:"The first match wins; otherwise a request costs 1"`
}

// Cost prices the requests that match a route.
type Cost struct {
	Route string `json:"route" example:"POST /links"`
	Cost  int64  `json:"cost"`
}

// PlanVersion is one save of a plan.
type PlanVersion struct {
	Plan
	Version int64     `json:"version" required:"false" readOnly:"true"`
	SavedAt time.Time `json:"saved_at" required:"false" readOnly:"true"`
	SavedBy string    `json:"saved_by" required:"false" readOnly:"true"`
	// Revision changes with every save, and never repeats.
	Revision int64 `json:"-"`
	// ID tells the version from all others, even those of a deleted plan of its name.
	ID int64 `json:"-"`
	// Tallied is false for a version that the first release saved. That release does
	// not count the checks that shadow rules let pass.
	Tallied bool `json:"-"`
	// DecodeError is set if this build could read only a part of the stored plan.
	DecodeError error `json:"-"`
}

// Normalize checks the plan, and rewrites it in its one spelling with every
// default filled in. The error is [Problems].
func (p *Plan) Normalize() error {
	var problems Problems
	problems.Add("name", CleanName(&p.Name))
	problems.Add("description", CleanText(&p.Description, 1000))
	problems.Add("upgrade_url", CleanURL(&p.UpgradeURL))
	problems.Add("max_keys", checkOptionalAmount(p.MaxKeys))
	if p.MaxKeys == nil {
		p.MaxKeys = new(int64(DefaultMaxKeys))
	}
	if len(p.Rules) > MaxRules {
		return Invalid("rules", fmt.Sprintf("must number at most %d", MaxRules))
	}
	if len(p.Costs) > MaxCosts {
		return Invalid("costs", fmt.Sprintf("must number at most %d", MaxCosts))
	}

	p.Rules, p.Costs = append([]Rule(nil), p.Rules...), append([]Cost(nil), p.Costs...)
	names := uniqueNames{}
	for i := range p.Rules {
		problems.Add(ItemPath("rules", i), p.Rules[i].Normalize())
		problems.Add(ItemPath("rules", i)+".name", names.add(p.Rules[i].Name))
	}
	for i := range p.Costs {
		problems.Add(ItemPath("costs", i)+".route", CleanText(&p.Costs[i].Route, maxRouteLength))
	}
	if len(problems) == 0 {
		_, err := p.Compile(nil, nil)
		problems.Add("", err)
	}
	return problems.Err()
}

// CleanURL trims an optional link and checks that it leads to a web page.
func CleanURL(link *string) error {
	if err := CleanText(link, 2000); err != nil || *link == "" {
		return err
	}
	parsed, err := url.Parse(*link)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return errors.New(`must be a full address, such as "https://example.com/pricing"`)
	}
	return nil
}

// Rule returns the rule of that name, or nil.
func (p *Plan) Rule(name string) *Rule {
	if i := slices.IndexFunc(p.Rules, func(r Rule) bool { return strings.EqualFold(r.Name, name) }); i >= 0 {
		return &p.Rules[i]
	}
	return nil
}

// Enforced returns the plan without its shadow rules, as customers may see it.
func (p *Plan) Enforced() *Plan {
	enforced := *p
	enforced.Rules = slices.DeleteFunc(slices.Clone(p.Rules), Rule.InShadow)
	return &enforced
}

// RulesFor returns the rules as they apply under an account's overrides and a
// key's budget. Extras add to the limit, and to a burst that the rule sets.
func (p *Plan) RulesFor(overrides []Override, budget *int64) []Rule {
	rules := slices.Clone(p.Rules)
	for i := range rules {
		rules[i] = rules[i].withOverrides(overrides)
	}
	if budget != nil {
		rules = append(rules, Rule{
			Name: BudgetRule, Limit: *budget, Window: Window(limiter.Month), Algorithm: limiter.FixedWindow,
			Per: limiter.PerKey, Counts: limiter.CountsCost, OnFailure: limiter.FailOpen,
		})
	}
	return rules
}

func (r Rule) withOverrides(overrides []Override) Rule {
	var extra int64
	for _, override := range overrides {
		switch {
		case !strings.EqualFold(override.Rule, r.Name):
		case override.Limit != nil:
			r.Limit = *override.Limit
		default:
			extra += *override.Extra
		}
	}
	r.Limit = min(r.Limit+extra, r.maxLimit())
	if r.Burst != nil {
		r.Burst = new(min(*r.Burst+extra, limiter.MaxAmount))
	}
	return r
}

func (r *Rule) maxLimit() int64 {
	if r.Algorithm == limiter.SlidingLog {
		return limiter.MaxLogLimit
	}
	return limiter.MaxAmount
}

// Compile returns [Plan.RulesFor] and the costs, ready for the limiter.
func (p *Plan) Compile(overrides []Override, budget *int64) (*limiter.Plan, error) {
	var rules []limiter.Rule
	for _, rule := range p.RulesFor(overrides, budget) {
		compiled, err := rule.limiterRule()
		if err != nil {
			return nil, err
		}
		rules = append(rules, compiled)
	}
	costs := make([]limiter.Cost, len(p.Costs))
	for i, cost := range p.Costs {
		costs[i] = limiter.Cost(cost)
	}
	return limiter.NewPlan(p.Name, rules, costs...)
}
