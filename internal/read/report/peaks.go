package report

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// maxPeakQueries bounds the queries of a page, whose plan may have 32 rate limits.
const maxPeakQueries = 6

// PeakGap says why a rate limit has no peaks.
type PeakGap int

// The reasons. The zero PeakGap means that there are peaks.
const (
	// PeaksNotKept is for a rule on some routes or labels, per user or address, or on concurrency.
	PeaksNotKept PeakGap = iota + 1
	// PeaksOfOtherKeys is for a rule that counts the whole account, on the page of one key.
	PeaksOfOtherKeys
	// PeaksOfOddWindow is for a window that is longer than an hour, or does not divide one.
	PeaksOfOddWindow
	// PeaksExpired is for a range that ended before the oldest rows that are fine enough.
	PeaksExpired
	PeaksTooMany
	PeaksLoading
)

// Peaks compares a rate limit with the busiest interval of each step of a range. They count only what
// was allowed, in intervals that follow the clock, whereas a limit's own window may slide.
type Peaks struct {
	Meter Meter
	// If Gap is set, the remaining fields are not.
	Gap PeakGap
	// Interval is the rule's window, but at least a minute. Limit is what the rule allows in that time now.
	Interval time.Duration
	Limit    int64
	PeakSeries
}

// PeakSeries is the part of [Peaks] that is read from the usage history.
type PeakSeries struct {
	model.Period
	// IsShortened is true if the period starts later than the range, because fine rows are not kept that long.
	IsShortened bool
	Step        time.Duration
	Points      []PeakPoint
}

// PeakPoint is the busiest interval of one step.
type PeakPoint struct {
	Start  time.Time
	Amount int64
	// Key is the key that reached Amount, for a rule per key.
	Key string
	// Refused counts the rule's 429s in the whole step.
	Refused int64
}

// Highest returns the latest of the points with the greatest amount.
func (s *PeakSeries) Highest() (highest PeakPoint) {
	for _, point := range s.Points {
		if point.Amount >= highest.Amount {
			highest = point
		}
	}
	return highest
}

type peaksKey struct {
	rangeKey
	rule, counts string
	interval     time.Duration
	perKey       bool
}

// peaks returns an entry for each of the subject's rate limits that allows anything.
func (r *Report) peaks(ctx context.Context, a *Activity, within Range) ([]Peaks, error) {
	ctx, cancel := r.withPageTimeout(ctx, 0)
	defer cancel()
	var all []Peaks
	for _, meter := range a.Meters.Rules {
		if !meter.Rule.IsQuota() && (meter.Rule.Limit > 0 || meter.Rule.By != "") {
			all = append(all, newPeaks(meter, a.Subject))
		}
	}
	var group errgroup.Group
	queries := 0
	for i := range all {
		if all[i].Gap != 0 {
			continue
		}
		queries++
		if queries > maxPeakQueries {
			all[i].Gap = PeaksTooMany
			continue
		}
		group.Go(func() error { return r.addPeakSeries(ctx, &all[i], a.Subject, within) })
	}
	err := group.Wait()
	return all, err
}

func newPeaks(meter Meter, subject Subject) Peaks {
	rule := &meter.Rule
	window := windowOf(rule)
	interval := max(window, time.Minute)
	switch {
	case !coversAll(rule) || window == 0 || (rule.Per != limiter.PerKey && rule.Per != limiter.PerAccount):
		return Peaks{Meter: meter, Gap: PeaksNotKept}
	case rule.Per == limiter.PerAccount && subject.Key() != nil:
		return Peaks{Meter: meter, Gap: PeaksOfOtherKeys}
	case interval%time.Minute != 0 || time.Hour%interval != 0:
		return Peaks{Meter: meter, Gap: PeaksOfOddWindow}
	}
	return Peaks{Meter: meter, Interval: interval, Limit: int64(float64(rule.Limit) * float64(interval) / float64(window))}
}

func (r *Report) addPeakSeries(ctx context.Context, p *Peaks, subject Subject, within Range) (err error) {
	rule := &p.Meter.Rule
	query := postgres.PeakQuery{Scope: subject.scope(), Interval: p.Interval, Counts: rule.Counts, PerKey: rule.Per == limiter.PerKey, Rule: rule.Name}
	key := peaksKey{rangeKeyOf(subject, within), query.Rule, query.Counts, query.Interval, query.PerKey}
	p.PeakSeries, err = r.peakSeries.get(ctx, r.SlowQuery, key, func(ctx context.Context) (PeakSeries, error) {
		return r.readPeakSeries(ctx, query, subject.calendar(), within)
	})
	switch {
	case errors.Is(err, errNotReady):
		p.Gap, err = PeaksLoading, nil
	case len(p.Points) == 0:
		p.Gap = PeaksExpired
	}
	return err
}

func (r *Report) readPeakSeries(ctx context.Context, query postgres.PeakQuery, calendar limiter.Calendar, within Range) (s PeakSeries, _ error) {
	period, coarsest := within.Period, postgres.Days
	if !query.HasStoredPeaks() {
		kept := day
		coarsest = postgres.Minutes
		if query.Interval == time.Hour {
			kept, coarsest = model.HourRetention-day, postgres.Hours
		}
		if oldest := r.Now().Add(-kept).Truncate(time.Hour); period.Start.Before(oldest) {
			period.Start, s.IsShortened = oldest, true
		}
	}
	if !period.Start.Before(period.End) {
		return s, nil
	}
	tr := r.rangeOf(period, calendar, postgres.Minutes)
	zone := tr.dayZone(within.Zone)
	s.Period = tr.Period
	s.Step, query.Steps = tr.steps(zone)
	if s.Step < query.Interval {
		s.Step, query.Steps = query.Interval, nil
		for t := tr.Start.Truncate(s.Step); t.Before(tr.End); t = t.Add(s.Step) {
			query.Steps = append(query.Steps, t)
		}
	}
	query.Spans = tr.spans(min(coarsest, tr.grainOfStep(s.Step, zone)))

	peaks, err := r.DB.Peaks(ctx, &query)
	for _, start := range query.Steps {
		s.Points = append(s.Points, PeakPoint{Start: start})
	}
	for _, peak := range peaks {
		s.Points[peak.Step] = PeakPoint{Start: query.Steps[peak.Step], Amount: peak.Amount, Key: peak.Key, Refused: peak.Refused}
	}
	return s, err
}
