package ui

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// RuleName returns a rule's display name.
func RuleName(name string) string {
	switch name {
	case model.BudgetRule:
		return "key budget"
	case model.SpendBudgetRule:
		return "key spend budget"
	case model.BalanceRule:
		return "balance"
	}
	return name
}

// BudgetName returns the noun for one of a key's budget rules.
func BudgetName(rule string) string {
	return strings.TrimPrefix(RuleName(rule), "key ")
}

// LabelName names one value of a label: "model large", or "requests with no model".
func LabelName(label model.Label) string {
	if label.Value == "" {
		return "requests with no " + describe.Unit(label.Name)
	}
	return describe.Unit(label.Name) + " " + label.Value
}

// maxNamed limits how many blocked keys or values a page names for one limit.
const maxNamed = 5

// shortList returns "a and b", or "a, b, c, d, e and 2 more".
func shortList(names []string) string {
	if len(names) > maxNamed {
		names = append(slices.Clone(names[:maxNamed]), Number(int64(len(names)-maxNamed))+" more")
	}
	return english.WordSeries(names, "and")
}

func keyNames(names []string) string {
	return english.PluralWord(len(names), "the key", "the keys") + " " + shortList(names)
}
