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

// maxUnitColumns bounds the width of a CSV file, since every account can have units of its own.
const maxUnitColumns = 200

// Billing writes the billing export as "csv" or, by default, as "json".
func Billing(billing report.Billing, format string) (File, error) {
	name := "billing-" + string(billing.Period)
	switch model.Fold(strings.TrimSpace(format)) {
	case "csv":
		return csvFile(name, billingRows(billing.Lines))
	case "json", "":
		body, err := json.Marshal(billing)
		return File{ContentType: "application/json", Disposition: attachment(name + ".json"), Body: body}, err
	}
	return File{}, model.Invalid("format", "must be json or csv")
}

// billingRows gives each quota two columns and each unit one, so that each billing line is one row and
// the sum of a column counts nothing twice. The columns up to the last quota's are released, and keep their places.
func billingRows(lines []model.BillingLine) iter.Seq[[]string] {
	quotas, units := columnNames(lines)
	header := []string{"account", "display_name", "plan", "time_zone", "start", "end", "allowed", "refused", "cost"}
	for _, name := range quotas {
		header = append(header, escapeFormula(name+"_limit"), escapeFormula(name+"_used"))
	}
	header = append(header, "exact", "inexact_reason", "unconfirmed", "uncertain", "uncertain_refusals", "final", "plans", "external_id")
	for _, name := range units {
		header = append(header, "units."+name)
	}
	return func(yield func([]string) bool) {
		more := yield(header)
		for i := 0; more && i < len(lines); i++ {
			more = yield(billingRow(&lines[i], quotas, units))
		}
	}
}

// columnNames returns the names of all quotas, and of the units that get a column, sorted.
func columnNames(lines []model.BillingLine) (quotas, units []string) {
	quotaNames, unitTotals := map[string]bool{}, model.Units{}
	for _, line := range lines {
		for _, quota := range line.Quotas {
			quotaNames[model.Fold(quota.Rule)] = true
		}
		for unit, total := range line.Units {
			unitTotals.Add(unit, total)
		}
	}
	units = unitTotals.Largest(maxUnitColumns)
	if len(units) < len(unitTotals) {
		units = append(units, model.Other)
	}
	slices.Sort(units)
	return slices.Sorted(maps.Keys(quotaNames)), slices.Compact(units)
}

func billingRow(line *model.BillingLine, quotas, units []string) []string {
	quotaCells, unitCells := make([]string, 2*len(quotas)), make([]string, len(units))
	for _, quota := range line.Quotas {
		i, _ := slices.BinarySearch(quotas, model.Fold(quota.Rule))
		quotaCells[2*i], quotaCells[2*i+1] = number(quota.Limit), number(quota.Used)
	}
	totals := map[int]int64{} // by column
	for unit, total := range line.Units {
		i, hasColumn := slices.BinarySearch(units, unit)
		if !hasColumn {
			i, _ = slices.BinarySearch(units, model.Other)
		}
		totals[i] = model.AddCost(totals[i], total)
		unitCells[i] = number(totals[i])
	}
	plans := make([]string, len(line.Plans))
	for i, span := range line.Plans {
		plans[i] = fmt.Sprintf("%s %s/%s", span.Plan, span.From.Format(time.RFC3339), span.To.Format(time.RFC3339))
	}
	return slices.Concat([]string{
		escapeFormula(line.Account), escapeFormula(line.DisplayName), escapeFormula(line.Plan), line.TimeZone,
		line.Start.Format(time.RFC3339), line.End.Format(time.RFC3339), number(line.Allowed), number(line.Refused), number(line.Cost),
	}, quotaCells, []string{
		strconv.FormatBool(line.Exact), string(line.InexactReason), number(line.Unconfirmed), number(line.Uncertain),
		number(line.UncertainRefusals), strconv.FormatBool(line.Final), escapeFormula(strings.Join(plans, "; ")),
		escapeFormula(line.ExternalID),
	}, unitCells)
}
