package download

import (
	"encoding/json"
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
	switch model.Fold(strings.TrimSpace(format)) {
	case "csv":
		return csvFile(name, billingRows(billing.Lines))
	case "json", "":
		body, err := json.Marshal(billing)
		return File{ContentType: "application/json", Disposition: attachment(name + ".json"), Body: body}, err
	}
	return File{}, model.Invalid("format", "must be json or csv")
}

// billingRows gives each quota two columns, so that each billing line is one row and the sum of a
// column counts nothing twice.
func billingRows(lines []model.BillingLine) [][]string {
	quotaNames := map[string]bool{}
	for _, line := range lines {
		for _, quota := range line.Quotas {
			quotaNames[model.Fold(quota.Rule)] = true
		}
	}
	quotas := slices.Sorted(maps.Keys(quotaNames))
	header := []string{"account", "display_name", "plan", "time_zone", "start", "end", "allowed", "refused", "cost"}
	for _, name := range quotas {
		header = append(header, escapeFormula(name+"_limit"), escapeFormula(name+"_used"))
	}
	rows := [][]string{header}
	for _, line := range lines {
		row := []string{
			escapeFormula(line.Account), escapeFormula(line.DisplayName), escapeFormula(line.Plan), line.TimeZone,
			line.Start.Format(time.RFC3339), line.End.Format(time.RFC3339),
			strconv.FormatInt(line.Allowed, 10), strconv.FormatInt(line.Refused, 10), strconv.FormatInt(line.Cost, 10),
		}
		quotaColumns := make([]string, 2*len(quotas))
		for _, quota := range line.Quotas {
			i, _ := slices.BinarySearch(quotas, model.Fold(quota.Rule))
			quotaColumns[2*i], quotaColumns[2*i+1] = strconv.FormatInt(quota.Limit, 10), strconv.FormatInt(quota.Used, 10)
		}
		rows = append(rows, append(row, quotaColumns...))
	}
	return rows
}
