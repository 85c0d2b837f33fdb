// Package model defines plans, accounts, keys and tokens, and all of their validation. Config files,
// the API and the console share it, so they accept and reject the same input.
package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// The size limits of a plan, and its default max_keys.
const (
	MaxRules       = 32
	MaxCosts       = 256
	DefaultMaxKeys = 10
)

// The names of the rules that a key's budgets and a prepaid plan add. The colon keeps them apart from a plan's rules.
const (
	BudgetRule      = "key:budget"
	SpendBudgetRule = "key:spend_budget"
	BalanceRule     = limiter.BalanceRule
)

// IsBudgetRule reports whether a rule is one of a key's budgets.
func IsBudgetRule(name string) bool {
	return name == BudgetRule || name == SpendBudgetRule
}

// Plan is a named list of rules, route costs and prices.
type Plan struct {
	Name        string   `json:"name" required:"false"`
	Description string   `json:"description,omitempty"`
	Anonymous   bool     `json:"anonymous,omitempty" doc:"True if the plan applies to all checks without a key"`
	Default     bool     `json:"default,omitempty" doc:"True if a check for an unknown external_id creates an account on this plan"`
	SignUp      bool     `json:"signup,omitempty" doc:"True if anyone can sign up for this plan in the portal. The server must send mail."`
	Listed      bool     `json:"listed,omitempty" doc:"True if customers can see and request the plan in the portal"`
	UpgradeURL  string   `json:"upgrade_url,omitempty"`
	MaxKeys     *int64   `json:"max_keys,omitempty" doc:"How many keys a customer may hold; 10 by default"`
	Prepaid     bool     `json:"prepaid,omitempty" doc:"True if each check draws its spend from the account's balance"`
	Currency    Currency `json:"currency,omitempty" readOnly:"true" doc:"The setting currency, if the plan has prices"`
	Prices      []Price  `json:"prices,omitempty" doc:"What checks spend. The first match wins, and a check without a match is free."`
	Rules       []Rule   `json:"rules,omitempty"`
	Costs       []Cost   `json:"costs,omitempty" doc:"The costs of routes. The first match wins, and a request without a match costs 1."`
}

// Cost prices the requests that match a route.
type Cost struct {
	Route string `json:"route" example:"POST /links"`
	Cost  int64  `json:"cost"`
}

// PlanVersion is one saved version of a plan.
type PlanVersion struct {
	Plan
	Version int64     `json:"version" required:"false" readOnly:"true"`
	SavedAt time.Time `json:"saved_at" required:"false" readOnly:"true"`
	SavedBy string    `json:"saved_by" required:"false" readOnly:"true"`
	// Revision changes with every save, and never repeats.
	Revision int64 `json:"-"`
	// ID is unique among all versions, including those of a deleted plan with the same name.
	ID int64 `json:"-"`
	// Tallied is false for a plan version that release 0.1.0 saved, because that release did not count the
	// checks that shadow rules allowed.
	Tallied bool `json:"-"`
	// DecodeError is set if this build could read only a part of the stored plan.
	DecodeError error `json:"-"`
}

// Normalize validates the plan, canonicalizes it and fills in defaults. The error is [Problems].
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
		return Invalid("rules", fmt.Sprintf("at most %d rules are allowed", MaxRules))
	}
	if len(p.Costs) > MaxCosts {
		return Invalid("costs", fmt.Sprintf("at most %d costs are allowed", MaxCosts))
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
	problems.Add("", p.normalizePrices())
	if len(problems) == 0 {
		_, err := p.Compile(nil, nil)
		problems.Add("", err)
	}
	return problems.Err()
}

// Rule returns the rule of that name, or nil.
func (p *Plan) Rule(name string) *Rule {
	if i := slices.IndexFunc(p.Rules, func(r Rule) bool { return strings.EqualFold(r.Name, name) }); i >= 0 {
		return &p.Rules[i]
	}
	return nil
}

// Routes returns the patterns of the plan's costs, then of its prices, and then of its rules.
func (p *Plan) Routes() (patterns []string) {
	for _, cost := range p.Costs {
		patterns = append(patterns, cost.Route)
	}
	for _, price := range p.Prices {
		if price.Route != "" {
			patterns = append(patterns, price.Route)
		}
	}
	for _, rule := range p.Rules {
		patterns = append(patterns, rule.Routes...)
	}
	return patterns
}

// OwnsCounter reports whether a counter belongs to the current definition of one of the plan's quotas.
func (p *Plan) OwnsCounter(quota *Rule, counter *limiter.Quota) bool {
	return strings.EqualFold(quota.Name, counter.Rule) && quota.Window == Window(counter.Period) && quota.Per == counter.Per &&
		p.IsMoney(quota.Counts) == counter.IsMoney && (counter.Label == "" || quota.By == counter.By)
}

// IsBilled reports whether Redis keeps a meter for each of the plan's accounts.
func (p *Plan) IsBilled() bool {
	return p.IsPriced() || slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.isMonthly() && !r.InShadow() })
}

// HasLabelledRule reports whether one of the rules selects checks by a label, or counts by one.
func (p *Plan) HasLabelledRule() bool {
	return slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.By != "" || len(r.When) > 0 })
}

// Enforced returns the plan without its shadow rules, as customers may see it.
func (p *Plan) Enforced() *Plan {
	enforced := *p
	enforced.Rules = slices.DeleteFunc(slices.Clone(p.Rules), Rule.InShadow)
	return &enforced
}

// RulesFor returns the rules as they apply under an account's overrides and the budgets of a key,
// which may be nil. The balance is not among them.
func (p *Plan) RulesFor(overrides []Override, key *Key) []Rule {
	rules := slices.Clone(p.Rules)
	for i := range rules {
		rules[i] = rules[i].withOverrides(overrides)
	}
	if key != nil && key.Budget != nil {
		rules = append(rules, budgetRule(BudgetRule, limiter.CountsCost, *key.Budget))
	}
	if key != nil && key.SpendBudget != nil {
		rules = append(rules, budgetRule(SpendBudgetRule, limiter.UnitSpend, *key.SpendBudget))
	}
	return rules
}

func budgetRule(name, counts string, limit int64) Rule {
	return Rule{
		Name: name, Limit: limit, Window: Window(limiter.Month), Algorithm: limiter.FixedWindow,
		Per: limiter.PerKey, Counts: counts, OnFailure: limiter.FailOpen,
	}
}

// Compile returns the limiter's form of the plan: the rules of [Plan.RulesFor], the costs and the prices.
func (p *Plan) Compile(overrides []Override, key *Key) (*limiter.Plan, error) {
	var rules []limiter.Rule
	for _, rule := range p.RulesFor(overrides, key) {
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
	compiled, err := limiter.NewPlan(p.Name, rules, costs...)
	if err != nil {
		return nil, err
	}
	return p.withPrices(compiled)
}

// CountsOf returns what the named rule counts, or "" if the plan lacks it.
func (p *Plan) CountsOf(name string) string {
	if rule := p.Rule(strings.TrimSpace(name)); rule != nil {
		return rule.Counts
	}
	return ""
}
