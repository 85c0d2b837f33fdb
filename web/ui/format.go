package ui

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// Tone is an element's status colour. The text beside it must convey the same status.
type Tone string

// The tones.
const (
	Neutral Tone = "neutral"
	Good    Tone = "good"
	Warn    Tone = "warn"
	Bad     Tone = "bad"
)

// Number formats 10000 as "10,000".
func Number(n int64) string {
	return model.FormatAmount(n)
}

// Count formats a number with its noun: "1 key", "2 keys".
func Count(n int64, noun string) string {
	return describe.Count(n, noun)
}

// Percent formats a fraction as a percentage. It never rounds to 0% or to 100%.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", share*100), ".0") + "%"
}

// Capitalize turns an error's message into a sentence.
func Capitalize(message string) string {
	if message == "" {
		return ""
	}
	_, size := utf8.DecodeRuneInString(message)
	return strings.ToUpper(message[:size]) + strings.TrimSuffix(message[size:], ".") + "."
}

// RuleName returns a rule's display name.
func RuleName(name string) string {
	if name == model.BudgetRule {
		return "key budget"
	}
	return name
}
