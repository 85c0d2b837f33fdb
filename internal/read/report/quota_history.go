package report

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// QuotaHistory is how a quota's counter has grown through its running period.
type QuotaHistory struct {
	Outlook
	Period model.Period
	// Totals are running totals, oldest first. The last is the live counter, and none is above that.
	Totals []RunningTotal
	// Unexplained is the live counter minus the history's total, if the difference is large enough to show. They differ
	// after an adjustment, or if the counter started late. If Unexplained is negative, Totals has only the live
	// counter.
	Unexplained int64
	// IsLoading is true if the history is still being read, so Totals has only the live counter for now.
	IsLoading bool
}

// RunningTotal is what had been used by a time.
type RunningTotal struct {
	At   time.Time
	Used int64
}

// quotaHistoryKey identifies the running totals of one counter in one period.
type quotaHistoryKey struct {
	scope          model.Scope
	counts, labels string
	start          int64
}

// quotaHistory returns the history of the most urgent quota that can be reconstructed from recorded usage, or nil.
func (r *Report) quotaHistory(ctx context.Context, a *Activity) (*QuotaHistory, error) {
	ctx, cancel := r.withPageTimeout(ctx, 0)
	defer cancel()
	for _, outlook := range a.Outlooks() {
		query, ok := counterQuery(a.Subject, &outlook)
		if !ok {
			continue
		}
		h := &QuotaHistory{Outlook: outlook, Period: outlook.Meter.Period(a.Now)}
		counts := outlook.Meter.Rule.Counts
		key := quotaHistoryKey{scope: query.Scope, counts: counts, labels: fmt.Sprintf("%q", query.Labels), start: h.Period.Start.Unix()}
		calendar, start := a.calendar(), h.Period.Start
		recorded, err := r.quotaHistories.get(ctx, r.SlowQuery, key, func(ctx context.Context) ([]RunningTotal, error) {
			return r.readRunningTotals(ctx, query, counts, start, calendar)
		})
		if errors.Is(err, errNotReady) {
			h.IsLoading, err = true, nil
		}
		h.reconcile(recorded, a.Now)
		return h, err
	}
	return nil, nil
}

// counterQuery selects the recorded usage that a counter counts, if that is possible. The history cannot be filtered by
// a rule's routes, and a key's page must not show when the account's other keys were used.
func counterQuery(subject Subject, o *Outlook) (query postgres.UsageQuery, ok bool) {
	m := &o.Meter
	query.Scope = model.Scope{AccountID: subject.Account().ID, KeyID: m.keyID}
	isOwn := m.keyID != 0 || (m.Rule.Per == limiter.PerAccount && subject.Key() == nil)
	if o.IsBalance || !isOwn || len(m.Rule.Routes) > 0 || m.Rule.Limit == 0 {
		return query, false
	}
	for _, name := range slices.Sorted(maps.Keys(m.Rule.When)) {
		values := m.Rule.When[name]
		if len(values) > 1 {
			return query, false
		}
		query.Labels = append(query.Labels, model.Label{Name: name, Value: values[0]})
	}
	if m.Rule.By != "" { // The counter is that of the checks without the label.
		query.Labels = append(query.Labels, model.Label{Name: m.Rule.By, Value: model.Unknown})
	}
	return query, true
}

// readRunningTotals returns the total at the end of each step from a time until now.
func (r *Report) readRunningTotals(
	ctx context.Context, query postgres.UsageQuery, counts string, start time.Time, calendar limiter.Calendar,
) ([]RunningTotal, error) {
	period := model.Period{Start: start, End: r.endOfMinute()}
	grain := postgres.Hours
	if period.End.Sub(start) > 4*day {
		grain = postgres.Days
	}
	tr := r.rangeOf(period, calendar, postgres.Hours)
	query.Spans = tr.spans(grain)
	starts := tr.startsOfRows(grain)
	amounts, err := r.amountsPerStep(ctx, &query, counts, starts)
	ends := slices.Concat(starts[1:], []time.Time{tr.End})
	totals := make([]RunningTotal, len(amounts))
	var used int64
	for i, amount := range amounts {
		used = model.AddCost(used, amount)
		totals[i] = RunningTotal{At: ends[i], Used: used}
	}
	return totals, err
}

// startsOfRows divides the range into hours, or into the days of its calendar. It returns at least one start.
func (tr timeRange) startsOfRows(grain postgres.Grain) []time.Time {
	starts := []time.Time{tr.Start}
	for {
		last := starts[len(starts)-1]
		next := roundUp(last.Add(time.Second), grain)
		if grain == postgres.Days {
			next = model.DayAt(tr.calendar, last).End
		}
		if !next.Before(tr.End) {
			return starts
		}
		starts = append(starts, next)
	}
}

func (r *Report) amountsPerStep(ctx context.Context, query *postgres.UsageQuery, counts string, starts []time.Time) ([]int64, error) {
	kinds := postgres.CheckRows
	if limiter.IsUnit(counts) {
		kinds, query.Unit = postgres.UnitRows, counts
	}
	series, err := r.DB.Series(ctx, query, kinds, starts)
	amounts := make([]int64, len(starts))
	for i, point := range series.Points {
		switch counts {
		case limiter.CountsRequests:
			amounts[i] = point.Allowed
		case limiter.CountsCost:
			amounts[i] = point.Cost
		default:
			amounts[i] = point.Units[counts]
		}
	}
	return amounts, err
}

// reconcile sets the totals from the recorded ones. Where they disagree with the live counter, the live counter wins,
// because it is the one that is enforced.
func (h *QuotaHistory) reconcile(recorded []RunningTotal, now time.Time) {
	live := RunningTotal{At: now, Used: h.Meter.Standing.Used}
	if len(recorded) > 0 {
		// History lags a little, so a difference of up to 1% of the chart's height is expected.
		difference := live.Used - recorded[len(recorded)-1].Used
		if max(difference, -difference) > max(h.Meter.Allowance(), live.Used)/100 {
			h.Unexplained = difference
		}
	}
	if len(recorded) > 0 && h.Unexplained >= 0 {
		for _, total := range slices.Concat([]RunningTotal{{At: h.Period.Start}}, recorded[:len(recorded)-1]) {
			if total.At.Before(now) {
				h.Totals = append(h.Totals, RunningTotal{At: total.At, Used: min(max(total.Used, 0), live.Used)})
			}
		}
	}
	h.Totals = append(h.Totals, live)
}
