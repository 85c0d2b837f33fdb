package download

import (
	"strconv"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/read/report"
)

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
