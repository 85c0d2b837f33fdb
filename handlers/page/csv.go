package page

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

// Activity returns what the page of a key or account shows, for the range that
// the query asks for.
func (v *Visit) Activity(name model.KeyName) (report.Activity, error) {
	subject, err := v.site.Report.Subject(v, v.Actor, name)
	if err != nil {
		return report.Activity{}, err
	}
	return v.site.Report.Activity(v, subject, ui.RangeOf(v.URL).Length)
}

// SendCSV answers with the chart of a key or account as a CSV file.
func (v *Visit) SendCSV(name model.KeyName) error {
	activity, err := v.Activity(name)
	if err != nil {
		return err
	}
	name, step := activity.Name(), time.Duration(activity.History.StepSeconds)*time.Second
	rows := [][]string{{"start", "end", "account", "key", "allowed", "refused", "cost"}}
	for _, point := range activity.History.Series {
		start := point.Start
		if start.Before(activity.History.From) {
			start = activity.History.From
		}
		rows = append(rows, []string{
			start.Format(time.RFC3339), point.Start.Add(step).Format(time.RFC3339), cell(name.Account), cell(name.Key),
			strconv.FormatInt(point.Allowed, 10), strconv.FormatInt(point.Refused, 10), strconv.FormatInt(point.Cost, 10),
		})
	}
	var file bytes.Buffer
	if err := csv.NewWriter(&file).WriteAll(rows); err != nil {
		return err
	}
	fileName := strings.TrimSuffix("usage-"+name.Account+"-"+name.Key, "-") + "-" + ui.RangeOf(v.URL).ID + ".csv"
	v.Download(File{ContentType: csvType, Disposition: attachment(fileName), Body: file.Bytes()})
	return nil
}

// cell keeps a spreadsheet from running text as a formula.
func cell(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}
