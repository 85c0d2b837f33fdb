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

// planForm is a plan as it was typed: its own fields, and those of each rule and cost.
type planForm struct {
	fields url.Values
	lists  map[string][]url.Values
}

var itemField = regexp.MustCompile(`^(rules|costs)\[(\d{1,3})\]\.(\w+)$`)

func planFormOf(values url.Values) planForm {
	form := planForm{fields: url.Values{}, lists: map[string][]url.Values{}}
	for name, value := range values {
		item := itemField.FindStringSubmatch(name)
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

// flat is the inverse of planFormOf.
func (f planForm) flat() *ui.Form {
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

// baseOn notes which version the form is an edit of, and what each rule is called there.
func (f planForm) baseOn(version *model.PlanVersion, formerNames []string) {
	f.fields.Set("name", version.Name)
	f.fields.Set("version", strconv.FormatInt(version.Version, 10))
	f.fields.Set("saved_at", strconv.FormatInt(version.SavedAt.Unix(), 10))
	for i, name := range formerNames {
		f.lists["rules"][i].Set("former_name", name)
	}
}

// isBasedOn goes by the time too, since a plan that is deleted and made again repeats
// its numbers. A page of an older instance does not send the time.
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

// rearrange carries out "add rule" or "up costs 2", and returns the field to go on with.
func (f planForm) rearrange(action string) (focus string) {
	verb, target, _ := strings.Cut(action, " ")
	list, number, _ := strings.Cut(target, " ")
	index, _ := strconv.Atoi(number)
	items := f.lists[list]
	switch {
	case verb == "add":
		list, items = f.add(target)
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

func (f planForm) add(what string) (list string, items []url.Values) {
	if what == "cost" {
		return "costs", append(f.lists["costs"], url.Values{"route": {""}, "cost": {"5"}})
	}
	stem, rule := "rate", url.Values{"limit": {"100"}, "window": {"minute"}, "per": {"key"}}
	if what == "quota" {
		stem, rule = "monthly", url.Values{"limit": {"10,000"}, "window": {"month"}, "per": {"account"}}
	}
	taken := func(other url.Values) bool { return strings.EqualFold(other.Get("name"), rule.Get("name")) }
	rule.Set("name", stem)
	for n := 2; slices.ContainsFunc(f.lists["rules"], taken); n++ {
		rule.Set("name", stem+"-"+strconv.Itoa(n))
	}
	return "rules", append(f.lists["rules"], rule)
}

// asTyped returns the plan before it is normalized, and the fields that are unreadable.
func (f planForm) asTyped() (model.Plan, model.Problems) {
	form := &ui.Form{Values: f.fields}
	plan := model.Plan{
		Name: form.Get("name"), Description: form.Get("description"), UpgradeURL: form.Get("upgrade_url"),
		Listed: form.Checked("listed"), Anonymous: form.Checked("anonymous"), MaxKeys: form.OptionalAmount("max_keys"),
	}
	for i, fields := range f.lists["rules"] {
		rule, err := ruleOf(fields)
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

// plan returns the normalized plan. The error is [model.Problems], named as the form's fields.
func (f planForm) plan() (model.Plan, error) {
	plan, problems := f.asTyped()
	problems.Add("", plan.Normalize())
	for i, problem := range problems { // a rule's routes share one field
		if rule, _, isRoute := strings.Cut(problem.Field, ".routes["); isRoute {
			problems[i].Field, problems[i].Message = rule+".routes", "a route "+problem.Message
		}
	}
	return plan, problems.Err()
}

// ruleOf leaves out the fields that the editor hides under the rule's other choices.
func ruleOf(fields url.Values) (model.Rule, error) {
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
		if route = strings.TrimSpace(route); route != "" {
			rule.Routes = append(rule.Routes, route)
		}
	}
	return rule, form.Problems.Err()
}

// sentences reads each rule aloud, as far as it can be read yet.
func (f planForm) sentences() (sentences []string) {
	priced := model.Plan{Costs: make([]model.Cost, len(f.lists["costs"]))}
	for _, fields := range f.lists["rules"] {
		rule, err := ruleOf(fields)
		rule.Name = "rule"
		alone := model.Plan{Name: "plan", Rules: []model.Rule{rule}}
		if err := cmp.Or(err, alone.Normalize()); err != nil {
			sentences = append(sentences, "Not yet a rule. "+ui.Capitalize(strings.TrimPrefix(strings.Split(err.Error(), "\n")[0], "rules[0].")))
		} else if alone.Rules[0].InShadow() {
			sentences = append(sentences, describe.Rule(&priced, &alone.Rules[0])+", in shadow")
		} else {
			sentences = append(sentences, describe.Rule(&priced, &alone.Rules[0]))
		}
	}
	return sentences
}

// typedPlan is the inverse of planForm.plan.
func typedPlan(plan *model.Plan) planForm {
	form := planForm{lists: map[string][]url.Values{}, fields: url.Values{
		"description": {plan.Description}, "upgrade_url": {plan.UpgradeURL}, "max_keys": {model.FormatOptionalAmount(plan.MaxKeys)},
		"listed": {ui.CheckedText(plan.Listed)}, "anonymous": {ui.CheckedText(plan.Anonymous)},
	}}
	for _, rule := range plan.Rules {
		form.lists["rules"] = append(form.lists["rules"], typedRule(rule))
	}
	for _, cost := range plan.Costs {
		form.lists["costs"] = append(form.lists["costs"], url.Values{"route": {cost.Route}, "cost": {ui.Number(cost.Cost)}})
	}
	return form
}

var windowFillers = regexp.MustCompile(`^(an?|every) |,`)

func typedRule(rule model.Rule) url.Values {
	fields := url.Values{
		"name": {rule.Name}, "limit": {ui.Number(rule.Limit)}, "per": {string(rule.Per)}, "routes": {strings.Join(rule.Routes, "\n")},
		"counts": {rule.Counts}, "burst": {model.FormatOptionalAmount(rule.Burst)}, "max_delay": {rule.MaxDelay},
		"on_failure": {string(rule.OnFailure)}, "mode": {string(rule.Mode)}, "consistency": {string(rule.Consistency)},
	}
	if rule.Window != "" {
		fields.Set("window", windowFillers.ReplaceAllString(describe.Window(rule.Window), ""))
	}
	// A default stays unsaid, so that it can follow a new window.
	if rule.Algorithm != limiter.SlidingWindow && !rule.IsQuota() {
		fields.Set("algorithm", string(rule.Algorithm))
	}
	if rule.Counts != limiter.CountsCost && rule.Counts != limiter.CountsRequests {
		fields.Set("counts", consoleui.CountsUnit)
		fields.Set("unit", rule.Counts)
	}
	return fields
}
