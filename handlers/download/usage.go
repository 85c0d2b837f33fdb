package download

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// Usage writes the series of a selection as CSV. Filters and units have columns only if there are any.
func Usage(selection *report.Selection, within report.Range) (File, error) {
	var name model.KeyName
	if selection.Subject.Account() != nil {
		name = selection.Subject.Name()
	}
	history := &selection.History
	filterHeader, filterCells := filterColumns(selection.Filter())
	units := largestUnits(history.Units)
	rows := [][]string{slices.Concat([]string{"start", "end", "account", "key", "allowed", "refused", "cost"}, filterHeader, units.header())}
	for i, point := range history.Series {
		step := history.StepOf(i)
		rows = append(rows, slices.Concat([]string{
			step.Start.Format(time.RFC3339), step.End.Format(time.RFC3339), escapeFormula(name.Account), escapeFormula(name.Key),
			number(point.Allowed), number(point.Refused), number(point.Cost),
		}, filterCells, units.cells(point.Units)))
	}
	parts := []string{"usage", name.Account, name.Key, cmp.Or(string(within.Preset), within.Start.In(within.Zone).Format(time.DateOnly))}
	return csvFile(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-"), slices.Values(rows))
}

func filterColumns(filter model.UsageFilter) (header, cells []string) {
	add := func(column, value string) {
		if value != "" {
			header = append(header, column)
			cells = append(cells, escapeFormula(value))
		}
	}
	add("endpoint", filter.Endpoint)
	add("rule", filter.Rule)
	for _, label := range filter.Labels {
		add("labels."+label.Name, label.Value)
	}
	return header, cells
}
