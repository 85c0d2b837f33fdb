package page

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// BillingFile writes the billing export as "csv" or, by default, as "json".
func BillingFile(billing report.Billing, format string) (file File, err error) {
	switch format = model.Fold(strings.TrimSpace(format)); format {
	case "csv":
		var text bytes.Buffer
		err = csv.NewWriter(&text).WriteAll(billingRows(billing.Lines))
		file.ContentType, file.Body = csvType, text.Bytes()
	case "json", "":
		format, file.ContentType = "json", "application/json"
		file.Body, err = json.Marshal(billing)
	default:
		return file, model.Invalid("format", "must be json or csv")
	}
	file.Disposition = attachment("billing-" + string(billing.Period) + "." + format)
	return file, err
}

// billingRows gives each quota two columns, so that a line stays one row and
// summing a column counts nothing twice.
func billingRows(lines []model.BillingLine) [][]string {
	named := map[string]bool{}
	for _, line := range lines {
		for _, quota := range line.Quotas {
			named[model.Fold(quota.Rule)] = true
		}
	}
	quotas := slices.Sorted(maps.Keys(named))
	header := []string{"account", "display_name", "plan", "time_zone", "start", "end", "allowed", "refused", "cost"}
	for _, name := range quotas {
		header = append(header, cell(name+"_limit"), cell(name+"_used"))
	}
	rows := [][]string{header}
	for _, line := range lines {
		row := []string{
			cell(line.Account), cell(line.DisplayName), cell(line.Plan), line.TimeZone, line.Start.Format(time.RFC3339), line.End.Format(time.RFC3339),
			strconv.FormatInt(line.Allowed, 10), strconv.FormatInt(line.Refused, 10), strconv.FormatInt(line.Cost, 10),
		}
		figures := make([]string, 2*len(quotas))
		for _, quota := range line.Quotas {
			i, _ := slices.BinarySearch(quotas, model.Fold(quota.Rule))
			figures[2*i], figures[2*i+1] = strconv.FormatInt(quota.Limit, 10), strconv.FormatInt(quota.Used, 10)
		}
		rows = append(rows, append(row, figures...))
	}
	return rows
}
