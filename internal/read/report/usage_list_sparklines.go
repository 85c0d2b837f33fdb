package report

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxSparklineSteps is about as many bars as a table's cell can show.
const maxSparklineSteps = 32

// sparklineStep returns the length of a sparkline's steps, and the coarsest grain that they consist of.
func (tr timeRange) sparklineStep() (time.Duration, postgres.Grain) {
	length := tr.Length()
	for _, step := range []time.Duration{2 * time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour} {
		if step >= time.Duration(tr.startGrain) && length <= maxSparklineSteps*step {
			if step < time.Hour {
				return step, postgres.Minutes
			}
			return step, postgres.Hours
		}
	}
	return max(length/maxSparklineSteps+day-1, day).Truncate(day), postgres.Days
}

func (r *Report) addSeries(ctx context.Context, rows []UsageRow, tr timeRange) (step time.Duration, _ error) {
	step, grain := tr.sparklineStep()
	var starts []time.Time
	for start := tr.Start.Truncate(time.Duration(grain)); start.Before(tr.End); start = start.Add(step) {
		starts = append(starts, start)
	}
	if len(starts) == 0 {
		return step, nil
	}
	series, err := r.DB.SeriesOfEach(ctx, scopesOf(rows), tr.spans(grain), starts)
	for i := range rows {
		rows[i].Series = series[i]
		for _, tally := range series[i] {
			rows[i].Add(tally)
		}
	}
	return step, err
}
