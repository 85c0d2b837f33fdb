package consoleui

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// fields returns the editor's fields in the order of the page.
func (e PlanEditor) fields() []ui.Field {
	fields := append([]ui.Field{nameField, descriptionField}, planOptions...)
	for _, rule := range slices.Concat(e.section(false), e.section(true)) {
		fields = append(fields, e.ruleFields(rule)...)
	}
	for i := range e.Prices {
		fields = append(fields, e.priceFields(i)...)
	}
	fields = append(fields, prepaidField)
	for i := range e.CostCount {
		fields = append(fields, costFields(i)...)
	}
	return fields
}

// SortProblems puts the form's problems in the order of their fields, after any that have no field.
func (e PlanEditor) SortProblems() {
	fields := e.fields()
	slices.SortStableFunc(e.Problems, func(a, b model.Problem) int {
		return cmp.Compare(indexOfField(fields, a.Field), indexOfField(fields, b.Field))
	})
}

func indexOfField(fields []ui.Field, name string) int {
	return slices.IndexFunc(fields, func(field ui.Field) bool { return field.Name == name })
}

// hasErrors reports whether one of the fields has a problem, so that their collapsed section must open.
func (e PlanEditor) hasErrors(fields []ui.Field) bool {
	return slices.ContainsFunc(fields, func(field ui.Field) bool { return e.Problems.MessageFor(field.Name) != "" })
}

// itemLabel numbers an item within its section, as in "Quota 2".
func (e PlanEditor) itemLabel(list string, index int) string {
	switch {
	case list == "prices":
		return fmt.Sprint("Price ", index+1)
	case list == "costs":
		return fmt.Sprint("Route ", index+1)
	case index >= len(e.Rules):
		return "Rule"
	}
	noun, isQuota := "Rate limit", e.Rules[index].IsQuota
	if isQuota {
		noun = "Quota"
	}
	return fmt.Sprint(noun, " ", 1+slices.IndexFunc(e.section(isQuota), func(rule EditedRule) bool { return rule.Index == index }))
}

var itemPathPattern = regexp.MustCompile(`^(rules|costs|prices)\[(\d+)\]`)

// fieldLabel returns a field's label for the error summary, such as "Quota 2, limit", or "" if the page
// has no such field or item.
func (e PlanEditor) fieldLabel(name string) string {
	var label string
	fields := e.fields()
	if i := indexOfField(fields, name); i >= 0 {
		label = fields[i].Label
	}
	item := itemPathPattern.FindStringSubmatch(name)
	if item == nil {
		return label
	}
	index, _ := strconv.Atoi(item[2])
	if label == "" {
		return e.itemLabel(item[1], index)
	}
	return e.itemLabel(item[1], index) + ", " + strings.ToLower(label[:1]) + label[1:]
}

// itemProblemText returns a message after the label of its field, which is one of an item's fields.
func itemProblemText(fields []ui.Field, name, message string) string {
	if i := indexOfField(fields, name); i >= 0 {
		return fields[i].Label + ": " + ui.Sentence(message)
	}
	return ui.Sentence(message)
}

// warningText names the warning's field, unless the message names its rule itself.
func (e PlanEditor) warningText(warning model.InputWarning) string {
	if strings.HasSuffix(warning.Field, ".window") {
		return warning.Message
	}
	return cmp.Or(e.fieldLabel(warning.Field), "Prices") + ": " + warning.Message
}
