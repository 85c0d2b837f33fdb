package console

import (
	"net/url"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// ruleDescriptions returns a sentence for each rule: its description, or its first problem.
func (f planForm) ruleDescriptions() (descriptions []string) {
	// Whether the plan has costs and prices decides the words for a rule's amounts.
	context := model.Plan{Costs: make([]model.Cost, len(f.lists["costs"])), Prices: make([]model.Price, len(f.lists["prices"])), Currency: f.currency}
	for _, fields := range f.lists["rules"] {
		in, err := f.parseRule(fields)
		in.Name = "rule"
		plan, problem := f.resolveAlone(model.PlanInput{Rules: []model.RuleInput{in}}, err)
		if problem != "" {
			descriptions = append(descriptions, "Not yet a rule. "+problem)
			continue
		}
		description := describe.Rule(&context, &plan.Rules[0])
		if plan.Rules[0].InShadow() {
			description += ", in shadow"
		}
		descriptions = append(descriptions, description)
	}
	return descriptions
}

// priceDescriptions is like [planForm.ruleDescriptions], for prices.
func (f planForm) priceDescriptions() (descriptions []string) {
	for i, fields := range f.lists["prices"] {
		descriptions = append(descriptions, f.describePrice(i, fields))
	}
	return descriptions
}

func (f planForm) describePrice(index int, fields url.Values) string {
	in, err := f.parsePrice(fields)
	plan, problem := f.resolveAlone(model.PlanInput{Prices: []model.PriceInput{in}}, err)
	if problem != "" {
		return "Not yet a price. " + problem
	}
	return ui.PriceHeading(index, &plan.Prices[0]) + ": " + describe.Price(f.currency, &plan.Prices[0])
}

// resolveAlone validates a plan of one rule or price. It returns the first problem, starting with those of parsing.
func (f planForm) resolveAlone(in model.PlanInput, parseErr error) (_ model.Plan, firstProblem string) {
	var problems model.Problems
	in.Name = "plan"
	plan, err := in.Resolve(f.currency)
	problems.Add("", parseErr)
	problems.Add("", err)
	if len(problems) == 0 {
		return plan, ""
	}
	problem := atFormField(problems[0])
	problem.Field = strings.ReplaceAll(problem.Field[strings.LastIndex(problem.Field, ".")+1:], "_", " ")
	return plan, ui.Capitalize(problem.String())
}
