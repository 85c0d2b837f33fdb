package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// ruleNames returns the name of each rule, and makes a unique one for each new rule that has none.
func (f planForm) ruleNames() []string {
	rules := f.lists["rules"]
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = givenName(rule)
	}
	indexOf := func(name string) int {
		return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	for i, rule := range rules {
		if names[i] != "" {
			continue
		}
		base := defaultRuleName(rule)
		if other := indexOf(base); other >= 0 && rules[other].Get("per") != rule.Get("per") && model.IsName(rule.Get("per")) {
			base += "-per-" + rule.Get("per")
		}
		name := base
		for n := 2; indexOf(name) >= 0; n++ {
			name = fmt.Sprint(base, "-", n)
		}
		names[i] = name
	}
	return names
}

// givenName returns the name that was typed. If that is empty, a saved rule keeps its name, because its
// counters and overrides depend on it.
func givenName(rule url.Values) string {
	return cmp.Or(strings.TrimSpace(rule.Get("name")), rule.Get("former_name"))
}

// generatedNames returns the names that [planForm.ruleNames] made up for unnamed rules.
func (f planForm) generatedNames() (names []string) {
	for i, name := range f.ruleNames() {
		if givenName(f.lists["rules"][i]) == "" {
			names = append(names, name)
		}
	}
	return names
}

// clearNames empties the name of each new rule that has one of these names.
func (f planForm) clearNames(names []string) {
	for _, rule := range f.lists["rules"] {
		if rule.Get("former_name") == "" && slices.Contains(names, rule.Get("name")) {
			rule.Del("name")
		}
	}
}

// defaultRuleName returns a name such as "per-minute", "tokens-per-hour" or "monthly-tokens". It leaves
// out the limit, which is likely to change.
func defaultRuleName(rule url.Values) string {
	unit := unitInName(rule)
	length, period, _ := model.Window(rule.Get("window")).Parse()
	var words []string
	switch {
	case limiter.Algorithm(rule.Get("algorithm")) == limiter.Concurrency:
		words = []string{"concurrent"}
	case period == limiter.Day:
		words = []string{"daily", unit}
	case period == limiter.Month:
		words = []string{"monthly", unit}
	case length == 0:
		words = []string{unit, "rate"}
	default:
		words = append([]string{unit, "per"}, strings.Fields(ui.DurationName(length))...)
	}
	return strings.Trim(strings.Join(words, "-"), "-")
}

// unitInName returns the unit that a rule counts, or "" if it counts requests or points.
func unitInName(rule url.Values) string {
	const maxLength = 20 // With the longest window and suffixes, the name is then still valid.
	unit := rule.Get("counts")
	if unit == consoleui.CountsUnit {
		unit = model.Fold(strings.TrimSpace(rule.Get("unit")))
	}
	if !model.IsName(unit) || !limiter.IsUnit(unit) {
		return ""
	}
	return strings.ReplaceAll(unit[:min(len(unit), maxLength)], "_", "-")
}
