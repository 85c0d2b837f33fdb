package console

import (
	"slices"
	"strings"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/consoleui"
)

// newPlanEditor validates each rule, price and cost by itself, so that one that is half typed does not
// hide the others from the customer's view.
func newPlanEditor(req *page.Request, form planForm) consoleui.PlanEditor {
	input, _ := form.input() // the fields that cannot be parsed are reported with their items
	editor := consoleui.PlanEditor{
		Layout: req.Layout, Form: form.flatten(), Name: req.Param("plan"), Currency: form.currency,
		Warnings: input.Warnings(), CostCount: len(input.Costs), Draft: input.Plan,
	}
	editor.Draft.Currency = form.currency
	if model.CleanName(&editor.Draft.Name) != nil {
		editor.Draft.Name = ""
	}
	if editor.Draft.MaxKeys == nil {
		editor.Draft.MaxKeys = new(int64(model.DefaultMaxKeys))
	}
	form.addRules(&editor)
	form.addPrices(&editor)
	form.addCosts(&editor)
	return editor
}

func (f planForm) addRules(editor *consoleui.PlanEditor) {
	for i, name := range f.ruleNames() {
		fields := f.lists["rules"][i]
		in, err := f.parseRule(fields, name)
		plan, problem := f.resolveAlone(model.PlanInput{Rules: []model.RuleInput{in}}, err)
		editor.Rules = append(editor.Rules, consoleui.EditedRule{Index: i, Name: name, IsQuota: isQuota(fields), Problem: problem})
		if isQuota(fields) { // A rate limit whose window was typed as "daily" is shown with the option "day".
			editor.Set(model.ItemPath("rules", i)+".window", string(quotaPeriod(fields)))
		}
		if problem == nil {
			editor.Draft.Rules = append(editor.Draft.Rules, plan.Rules...)
		}
	}
}

func (f planForm) addPrices(editor *consoleui.PlanEditor) {
	for _, fields := range f.lists["prices"] {
		in, err := f.parsePrice(fields)
		plan, problem := f.resolveAlone(model.PlanInput{Prices: []model.PriceInput{in}}, err)
		price := consoleui.EditedPrice{Problem: problem}
		if problem == nil {
			price.Price = plan.Prices[0]
			editor.Draft.Prices = append(editor.Draft.Prices, price.Price)
		}
		editor.Prices = append(editor.Prices, price)
	}
	if len(editor.Prices) > 0 && !editor.Draft.IsPriced() { // Without a price, money would show as millionths.
		editor.Draft.Rules = slices.DeleteFunc(editor.Draft.Rules, func(rule model.Rule) bool { return rule.Counts == limiter.UnitSpend })
	}
}

func (f planForm) addCosts(editor *consoleui.PlanEditor) {
	for _, fields := range f.lists["costs"] {
		cost, err := parseCost(fields)
		if plan, problem := f.resolveAlone(model.PlanInput{Costs: []model.Cost{cost}}, err); problem == nil {
			editor.Draft.Costs = append(editor.Draft.Costs, plan.Costs...)
		}
	}
}

// resolveAlone validates a plan that has a single rule, price or cost. It returns the first problem, parse
// errors first, under the field's short name: "limit" for "rules[0].limit".
func (f planForm) resolveAlone(in model.PlanInput, parseErr error) (model.Plan, *model.Problem) {
	var problems model.Problems
	in.Name = "plan"
	plan, err := in.Resolve(f.currency)
	problems.Add("", parseErr)
	problems.Add("", err)
	if len(problems) == 0 {
		return plan, nil
	}
	problem := atFormField(problems[0])
	problem.Field = problem.Field[strings.LastIndex(problem.Field, ".")+1:]
	return plan, &problem
}
