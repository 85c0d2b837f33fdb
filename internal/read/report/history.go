package report

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	defaultPeriod = 24 * time.Hour
	maxPoints     = 100
)

var steps = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 24 * time.Hour}

// History is the usage of a period. The period is widened to whole minutes, or to whole hours or
// days if finer usage is no longer kept.
type History struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	model.Tally
	StepSeconds int64                `json:"step_seconds"`
	Series      []model.Point        `json:"series"`
	ByRule      []model.RuleRefusals `json:"refused_by_rule"`

	span postgres.Span
}

// PeriodOfLast returns the period of that length that ends with the current minute.
func (r *Report) PeriodOfLast(length time.Duration) model.Period {
	end := r.Now().UTC().Truncate(time.Minute).Add(time.Minute)
	return model.Period{Start: end.Add(-length), End: end}
}

// ParsePeriod parses the optional start and end of a period. The default is the last 24 hours.
// Dates without an offset are in the subject's time zone.
func (r *Report) ParsePeriod(subject Subject, from, to model.DateTime) (model.Period, error) {
	zone := time.UTC
	if account := subject.Account(); account != nil {
		zone = account.Calendar().Location
	}
	var problems model.Problems
	start, err := from.In(zone)
	problems.Add("from", err)
	end, err := to.In(zone)
	problems.Add("to", err)
	if len(problems) > 0 {
		return model.Period{}, problems
	}
	if end.IsZero() {
		end = r.PeriodOfLast(0).End
	}
	if start.IsZero() {
		start = end.Add(-defaultPeriod)
	}
	if !start.Before(end) {
		return model.Period{}, model.Invalid("from", "must be before to, which is now unless given")
	}
	return model.Period{Start: start.UTC(), End: end.UTC()}, nil
}

// FreshHistory is like [Report.History], but first flushes this instance's usage unless it is busy.
func (r *Report) FreshHistory(ctx context.Context, subject Subject, period model.Period) (History, error) {
	if err := r.Recorder.FlushForRead(ctx); err != nil {
		return History{}, err
	}
	return r.History(ctx, subject, period)
}

// History returns a subject's usage on all instances, up to their last flush.
func (r *Report) History(ctx context.Context, subject Subject, period model.Period) (History, error) {
	return r.history(ctx, subject.found.Scope(), period)
}

func (r *Report) history(ctx context.Context, scope model.Scope, period model.Period) (History, error) {
	span := r.spanOf(period)
	step := stepFor(span)
	h := History{From: span.Start, To: span.End, StepSeconds: int64(step.Seconds()), Series: []model.Point{}, span: span}
	points, err := r.DB.Series(ctx, scope, span, step)
	if err != nil {
		return h, err
	}
	for start := span.Start.Truncate(step); start.Before(span.End); start = start.Add(step) {
		point := model.Point{Start: start}
		if len(points) > 0 && points[0].Start.Equal(start) {
			point, points = points[0], points[1:]
		}
		h.Series = append(h.Series, point)
		h.Add(point.Tally)
	}
	h.ByRule, err = r.DB.RefusalsByRule(ctx, scope, span)
	return h, err
}

// spanOf clamps a period to the times that can have usage, and picks the finest grain kept for all of it.
func (r *Report) spanOf(period model.Period) postgres.Span {
	now := r.Now().UTC()
	clamp := func(t time.Time) time.Time {
		return now.Add(min(max(t.Sub(now), -r.Retention), 24*time.Hour))
	}
	start, end := clamp(period.Start), clamp(period.End)
	grain := postgres.Days
	if age := now.Sub(start); age <= model.MinuteRetention {
		grain = postgres.Minutes
	} else if age <= model.HourRetention {
		grain = postgres.Hours
	}
	size := time.Duration(grain)
	return postgres.Span{Grain: grain, Period: model.Period{Start: start.Truncate(size), End: end.Add(size - 1).Truncate(size)}}
}

func stepFor(span postgres.Span) (step time.Duration) {
	for _, step = range steps {
		if step >= time.Duration(span.Grain) && span.End.Sub(span.Start) <= maxPoints*step {
			break
		}
	}
	return step
}

func (h *History) step() time.Duration {
	return time.Duration(h.StepSeconds) * time.Second
}
