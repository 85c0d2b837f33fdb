package consoleui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/ui"
)

// shownAsRateLimit is a hidden field that tells which section a rule is in while it is being typed.
const shownAsRateLimit = "shown_as_rate_limit"

// EditedRule is what the editor knows about a rule besides the values of its fields.
type EditedRule struct {
	// Index is the rule's place in the plan, which has one list for both rate limits and quotas.
	Index int
	// Name is the name that the rule will be saved with, even if its field is empty.
	Name    string
	IsQuota bool
	// Problem is the first reason why the rule is not valid, if there is one.
	Problem *model.Problem
}

func (r EditedRule) path(name string) string {
	return model.ItemPath("rules", r.Index) + "." + name
}

func (r EditedRule) field(field ui.Field) ui.Field {
	return listItemField("rules", r.Index, field)
}

func (r EditedRule) windowField() ui.Field {
	if r.IsQuota {
		return r.field(quotaPeriodField)
	}
	return r.field(windowField)
}

func (r EditedRule) sentenceFields() []ui.Field {
	return []ui.Field{r.field(limitField), r.field(countsField), r.field(unitField), r.windowField(), r.field(perField)}
}

// section returns either the quotas or the rate limits.
func (e PlanEditor) section(quotas bool) []EditedRule {
	return slices.DeleteFunc(slices.Clone(e.Rules), func(rule EditedRule) bool { return rule.IsQuota != quotas })
}

func (e PlanEditor) limitField(rule EditedRule) ui.Field {
	field := rule.field(limitField)
	if e.Get(rule.path(includedField.Name)) != "" {
		field.Placeholder = "unlimited"
	}
	return field
}

// countsField offers the units that the plan already has, so that nobody needs to spell them again.
func (e PlanEditor) countsField(rule EditedRule) ui.Field {
	field := rule.field(countsField)
	field.Options = []ui.Option{{Value: limiter.CountsCost, Label: "points"}, {Value: limiter.CountsRequests, Label: "requests"}}
	if e.CostCount == 0 { // A request is then one point, unless its check says otherwise.
		field.Options[0].Label, field.Options[1].Label = "requests", "requests, ignoring points"
	}
	for _, unit := range e.units(rule) {
		field.Options = append(field.Options, ui.Option{Value: unit, Label: describe.Unit(unit)})
	}
	field.Options = append(field.Options, ui.Option{Value: limiter.UnitSpend, Label: "spend"}, ui.Option{Value: CountsUnit, Label: "of another unit:"})
	return field
}

func (e PlanEditor) units(rule EditedRule) []string {
	units := e.Draft.PricedUnits()
	units = append(units[:min(len(units), limiter.MaxPricedUnits)], "tokens", e.Get(rule.path(countsField.Name)))
	for _, other := range e.Draft.Rules {
		units = append(units, other.Counts)
	}
	slices.Sort(units)
	return slices.DeleteFunc(slices.Compact(units), func(unit string) bool {
		return unit == "" || unit == CountsUnit || unit == limiter.UnitSpend || !limiter.IsUnit(unit)
	})
}

// ruleOptionFields are the fields in a rule's collapsible Options section.
type ruleOptionFields struct {
	general, labels, behaviour []ui.Field
}

func (o ruleOptionFields) all() []ui.Field {
	return slices.Concat(o.general, o.labels, o.behaviour)
}

// optionFields leaves out what does not apply to the rule's kind.
func (e PlanEditor) optionFields(rule EditedRule) ruleOptionFields {
	name := ruleNameField
	if saved := e.Get(rule.path("former_name")); saved != "" {
		name.Optional, name.Placeholder, name.Help = false, saved, "Customers see it. Renaming resets the rule's counters, and keeps its overrides."
	}
	general := []ui.Field{name, routesField}
	if rule.IsQuota || e.Get(rule.path(includedField.Name)) != "" {
		general = append(general, includedField)
	}
	behaviour := []ui.Field{modeField, onFailureField}
	if !rule.IsQuota {
		behaviour = slices.Concat([]ui.Field{algorithmField}, algorithmOptions, []ui.Field{modeField, consistencyField, onFailureField})
	}
	return ruleOptionFields{
		general:   listItemFields("rules", rule.Index, general),
		labels:    listItemFields("rules", rule.Index, labelOptions),
		behaviour: listItemFields("rules", rule.Index, behaviour),
	}
}

// ruleFields returns all of a rule's fields, in the order of the page.
func (e PlanEditor) ruleFields(rule EditedRule) []ui.Field {
	return append(rule.sentenceFields(), e.optionFields(rule).all()...)
}

// settings returns a phrase for the rule's name, and for each of its options that is not the default.
// It reads the fields as they were typed, so that it also describes a rule that is not valid yet.
func (e PlanEditor) settings(rule EditedRule) []string {
	const maxLength = 40
	settings := []string{"named " + model.Shorten(rule.Name, maxLength)}
	value := func(name string) string { return strings.TrimSpace(e.Get(rule.path(name))) }
	add := func(format, name string, defaults ...string) {
		if text := value(name); text != "" && !slices.Contains(defaults, text) {
			first, rest, _ := strings.Cut(text, "\n")
			first = model.Shorten(strings.TrimSpace(first), maxLength)
			if more := len(strings.FieldsFunc(rest, func(r rune) bool { return r == '\r' || r == '\n' })); more > 0 {
				first += fmt.Sprintf(" and %d more", more)
			}
			settings = append(settings, fmt.Sprintf(format, first))
		}
	}
	add("on %s", "routes")
	add("%s included", "included")
	add("when %s", "when")
	add("by %s", "by")
	add("limit for %s", "limits")
	algorithm := limiter.Algorithm(value("algorithm"))
	if algorithm != "" && !rule.IsQuota {
		settings = append(settings, strings.ReplaceAll(string(algorithm), "_", " "))
	}
	if algorithm == limiter.TokenBucket {
		add("bursts of %s", "burst")
	}
	if algorithm == limiter.LeakyBucket {
		add("delays up to %s", "max_delay")
	}
	if algorithm != limiter.Concurrency {
		add("%s", "consistency", string(limiter.Exact))
	}
	add("fails %s", "on_failure", string(limiter.FailOpen))
	return settings
}
