package console

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// input returns the plan as it was typed, and the problems of fields that cannot be parsed.
func (f planForm) input() (model.PlanInput, model.Problems) {
	form := &ui.Form{Values: f.fields}
	in := model.PlanInput{Plan: model.Plan{
		Name: form.Get("name"), Description: form.Get("description"), UpgradeURL: form.Get("upgrade_url"),
		Listed: form.Checked("listed"), Anonymous: form.Checked("anonymous"), Default: form.Checked("default"), Prepaid: form.Checked("prepaid"),
		SignUp:  form.Checked("signup"),
		MaxKeys: form.OptionalAmount("max_keys"),
	}}
	for i, name := range f.ruleNames() {
		rule, err := f.parseRule(f.lists["rules"][i], name)
		in.Rules = append(in.Rules, rule)
		form.Problems.Add(model.ItemPath("rules", i), err)
	}
	for i, fields := range f.lists["costs"] {
		cost, err := parseCost(fields)
		in.Costs = append(in.Costs, cost)
		form.Problems.Add(model.ItemPath("costs", i), err)
	}
	for i, fields := range f.lists["prices"] {
		price, err := f.parsePrice(fields)
		in.Prices = append(in.Prices, price)
		form.Problems.Add(model.ItemPath("prices", i), err)
	}
	return in, form.Problems
}

// normalizedPlan returns the validated plan, or [model.Problems] under the form's field names.
func (f planForm) normalizedPlan() (model.Plan, error) {
	in, problems := f.input()
	plan, err := in.Resolve(f.currency)
	invalid, _ := errors.AsType[model.Problems](err)
	unparsed := problems
	for _, problem := range invalid {
		if !blamesUnparsedPrice(problem, unparsed) {
			problems.Add("", model.Problems{atFormField(problem)})
		}
	}
	return plan, problems.Err()
}

// blamesUnparsedPrice reports whether a problem's message names a price whose labels could not be parsed.
// Such a price seems to match every request, so the model wrongly reports that later prices never apply.
func blamesUnparsedPrice(problem model.Problem, unparsed model.Problems) bool {
	labelsField := pricePath.FindString(problem.Message) + ".when"
	return slices.ContainsFunc(unparsed, func(p model.Problem) bool { return p.Field == labelsField })
}

var (
	mapEntryPath = regexp.MustCompile(`^(\w+\[\d+\]\.\w+)\.(.+)$`)
	routePath    = regexp.MustCompile(`^(rules\[\d+\]\.routes)\[`)
	pricePath    = regexp.MustCompile(`prices\[(\d+)\]`)
)

// atFormField translates a problem from the model's terms to the editor's. A problem with one entry of a
// list or map moves to the field that holds all of them.
func atFormField(problem model.Problem) model.Problem {
	problem.Message = strings.Replace(problem.Message, `"counts: spend"`, "“spend” chosen after its limit", 1)
	if match := mapEntryPath.FindStringSubmatch(problem.Field); match != nil {
		return model.Problem{Field: match[1], Message: "for " + quoteIfNeeded(match[2]) + ": " + problem.Message}
	}
	if match := routePath.FindStringSubmatch(problem.Field); match != nil {
		return model.Problem{Field: match[1], Message: "a route " + problem.Message}
	}
	if match := pricePath.FindStringSubmatch(problem.Message); match != nil { // The editor numbers prices from 1.
		index, _ := strconv.Atoi(match[1])
		problem.Message = strings.Replace(problem.Message, match[0], "price "+strconv.Itoa(index+1), 1)
	}
	if strings.HasPrefix(problem.Field, "prices[") && strings.HasSuffix(problem.Field, "]") {
		problem.Field += ".when"
	}
	return problem
}

// parseRule ignores the fields that the editor hides for the rule's algorithm or unit.
func (f planForm) parseRule(fields url.Values, name string) (in model.RuleInput, err error) {
	var problems model.Problems
	in.Rule = model.Rule{
		Window: model.Window(fields.Get("window")), Algorithm: limiter.Algorithm(fields.Get("algorithm")), Per: limiter.Per(fields.Get("per")),
		Counts: fields.Get("counts"), By: fields.Get("by"), OnFailure: limiter.OnFailure(fields.Get("on_failure")),
		Mode: model.Mode(fields.Get("mode")), Consistency: limiter.Consistency(fields.Get("consistency")),
	}
	if in.Algorithm == limiter.Concurrency {
		in.Window, in.Counts, in.Consistency = "", "", ""
	}
	isMoney := in.Counts == limiter.UnitSpend
	if in.Counts == consoleui.CountsUnit {
		in.Counts = fields.Get("unit")
		problems.Add("unit", model.CleanName(&in.Counts))
		isMoney = model.Fold(in.Counts) == limiter.UnitSpend && len(f.lists["prices"]) > 0
	}
	amount := func(text string) model.AmountText {
		if isMoney {
			return f.currency.FromForm(text)
		}
		return model.AmountText(text)
	}

	in.Name = name
	in.Limit = amount(fields.Get("limit"))
	in.Included = amount(fields.Get("included"))
	if in.Algorithm == limiter.TokenBucket {
		in.Burst = amount(fields.Get("burst"))
	}
	if in.Algorithm == limiter.LeakyBucket {
		in.MaxDelay = fields.Get("max_delay")
	}
	for route := range strings.Lines(fields.Get("routes")) {
		if route = strings.TrimSpace(route); route != "" {
			in.Routes = append(in.Routes, route)
		}
	}
	in.When, err = parseSelector(fields.Get("when"))
	problems.Add("when", err)
	in.Limits, err = parseAmounts(fields.Get("limits"), "large = 100", amount)
	problems.Add("limits", err)
	return in, problems.Err()
}

func parseCost(fields url.Values) (model.Cost, error) {
	form := &ui.Form{Values: fields}
	cost := model.Cost{Route: form.Get("route"), Cost: form.Amount("cost")}
	return cost, form.Problems.Err()
}

func (f planForm) parsePrice(fields url.Values) (in model.PriceInput, err error) {
	var problems model.Problems
	in.Route = strings.TrimSpace(fields.Get("route"))
	in.Each = f.currency.FromForm(fields.Get("each"))
	in.When, err = parseSelector(fields.Get("when"))
	problems.Add("when", err)
	in.PerMillion, err = parseAmounts(fields.Get("per_million"), "input_tokens = "+f.currency.Format(3_000_000), f.currency.FromForm)
	problems.Add("per_million", err)
	if err == nil && in.Each == "" && len(in.PerMillion) == 0 {
		problems.Add("each", errors.New("is required, unless units have a price; 0 makes these requests free"))
	}
	return in, problems.Err()
}
