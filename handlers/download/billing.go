package download

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// Billing writes the billing export as "csv" or, by default, as "json".
func Billing(billing report.Billing, format string) (File, error) {
	name := "billing-" + string(billing.Period)
	rows := billingRows
	if label := billing.By.Label(); label != "" {
		name, rows = name+"-by-"+label, groupRows
	}
	switch model.Fold(strings.TrimSpace(format)) {
	case "csv":
		return csvFile(name, rows(billing.Lines))
	case "json", "":
		body, err := json.Marshal(billing)
		return File{ContentType: "application/json", Disposition: attachment(name + ".json"), Body: body}, err
	}
	return File{}, model.Invalid("format", "must be json or csv")
}

// billingRows gives each quota two columns and each unit one, so that each billing line is one row and the sum of a
// column counts nothing twice. Version 0.1.0 had the columns up to the last quota's, so new columns must follow them.
func billingRows(lines []model.BillingLine) iter.Seq[[]string] {
	quotas, units, money := quotaNames(lines), unitColumnsOf(lines), moneyColumnsOf(lines)
	header := []string{"account", "display_name", "plan", "time_zone", "start", "end", "allowed", "refused", "cost"}
	for _, name := range quotas {
		header = append(header, escapeFormula(name+"_limit"), escapeFormula(name+"_used"))
	}
	header = append(header, "exact", "inexact_reason", "unconfirmed", "uncertain", "uncertain_refusals", "final", "plans", "external_id")
	return func(yield func([]string) bool) {
		if !yield(slices.Concat(header, money.header(), units.header())) {
			return
		}
		for i := range lines {
			line := &lines[i]
			if !yield(slices.Concat(billingRow(line, quotas), money.cells(line), units.cells(line.Units))) {
				return
			}
		}
	}
}

// groupRows has a row for each line and group, and one of zeros for an idle line. It leaves out the figures
// that only a whole line has, so that the sum of a column still counts nothing twice.
func groupRows(lines []model.BillingLine) iter.Seq[[]string] {
	units := unitColumnsOf(lines)
	header := []string{"account", "display_name", "plan", "time_zone", "start", "end", "allowed", "refused", "cost", "group", "exact", "final", "external_id"}
	return func(yield func([]string) bool) {
		if !yield(append(header, units.header()...)) {
			return
		}
		for i := range lines {
			line, groups := &lines[i], lines[i].Groups
			if len(groups) == 0 {
				groups = []model.Group{{Name: model.Unknown}}
			}
			for _, group := range groups {
				cells := []string{escapeFormula(group.Name), strconv.FormatBool(line.Exact), strconv.FormatBool(line.Final), escapeFormula(line.ExternalID)}
				if !yield(slices.Concat(leadingCells(line, group.Tally), cells, units.cells(group.Units))) {
					return
				}
			}
		}
	}
}

// quotaNames returns the names of all quotas, sorted.
func quotaNames(lines []model.BillingLine) []string {
	names := map[string]bool{}
	for _, line := range lines {
		for _, quota := range line.Quotas {
			names[model.Fold(quota.Rule)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func leadingCells(line *model.BillingLine, tally model.Tally) []string {
	return []string{
		escapeFormula(line.Account), escapeFormula(line.DisplayName), escapeFormula(line.Plan), line.TimeZone,
		line.Start.Format(time.RFC3339), line.End.Format(time.RFC3339), number(tally.Allowed), number(tally.Refused), number(tally.Cost),
	}
}

func billingRow(line *model.BillingLine, quotas []string) []string {
	quotaCells := make([]string, 2*len(quotas))
	for _, quota := range line.Quotas {
		i, _ := slices.BinarySearch(quotas, model.Fold(quota.Rule))
		quotaCells[2*i], quotaCells[2*i+1] = number(quota.Limit), number(quota.Used)
	}
	plans := make([]string, len(line.Plans))
	for i, span := range line.Plans {
		plans[i] = fmt.Sprintf("%s %s/%s", span.Plan, span.From.Format(time.RFC3339), span.To.Format(time.RFC3339))
	}
	return slices.Concat(leadingCells(line, line.Tally), quotaCells, []string{
		strconv.FormatBool(line.Exact), string(line.InexactReason), number(line.Unconfirmed), number(line.Uncertain),
		number(line.UncertainRefusals), strconv.FormatBool(line.Final), escapeFormula(strings.Join(plans, "; ")),
		escapeFormula(line.ExternalID),
	})
}
