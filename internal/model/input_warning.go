package model

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/quotaline/quotaline/limiter"
)

// MaxWarnings keeps the response to a large file readable.
const MaxWarnings = 100

// InputWarning points out valid input that may not mean what its writer intended.
type InputWarning struct {
	Field   string `json:"field" example:"plans[0].rules[1].window"`
	Message string `json:"message"`
	Line    int    `json:"line,omitempty" doc:"The line in the config file, if the field came from one"`
}

func (w InputWarning) String() string {
	return Problem(w).String()
}

// Warnings returns warnings about the plan as it was written, and skips invalid rules.
func (in *PlanInput) Warnings() (warnings []InputWarning) {
	add := func(field, message string) {
		if message != "" {
			warnings = append(warnings, InputWarning{Field: field, Message: message})
		}
	}
	for i, written := range in.Rules[:min(len(in.Rules), MaxRules)] {
		rule, _ := written.resolve(AnyCurrency)
		add(ItemPath("rules", i)+".window", rule.windowWarning())
		if len(in.Prices) == 0 && (isMoney(string(written.Limit)) || isMoney(string(written.Included))) {
			add(ItemPath("rules", i), `is in money, but the plan has no "prices", so it counts only the "spend" that checks send as a unit.`)
		}
		if _, period, _ := rule.Window.Parse(); rule.Included != nil && period == limiter.Day {
			add(ItemPath("rules", i)+".included", "raises alerts and shows on pages, but the bill has overage only for monthly quotas.")
		}
	}
	if len(in.Prices) > 0 && !slices.ContainsFunc(in.Prices, func(p PriceInput) bool { return p.MatchesAll() }) {
		add("prices", `a check that matches none of these is free. To price it, end the list with a price that has no "when" or "route".`)
	}
	return append(warnings, in.misspeltUnitWarnings()...)
}

// misspeltUnitWarnings points out a priced unit that differs by one letter from the unit of a rule or an
// earlier price. Checks would not send the misspelt unit, so the unit that they do send would be free.
func (in *PlanInput) misspeltUnitWarnings() (warnings []InputWarning) {
	var known []string
	for _, rule := range in.Rules[:min(len(in.Rules), MaxRules)] {
		if IsName(rule.Counts) {
			known = append(known, Fold(rule.Counts))
		}
	}
	for i, price := range in.Prices[:min(len(in.Prices), MaxPrices)] {
		earlier := known
		for _, written := range slices.Sorted(maps.Keys(price.PerMillion)) {
			unit := Fold(written)
			if !IsName(unit) || slices.Contains(known, unit) || len(known) >= MaxRules+limiter.MaxPricedUnits {
				continue
			}
			if j := slices.IndexFunc(earlier, func(other string) bool { return levenshtein.ComputeDistance(unit, other) == 1 }); j >= 0 {
				warnings = append(warnings, InputWarning{
					Field:   ItemPath("prices", i) + ".per_million",
					Message: fmt.Sprintf("names the unit %q, where the plan also has %q. If they are one unit, spell it alike, or that price leaves it free.", unit, earlier[j]),
				})
			}
			known = append(known, unit)
		}
	}
	return warnings
}

var lastWord = regexp.MustCompile(`[a-z]+$`)

// windowWarning explains a window such as "week" or "1 day", which reads like a
// calendar period but is a duration.
func (r Rule) windowWarning() string {
	written := strings.TrimSpace(string(r.Window))
	length, _, _ := r.Window.Parse() // The length is 0 for a calendar period or an invalid window.
	unit := lastWord.FindString(Fold(written))
	weeks, days := durationUnits[0], durationUnits[1]
	soundsLikeCalendar := slices.Contains(weeks.spellings, unit) || (slices.Contains(days.spellings, unit) && length == day)
	if !soundsLikeCalendar || r.Normalize() != nil {
		return ""
	}
	return fmt.Sprintf(`%q makes the rule %q a %s of %s, counted per %s, which does not follow the calendar. `+
		`Only "day" and "month" do, and count per account by default. Write %q if this is what you mean.`,
		written, r.Name, strings.ReplaceAll(string(r.Algorithm), "_", " "), r.Window, r.Per, r.Window)
}
