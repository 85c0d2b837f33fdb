// Package download builds the CSV and JSON files that the API and the pages offer.
package download

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"mime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// CSV is the content type of a CSV file.
const CSV = "text/csv; charset=utf-8"

// File is a download.
type File struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func csvFile(name string, rows [][]string) (File, error) {
	var body bytes.Buffer
	err := csv.NewWriter(&body).WriteAll(rows)
	return File{ContentType: CSV, Disposition: attachment(name + ".csv"), Body: body.Bytes()}, err
}

func attachment(fileName string) string {
	return mime.FormatMediaType("attachment", map[string]string{"filename": fileName})
}

// escapeFormula prevents a spreadsheet from evaluating text as a formula (CSV injection).
func escapeFormula(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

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

// Usage writes the usage series of a key or account as CSV. The file name ends with rangeID.
func Usage(activity *report.Activity, rangeID string) (File, error) {
	name, step := activity.Name(), time.Duration(activity.History.StepSeconds)*time.Second
	rows := [][]string{{"start", "end", "account", "key", "allowed", "refused", "cost"}}
	for _, point := range activity.History.Series {
		start := point.Start
		if start.Before(activity.History.From) {
			start = activity.History.From
		}
		rows = append(rows, []string{
			start.Format(time.RFC3339), point.Start.Add(step).Format(time.RFC3339), escapeFormula(name.Account), escapeFormula(name.Key),
			strconv.FormatInt(point.Allowed, 10), strconv.FormatInt(point.Refused, 10), strconv.FormatInt(point.Cost, 10),
		})
	}
	return csvFile(strings.TrimSuffix("usage-"+name.Account+"-"+name.Key, "-")+"-"+rangeID, rows)
}
