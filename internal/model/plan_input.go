package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The input types are the stored types with their amounts as text, so that those can be money. An outer
// field hides the embedded one of the same name. A few are repeated only to keep their place in a file.

// PlanInput is a plan as a config file, a request or a form gives it.
type PlanInput struct {
	Plan
	Prices []PriceInput `json:"prices,omitempty" doc:"What checks spend. The first match wins, and a check without a match is free."`
	Rules  []RuleInput  `json:"rules,omitempty"`
	Costs  []Cost       `json:"costs,omitempty" doc:"The costs of routes. The first match wins, and a request without a match costs 1."`
}

// RuleInput is a [Rule] whose amounts may be money, if it counts spend.
type RuleInput struct {
	Name  string     `json:"name"`
	Limit AmountText `json:"limit,omitempty" doc:"The amount allowed per window, or at once for concurrency; 0 blocks all matching checks. It may be left out only beside included."`
	Rule
	Burst    AmountText            `json:"burst,omitempty" doc:"The token bucket's size"`
	Included AmountText            `json:"included,omitempty" doc:"The part of a quota that is not billed as overage"`
	Limits   map[string]AmountText `json:"limits,omitempty" doc:"Replaces limit for some values of the label in by"`
}

// PriceInput is a [Price] whose amounts may be money.
type PriceInput struct {
	Price
	Each       AmountText            `json:"each,omitempty" doc:"The price of a check"`
	PerMillion map[string]AmountText `json:"per_million,omitempty" doc:"The price of a million of each unit"`
}

// Resolve reads the plan's amounts in a currency, and returns the plan normalized. The error is [Problems].
func (in *PlanInput) Resolve(currency Currency) (Plan, error) {
	var problems Problems
	plan := in.Plan
	if currency != AnyCurrency && plan.Currency != "" && !strings.EqualFold(string(plan.Currency), string(currency)) {
		problems.Add("currency", fmt.Errorf(`is %.20s, but the setting "currency" is %s; leave it out`, plan.Currency, currency))
	}
	plan.Currency, plan.Costs = currency, in.Costs
	plan.Rules, plan.Prices = make([]Rule, len(in.Rules)), make([]Price, len(in.Prices))
	for i := range in.Rules {
		var err error
		plan.Rules[i], err = in.Rules[i].resolve(currency)
		problems.Add(ItemPath("rules", i), err)
	}
	for i := range in.Prices {
		var err error
		plan.Prices[i], err = in.Prices[i].resolve(currency)
		problems.Add(ItemPath("prices", i), err)
	}
	problems.Add("", plan.Normalize())
	return plan, problems.Err()
}

func (in *RuleInput) resolve(currency Currency) (rule Rule, err error) {
	var problems Problems
	rule = in.Rule
	rule.Name = in.Name
	parse := func(amount AmountText) (int64, error) {
		return currency.ParseUnit(Fold(strings.TrimSpace(in.Counts)), amount)
	}
	rule.Burst, err = parseOptional(in.Burst, parse)
	if err != nil { // A burst of 0 would fail validation too, and hide the rule's other problems.
		rule.Burst = nil
	}
	problems.Add("burst", err)
	rule.Included, err = parseOptional(in.Included, parse)
	problems.Add("included", err)

	limit, err := parseOptional(in.Limit, parse)
	rule.Limit = NoCap
	switch {
	case err != nil:
		problems.Add("limit", err)
	case limit != nil:
		rule.Limit = *limit
	case len(in.Limits) > 0:
		problems.Add("limit", errors.New("is required, for the values that limits does not list; 0 blocks them"))
	case rule.Included == nil:
		problems.Add("limit", errors.New("is required"))
	}
	rule.Limits, err = parseAmounts(in.Limits, parse)
	problems.Add("limits", err)
	return rule, problems.Err()
}

func (in *PriceInput) resolve(currency Currency) (price Price, err error) {
	var problems Problems
	price = in.Price
	each, err := parseOptional(in.Each, currency.Parse)
	problems.Add("each", err)
	if each != nil {
		price.Each = *each
	}
	price.PerMillion, err = parseAmounts(in.PerMillion, currency.Parse)
	problems.Add("per_million", err)
	return price, problems.Err()
}

func parseAmounts(texts map[string]AmountText, parse func(AmountText) (int64, error)) (map[string]int64, error) {
	var problems Problems
	amounts := make(map[string]int64, len(texts))
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		var err error
		amounts[name], err = parse(texts[name])
		problems.Add(name, err)
	}
	return amounts, problems.Err()
}

// AsInput returns the input that resolves to this plan, with its money written as money.
func (p *Plan) AsInput() PlanInput {
	in := PlanInput{Plan: *p, Costs: p.Costs}
	in.Currency = ""
	for _, price := range p.Prices {
		priceInput := PriceInput{Price: price, PerMillion: formatAmounts(price.PerMillion, p.Currency.Text)}
		if price.Each != 0 || len(price.PerMillion) == 0 {
			priceInput.Each = p.Currency.Text(price.Each)
		}
		in.Prices = append(in.Prices, priceInput)
	}
	for _, rule := range p.Rules {
		text := func(amount int64) AmountText { return p.UnitText(rule.Counts, amount) }
		ruleInput := RuleInput{
			Name: rule.Name, Rule: rule,
			Burst: formatOptional(rule.Burst, text), Included: formatOptional(rule.Included, text), Limits: formatAmounts(rule.Limits, text),
		}
		if !rule.IsUncapped() {
			ruleInput.Limit = text(rule.Limit)
		}
		in.Rules = append(in.Rules, ruleInput)
	}
	return in
}

func formatOptional(amount *int64, format func(int64) AmountText) AmountText {
	if amount == nil {
		return ""
	}
	return format(*amount)
}

func formatAmounts(amounts map[string]int64, format func(int64) AmountText) map[string]AmountText {
	texts := make(map[string]AmountText, len(amounts))
	for name, amount := range amounts {
		texts[name] = format(amount)
	}
	return texts
}
