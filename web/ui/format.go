package ui

import (
	"fmt"
	"strings"
	"time"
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

// Sentence turns an error's message into a sentence, with a capital letter and a full stop.
func Sentence(message string) string {
	if message == "" {
		return ""
	}
	return upperFirst(strings.TrimSuffix(message, ".")) + "."
}

func upperFirst(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// Money formats millionths without the decimals that would be noise: "$12.34", "$0.0123" or "$0.000012".
// It rounds towards zero, so that it never shows more than there is, but never to zero.
func Money(currency model.Currency, millionths int64) string {
	const whole, cent = 1_000_000, 10_000
	switch size := max(millionths, -millionths); {
	case size >= whole:
		millionths -= millionths % cent
	case size >= cent:
		millionths -= millionths % (cent / 100)
	}
	return currency.Format(millionths)
}

// Amount formats a measured amount, such as what is used or left, without its unit. Limits are
// exact, so they take [model.Measure.Format].
func Amount(measure model.Measure, amount int64) string {
	if measure.IsMoney() {
		return Money(measure.Currency, amount)
	}
	return Number(amount)
}

// Quantity is like [Amount], with the unit: "5 output tokens".
func Quantity(measure model.Measure, amount int64) string {
	if measure.IsMoney() {
		return Money(measure.Currency, amount)
	}
	return describe.Quantity(measure, amount)
}

// Fraction formats usage against a limit: "3 of 10", "3 of 10 output tokens" or "$2.50 of $10".
func Fraction(measure model.Measure, used, limit int64) string {
	if used == limit {
		return measure.Format(used) + " of " + describe.Quantity(measure, limit)
	}
	return Amount(measure, used) + " of " + describe.Quantity(measure, limit)
}

// MoneyHelp returns a sentence, after a space, that says for which of the rules an amount is money. It may be empty.
func MoneyHelp(plan *model.Plan, rules []model.Rule) string {
	var names []string
	for _, rule := range rules {
		if plan.IsMoney(rule.Counts) {
			names = append(names, rule.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " For " + shortList(names) + " it is money, as in " + MoneyExample(plan.Currency) + "."
}

// MoneyExample shows how money is typed.
func MoneyExample(currency model.Currency) string {
	return currency.Format(12_500_000)
}

// DurationName writes an exact duration so that it can follow "per" or "each": "minute" or "5 minutes".
func DurationName(d time.Duration) string {
	count, unit := model.InLargestUnit(d)
	if count == 1 {
		return unit.Name()
	}
	return fmt.Sprintf("%d %ss", count, unit.Name())
}

// RoughDuration rounds an estimate to one unit: "9 days".
func RoughDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "less than a minute"
	case d.Round(time.Minute) < time.Hour:
		return Count(int64(d.Round(time.Minute)/time.Minute), "minute")
	case d < 2*day:
		return Count(int64(d.Round(time.Hour)/time.Hour), "hour")
	}
	return Count(int64(d.Round(day)/day), "day")
}
