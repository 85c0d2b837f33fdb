package console

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// The editor writes a selector or a map of amounts as lines such as `model = large, huge` and `large = 1,000`.
// It also reads colons for equals signs, and commas for line breaks. A label's value may hold any of
// these, and is then written in double quotes.

const quotedText = `"(?:[^"\\\n]|\\.)*"`

var (
	selectorItem = regexp.MustCompile(`(?:` + quotedText + `|[^,\n])+`)
	amountItem   = regexp.MustCompile(`(?:` + quotedText + `|\d,\d|[^,\n])+`)

	// After the first item of a line, a colon needs a space to end a name, so that llama3:8b is a value.
	firstLabelName = regexp.MustCompile(`^([^"=:]*)[=:]`)
	laterLabelName = regexp.MustCompile(`^([^"=:]*)(?:=|:\s)`)
	namedAmount    = regexp.MustCompile(`^(.*)[=:]([^"=:]*)$`)
)

func formatSelector(selector model.Selector) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(selector)) {
		values := make([]string, len(selector[name]))
		for i, value := range selector[name] {
			values[i] = quoteIfNeeded(value)
		}
		lines = append(lines, name+" = "+strings.Join(values, ", "))
	}
	return strings.Join(lines, "\n")
}

func parseSelector(text string) (model.Selector, error) {
	selector := model.Selector{}
	for line := range strings.Lines(text) {
		name, namePattern := "", firstLabelName
		for _, item := range findItems(selectorItem, line) {
			if match := namePattern.FindStringSubmatch(item); match != nil {
				name = model.Fold(strings.TrimSpace(match[1]))
				item = strings.TrimPrefix(item, match[0])
			}
			if name == "" {
				return nil, fmt.Errorf("%.40q needs a name and a value, as in model = large", item)
			}
			value, err := unquote(item)
			if err != nil {
				return nil, err
			}
			selector[name] = append(selector[name], value)
			namePattern = laterLabelName
		}
	}
	return selector, nil
}

func formatAmounts(amounts map[string]int64, format func(int64) string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		lines = append(lines, quoteIfNeeded(name)+" = "+format(amounts[name]))
	}
	return strings.Join(lines, "\n")
}

// parseAmounts splits text into names and their amounts. An error shows the example.
func parseAmounts(text, example string, read func(string) model.AmountText) (map[string]model.AmountText, error) {
	amounts := map[string]model.AmountText{}
	for _, item := range findItems(amountItem, text) {
		match := namedAmount.FindStringSubmatch(item)
		if match == nil {
			return nil, fmt.Errorf("%.40q needs a name and an amount, as in %s", item, example)
		}
		name, err := unquote(match[1])
		if err != nil {
			return nil, err
		}
		if _, twice := amounts[name]; twice {
			return nil, fmt.Errorf("%.80q appears twice", name)
		}
		amounts[name] = read(match[2])
	}
	return amounts, nil
}

func findItems(pattern *regexp.Regexp, text string) (items []string) {
	for _, item := range pattern.FindAllString(text, -1) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func quoteIfNeeded(value string) string {
	quoted := strconv.Quote(value)
	hasEscapes := quoted != `"`+value+`"`
	if hasEscapes || value != strings.TrimSpace(value) || strings.ContainsAny(value, ",=:") {
		return quoted
	}
	return value
}

func unquote(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, `"`) {
		return text, nil
	}
	value, err := strconv.Unquote(text)
	if err != nil {
		return "", fmt.Errorf(`%.40s must end with its closing quote; inside quotes, write \" for " and \\ for \`, text)
	}
	return value, nil
}
