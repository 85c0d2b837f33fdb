package report

import (
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

const (
	day           = time.Duration(postgres.Days)
	longestMonth  = 31 * day
	defaultPeriod = day
	maxPoints     = 100
)

var stepLengths = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, day}

// PeriodOfLast returns the period of that length that ends with the current minute.
func (r *Report) PeriodOfLast(length time.Duration) model.Period {
	end := r.endOfMinute()
	return model.Period{Start: end.Add(-length), End: end}
}

// endOfMinute returns the end of the current minute, which is as far as usage can reach.
func (r *Report) endOfMinute() time.Time {
	return r.Now().UTC().Truncate(time.Minute).Add(time.Minute)
}

// periodWithDefaults replaces a zero end with now, and a zero start with a day before the end.
func (r *Report) periodWithDefaults(start, end time.Time) model.Period {
	if end.IsZero() {
		end = r.endOfMinute()
	}
	if start.IsZero() {
		start = end.Add(-defaultPeriod)
	}
	return model.Period{Start: start.UTC(), End: end.UTC()}
}

// ParsePeriod parses the optional start and end of a period. The default is the last 24 hours.
// Dates without an offset are in the subject's time zone.
func (r *Report) ParsePeriod(subject Subject, from, to model.DateTime) (model.Period, error) {
	zone := subject.calendar().Location
	var problems model.Problems
	start, err := from.In(zone)
	problems.Add("from", err)
	end, err := to.In(zone)
	problems.Add("to", err)
	if len(problems) > 0 {
		return model.Period{}, problems
	}
	period := r.periodWithDefaults(start, end)
	if !period.Start.Before(period.End) {
		return model.Period{}, model.Invalid("from", "must be before to, which is not included and is now unless given")
	}
	return period, nil
}

// timeRange is a period whose ends fall between rows of usage.
type timeRange struct {
	model.Period
	calendar limiter.Calendar
	// These are the finest grains that are kept at each end.
	startGrain, endGrain postgres.Grain
	isRunning            bool
}

// rangeOf clamps a period to the times that can have usage, and moves each end back to the start of its
// row. An end in the future is moved forward instead, so that the row in progress counts as past. Either
// way, the rows on each side of an end depend only on its own time, so adjacent periods share none.
func (r *Report) rangeOf(period model.Period, calendar limiter.Calendar, finest postgres.Grain) timeRange {
	now := r.Now().UTC()
	clamp := func(t time.Time) time.Time {
		return now.Add(min(max(t.Sub(now), -r.Retention), day))
	}
	start, end := clamp(period.Start), clamp(period.End)
	tr := timeRange{calendar: calendar, startGrain: max(finestGrainAt(start, now), finest), endGrain: max(finestGrainAt(end, now), finest)}
	if end.After(now) {
		tr.endGrain, tr.isRunning = tr.startGrain, true
	}
	move := func(t time.Time, grain postgres.Grain) time.Time {
		if t.After(now) {
			return rowEnd(t, calendar, grain)
		}
		return grain.RowStart(t, model.DayAt(calendar, t).Start).UTC()
	}
	tr.Start, tr.End = move(start, tr.startGrain), move(end, tr.endGrain)
	return tr
}

// wholeHours returns a range that covers a period with rows of hours or days, as breakdowns need.
func (r *Report) wholeHours(period model.Period, subject Subject) timeRange {
	period.End = roundUp(period.End, postgres.Hours)
	return r.rangeOf(period, subject.calendar(), postgres.Hours)
}

// finestGrainAt returns the finest grain that is kept for all of the coarser row around t.
func finestGrainAt(t, now time.Time) postgres.Grain {
	switch {
	case now.Sub(t.Truncate(time.Hour)) <= model.MinuteRetention:
		return postgres.Minutes
	case now.Sub(t.Truncate(day)) <= model.HourRetention:
		return postgres.Hours
	}
	return postgres.Days
}

// rowEnd returns the first time from t on at which a row starts.
func rowEnd(t time.Time, calendar limiter.Calendar, grain postgres.Grain) time.Time {
	return model.Earlier(roundUp(t, grain), model.DayAt(calendar, t.Add(-1)).End).UTC()
}

func roundUp(t time.Time, grain postgres.Grain) time.Time {
	return t.Add(time.Duration(grain) - 1).Truncate(time.Duration(grain))
}

// spans covers the range with as few rows as possible, none of them coarser than given.
func (tr timeRange) spans(coarsest postgres.Grain) (spans []postgres.Span) {
	rest := tr.Period
	if tr.isRunning { // The future has no usage, so one row can stand for the running hour or day.
		rest.End = roundUp(rest.End, coarsest)
	}
	add := func(grain postgres.Grain, start, end time.Time) {
		if start.Before(end) {
			spans = append(spans, postgres.Span{Grain: grain, Period: model.Period{Start: start, End: end}})
		}
	}
	grains := []postgres.Grain{postgres.Minutes, postgres.Hours, postgres.Days}
	for i := 0; grains[i] < coarsest; i++ {
		if grains[i] >= tr.startGrain {
			edge := model.Earlier(roundUp(rest.Start, grains[i+1]), rest.End)
			add(grains[i], rest.Start, edge)
			rest.Start = edge
		}
		if grains[i] >= tr.endGrain {
			edge := model.Later(rest.End.Truncate(time.Duration(grains[i+1])), rest.Start)
			add(grains[i], edge, rest.End)
			rest.End = edge
		}
	}
	// A query needs a span, even an empty one.
	return append(spans, postgres.Span{Grain: coarsest, Period: rest})
}

// span returns the range in one grain, widened to the end of its last row.
func (tr timeRange) span() postgres.Span {
	return postgres.Span{Grain: tr.startGrain, Period: model.Period{Start: tr.Start, End: rowEnd(tr.End, tr.calendar, tr.startGrain)}}
}

// InOneGrain widens a period so that rows of a single grain cover it, which the statistics of shadow rules require.
func (r *Report) InOneGrain(subject Subject, period model.Period) model.Period {
	return r.rangeOf(period, subject.calendar(), postgres.Minutes).span().Period
}

// spanOfLast returns the span of the latest period of that length.
func (r *Report) spanOfLast(length time.Duration, calendar limiter.Calendar) postgres.Span {
	return r.rangeOf(r.PeriodOfLast(length), calendar, postgres.Minutes).span()
}

// dayZone returns the wanted zone if rows end at its midnights, and otherwise that of the range's calendar.
func (tr timeRange) dayZone(wanted *time.Location) *time.Location {
	isAtWholeHour := func(t time.Time) bool {
		_, offset := t.In(wanted).Zone()
		return time.Duration(offset)*time.Second%time.Hour == 0
	}
	if wanted == nil || wanted.String() == tr.calendar.Location.String() {
		return tr.calendar.Location
	}
	if wanted.String() == time.UTC.String() || (tr.startGrain <= postgres.Hours && isAtWholeHour(tr.Start) && isAtWholeHour(tr.End)) {
		return wanted
	}
	return tr.calendar.Location
}

// steps returns the length of a series' steps, and the start of each. Days follow the zone, so one
// may be an hour longer or shorter.
func (tr timeRange) steps(dayZone *time.Location) (length time.Duration, starts []time.Time) {
	for _, length = range stepLengths {
		if length >= time.Duration(tr.startGrain) && tr.Length() <= maxPoints*length {
			break
		}
	}
	starts = []time.Time{}
	for t := tr.Start; t.Before(tr.End); {
		step := model.Period{Start: t.Truncate(length), End: t.Truncate(length).Add(length)}
		if length == day {
			step = model.DayAt(limiter.Calendar{Location: dayZone}, t)
		}
		starts = append(starts, step.Start.UTC())
		t = step.End
	}
	return length, starts
}

// grainOfStep returns the coarsest grain of which no row straddles two steps.
func (tr timeRange) grainOfStep(step time.Duration, dayZone *time.Location) postgres.Grain {
	switch {
	case tr.startGrain == postgres.Days || (step == day && dayZone == tr.calendar.Location):
		return postgres.Days
	case step >= time.Hour:
		return postgres.Hours
	}
	return postgres.Minutes
}
