// Package planmerge combines two concurrent edits of a plan.
package planmerge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// Result is an edit of a plan, rebased onto a version that someone else saved in the meantime.
type Result struct {
	// Plan may be invalid, as when both sides added a rule of the same name.
	Plan model.Plan
	// FormerNames has each rule's name in that other version, or "" if the rule is not in it.
	FormerNames []string
	Conflicts   []Conflict
}

// Conflict is a field that both sides changed differently. An empty side means
// "not set" or "removed".
type Conflict struct {
	Field, Theirs, Mine string
}

// Merge does a three-way merge of normalized plans. Both mine (with its renames) and theirs are edits
// of base. It merges field by field, and mine wins a conflict.
func Merge(base, theirs, mine *model.Plan, renames model.Renames) Result {
	var m Result
	withoutLists := func(plan model.Plan) model.Plan {
		plan.Rules, plan.Costs, plan.Prices, plan.Currency = nil, nil, nil, ""
		return plan
	}
	m.Plan, m.Conflicts = mergeFields("", withoutLists(*base), withoutLists(*theirs), withoutLists(*mine), plainAmount)
	m.mergePrices(base, theirs, mine)
	m.mergeRules(base, theirs, mine, renames)
	m.mergeCosts(base, theirs, mine)
	return m
}

func (m *Result) mergeRules(base, theirs, mine *model.Plan, renames model.Renames) {
	theirRenames := inferRenames(base, theirs)
	for from, to := range renames { // inferRenames misses a rename that both sides made if theirs also edited the rule.
		removed := theirs.Rule(from) == nil && theirRenames.NewName(from) == from
		added := theirs.Rule(to) != nil && base.Rule(theirRenames.FormerName(to)) == nil
		if removed && added {
			theirRenames[from] = to
		}
	}
	theirRules := keyRules(base, theirs, theirRenames)
	rules, conflicts := listMerger[model.Rule]{
		name:     "rules",
		label:    func(r *model.Rule) string { return "rule " + r.Name },
		describe: func(r *model.Rule) string { return describe.RuleWithDetails(mine, r) },
		amount:   func(r *model.Rule, amount int64) string { return m.Plan.FormatUnit(r.Counts, amount) },
		valid:    func(r model.Rule) bool { return r.Normalize() == nil },
	}.merge(keyRules(base, base, nil), theirRules, keyRules(base, mine, renames))
	for _, key := range rules.keys {
		m.Plan.Rules = append(m.Plan.Rules, rules.items[key])
		m.FormerNames = append(m.FormerNames, theirRules.items[key].Name)
	}
	m.Conflicts = append(m.Conflicts, conflicts...)
}

// keyRules keys each rule by its name in base. An added rule is keyed by all of its fields, so that if
// both sides add different rules of the same name, both are kept.
func keyRules(base, plan *model.Plan, renames model.Renames) (list keyedList[model.Rule]) {
	for _, rule := range plan.Rules {
		if former := base.Rule(renames.FormerName(rule.Name)); former != nil {
			list.add(former.Name, rule)
		} else {
			list.add(rule.Name+": "+describe.RuleWithDetails(plan, &rule), rule)
		}
	}
	return list
}

func (m *Result) mergeCosts(base, theirs, mine *model.Plan) {
	costs, conflicts := listMerger[model.Cost]{
		name:     "costs",
		label:    func(c *model.Cost) string { return "route " + c.Route },
		describe: func(c *model.Cost) string { return "costs " + model.FormatAmount(c.Cost) },
		valid:    func(model.Cost) bool { return true },
		amount:   plainAmount[model.Cost],
	}.merge(keyCosts(base), keyCosts(theirs), keyCosts(mine))
	for _, key := range costs.keys {
		m.Plan.Costs = append(m.Plan.Costs, costs.items[key])
	}
	m.Conflicts = append(m.Conflicts, conflicts...)
}

// keyCosts keys each cost by its route and by the number of times that route has occurred so far.
func keyCosts(plan *model.Plan) (list keyedList[model.Cost]) {
	seen := map[string]int{}
	for _, cost := range plan.Costs {
		seen[cost.Route]++
		list.add(fmt.Sprint(seen[cost.Route], " ", cost.Route), cost)
	}
	return list
}

func (m *Result) mergePrices(base, theirs, mine *model.Plan) {
	currency := cmp.Or(mine.Currency, theirs.Currency)
	prices, conflicts := listMerger[model.Price]{
		name:     "prices",
		label:    func(p *model.Price) string { return "price " + describe.PriceScope(p) },
		describe: func(p *model.Price) string { return describe.Price(currency, p) },
		valid:    func(model.Price) bool { return true },
		amount:   func(_ *model.Price, amount int64) string { return currency.Format(amount) },
	}.merge(keyPrices(base), keyPrices(theirs), keyPrices(mine))
	var fallback []model.Price // A price that matches everything stays last, after what the other side appended.
	for _, key := range prices.keys {
		if price := prices.items[key]; price.MatchesAll() {
			fallback = append(fallback, price)
		} else {
			m.Plan.Prices = append(m.Plan.Prices, price)
		}
	}
	m.Plan.Prices = append(m.Plan.Prices, fallback...)
	if m.Plan.IsPriced() {
		m.Plan.Currency = currency
	}
	m.Conflicts = append(m.Conflicts, conflicts...)
}

// keyPrices keys each price by the checks that it matches, which differ within a valid plan.
func keyPrices(plan *model.Plan) (list keyedList[model.Price]) {
	for _, price := range plan.Prices {
		list.add(fmt.Sprintf("%q %q", price.Route, price.When), price)
	}
	return list
}

// FormerNames returns what each of a plan's rules was called in another version, as far
// as [inferRenames] can tell, or "" if it was not there.
func FormerNames(former, plan *model.Plan) []string {
	renames, names := inferRenames(former, plan), make([]string, len(plan.Rules))
	for i := range plan.Rules {
		if rule := former.Rule(renames.FormerName(plan.Rules[i].Name)); rule != nil {
			names[i] = rule.Name
		}
	}
	return names
}

// inferRenames finds the rules that differ between two versions only in their names. Versions do not
// record renames, so a rule that was both renamed and edited looks like a removal and an addition.
func inferRenames(former, plan *model.Plan) model.Renames {
	renames := model.Renames{}
	added := slices.DeleteFunc(slices.Clone(plan.Rules), func(r model.Rule) bool { return former.Rule(r.Name) != nil })
	for _, rule := range former.Rules {
		i := slices.IndexFunc(added, rule.EqualExceptName)
		if i >= 0 && plan.Rule(rule.Name) == nil {
			renames[rule.Name] = added[i].Name
			added = slices.Delete(added, i, i+1)
		}
	}
	return renames
}
