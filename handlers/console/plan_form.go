package console

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// planForm holds the plan editor's raw input: the plan's own fields, and the fields of each item in
// the lists "rules" and "costs".
type planForm struct {
	fields url.Values
	lists  map[string][]url.Values
}

var itemFieldPattern = regexp.MustCompile(`^(rules|costs)\[(\d{1,3})\]\.(\w+)$`)

func parsePlanForm(values url.Values) planForm {
	form := planForm{fields: url.Values{}, lists: map[string][]url.Values{}}
	for name, value := range values {
		item := itemFieldPattern.FindStringSubmatch(name)
		if item == nil {
			form.fields[name] = value
			continue
		}
		index, _ := strconv.Atoi(item[2])
		for len(form.lists[item[1]]) <= index {
			form.lists[item[1]] = append(form.lists[item[1]], url.Values{})
		}
		form.lists[item[1]][index][item[3]] = value
	}
	form.fields.Del("do")
	return form
}

// flatten is the inverse of parsePlanForm.
func (f planForm) flatten() *ui.Form {
	values := maps.Clone(f.fields)
	for list, items := range f.lists {
		for index, item := range items {
			for name, value := range item {
				values[model.ItemPath(list, index)+"."+name] = value
			}
		}
	}
	return &ui.Form{Values: values}
}

// setBase records which version the form edits, and the name that each rule has in that version.
func (f planForm) setBase(version *model.PlanVersion, formerNames []string) {
	f.fields.Set("name", version.Name)
	f.fields.Set("version", strconv.FormatInt(version.Version, 10))
	f.fields.Set("saved_at", strconv.FormatInt(version.SavedAt.Unix(), 10))
	for i, name := range formerNames {
		f.lists["rules"][i].Set("former_name", name)
	}
}

// isBasedOn reports whether the form edits the given version. It also compares the save time, because
// a deleted and recreated plan reuses version numbers. Pages from older instances omit the time.
func (f planForm) isBasedOn(version *model.PlanVersion) bool {
	savedAt := f.fields.Get("saved_at")
	return f.fields.Get("version") == strconv.FormatInt(version.Version, 10) &&
		(savedAt == "" || savedAt == strconv.FormatInt(version.SavedAt.Unix(), 10))
}

func (f planForm) renames() model.Renames {
	renames := model.Renames{}
	for _, rule := range f.lists["rules"] {
		if from, to := rule.Get("former_name"), strings.TrimSpace(rule.Get("name")); from != "" && from != to {
			renames[from] = to
		}
	}
	return renames
}

// editList applies an action such as "add rule" or "up costs 2", and returns the field to focus.
func (f planForm) editList(action string) (focus string) {
	verb, target, _ := strings.Cut(action, " ")
	list, number, _ := strings.Cut(target, " ")
	index, _ := strconv.Atoi(number)
	items := f.lists[list]
	switch {
	case verb == "add":
		list, items = f.appendItem(target)
		index = len(items) - 1
	case index < 0 || index >= len(items):
		return ""
	case verb == "remove":
		items = slices.Delete(items, index, index+1)
		index = min(index, len(items)-1)
	case verb == "up" && index > 0:
		items[index], items[index-1] = items[index-1], items[index]
		index--
	case verb == "down" && index < len(items)-1:
		items[index], items[index+1] = items[index+1], items[index]
		index++
	}
	f.lists[list] = items
	return model.ItemPath(list, index) + map[string]string{"rules": ".limit", "costs": ".route"}[list]
}

func (f planForm) appendItem(kind string) (list string, items []url.Values) {
	if kind == "cost" {
		return "costs", append(f.lists["costs"], url.Values{"route": {""}, "cost": {"5"}})
	}
	baseName, rule := "rate", url.Values{"limit": {"100"}, "window": {"minute"}, "per": {"key"}}
	if kind == "quota" {
		baseName, rule = "monthly", url.Values{"limit": {"10,000"}, "window": {"month"}, "per": {"account"}}
	}
	taken := func(other url.Values) bool { return strings.EqualFold(other.Get("name"), rule.Get("name")) }
	rule.Set("name", baseName)
	for n := 2; slices.ContainsFunc(f.lists["rules"], taken); n++ {
		rule.Set("name", baseName+"-"+strconv.Itoa(n))
	}
	return "rules", append(f.lists["rules"], rule)
}

// rawPlan returns the plan before normalization, and the problems of fields that cannot be parsed.
func (f planForm) rawPlan() (model.Plan, model.Problems) {
	form := &ui.Form{Values: f.fields}
	plan := model.Plan{
		Name: form.Get("name"), Description: form.Get("description"), UpgradeURL: form.Get("upgrade_url"),
		Listed: form.Checked("listed"), Anonymous: form.Checked("anonymous"), MaxKeys: form.OptionalAmount("max_keys"),
	}
	for i, fields := range f.lists["rules"] {
		rule, err := parseRule(fields)
		plan.Rules = append(plan.Rules, rule)
		form.Problems.Add(model.ItemPath("rules", i), err)
	}
	for i, fields := range f.lists["costs"] {
		cost := &ui.Form{Values: fields}
		plan.Costs = append(plan.Costs, model.Cost{Route: cost.Get("route"), Cost: cost.Amount("cost")})
		form.Problems.Add(model.ItemPath("costs", i), cost.Problems.Err())
	}
	return plan, form.Problems
}

// normalizedPlan returns the validated plan, or [model.Problems] under the form's field names.
func (f planForm) normalizedPlan() (model.Plan, error) {
	plan, problems := f.rawPlan()
	problems.Add("", plan.Normalize())
	for i, problem := range problems { // all of a rule's routes are edited in one field
		if rule, _, isRoute := strings.Cut(problem.Field, ".routes["); isRoute {
			problems[i].Field, problems[i].Message = rule+".routes", "a route "+problem.Message
		}
	}
	return plan, problems.Err()
}

// parseRule ignores the fields that the editor hides for the rule's algorithm or unit.
func parseRule(fields url.Values) (model.Rule, error) {
	form := &ui.Form{Values: fields}
	rule := model.Rule{
		Name: form.Get("name"), Limit: form.Amount("limit"), Window: model.Window(form.Get("window")),
		Algorithm: limiter.Algorithm(form.Get("algorithm")), Per: limiter.Per(form.Get("per")), Counts: form.Get("counts"),
		OnFailure: limiter.OnFailure(form.Get("on_failure")), Mode: model.Mode(form.Get("mode")), Consistency: limiter.Consistency(form.Get("consistency")),
	}
	switch rule.Algorithm {
	case limiter.TokenBucket:
		rule.Burst = form.OptionalAmount("burst")
	case limiter.LeakyBucket:
		rule.MaxDelay = form.Get("max_delay")
	case limiter.Concurrency:
		rule.Window, rule.Counts, rule.Consistency = "", "", ""
	default:
	}
	if rule.Counts == consoleui.CountsUnit {
		rule.Counts = form.Get("unit")
		form.Problems.Add("unit", model.CleanName(&rule.Counts))
	}
	for route := range strings.Lines(form.Get("routes")) {
		route = strings.TrimSpace(route)
		if route != "" {
			rule.Routes = append(rule.Routes, route)
		}
	}
	return rule, form.Problems.Err()
}

// ruleDescriptions returns a sentence for each rule: its description, or its first problem.
func (f planForm) ruleDescriptions() (descriptions []string) {
	withCosts := model.Plan{Costs: make([]model.Cost, len(f.lists["costs"]))}
	for _, fields := range f.lists["rules"] {
		rule, err := parseRule(fields)
		rule.Name = "rule"
		single := model.Plan{Name: "plan", Rules: []model.Rule{rule}}
		if err := cmp.Or(err, single.Normalize()); err != nil {
			firstProblem, _, _ := strings.Cut(err.Error(), "\n")
			descriptions = append(descriptions, "Not yet a rule. "+ui.Capitalize(strings.TrimPrefix(firstProblem, "rules[0].")))
			continue
		}
		description := describe.Rule(&withCosts, &single.Rules[0])
		if single.Rules[0].InShadow() {
			description += ", in shadow"
		}
		descriptions = append(descriptions, description)
	}
	return descriptions
}

// newPlanForm fills a form from a plan. It is the inverse of [planForm.normalizedPlan].
func newPlanForm(plan *model.Plan) planForm {
	form := planForm{lists: map[string][]url.Values{}, fields: url.Values{
		"description": {plan.Description}, "upgrade_url": {plan.UpgradeURL}, "max_keys": {model.FormatOptionalAmount(plan.MaxKeys)},
		"listed": {ui.CheckboxValue(plan.Listed)}, "anonymous": {ui.CheckboxValue(plan.Anonymous)},
	}}
	for _, rule := range plan.Rules {
		form.lists["rules"] = append(form.lists["rules"], ruleValues(rule))
	}
	for _, cost := range plan.Costs {
		form.lists["costs"] = append(form.lists["costs"], url.Values{"route": {cost.Route}, "cost": {ui.Number(cost.Cost)}})
	}
	return form
}

var windowFillerWords = regexp.MustCompile(`^(an?|every) |,`)

func ruleValues(rule model.Rule) url.Values {
	fields := url.Values{
		"name": {rule.Name}, "limit": {ui.Number(rule.Limit)}, "per": {string(rule.Per)}, "routes": {strings.Join(rule.Routes, "\n")},
		"counts": {rule.Counts}, "burst": {model.FormatOptionalAmount(rule.Burst)}, "max_delay": {rule.MaxDelay},
		"on_failure": {string(rule.OnFailure)}, "mode": {string(rule.Mode)}, "consistency": {string(rule.Consistency)},
	}
	if rule.Window != "" {
		fields.Set("window", windowFillerWords.ReplaceAllString(describe.Window(rule.Window), ""))
	}
	// The default algorithm is left blank, so that it adapts when the operator changes the window.
	if rule.Algorithm != limiter.SlidingWindow && !rule.IsQuota() {
		fields.Set("algorithm", string(rule.Algorithm))
	}
	if limiter.IsUnit(rule.Counts) {
		fields.Set("counts", consoleui.CountsUnit)
		fields.Set("unit", rule.Counts)
	}
	return fields
}
