package report

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxGroups is the most groups that a history lists by name.
const maxGroups = 1000

// History is the usage of a period. The period's ends are moved to whole minutes, or to whole hours
// or days where nothing finer is kept.
type History struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	model.Tally
	StepSeconds int64                `json:"step_seconds"`
	Series      []model.Point        `json:"series"`
	ByRule      []model.RuleRefusals `json:"refused_by_rule"`
	Units       model.Units          `json:"units" doc:"The total of each unit, as settled"`
	Groups      []model.Group        `json:"groups,omitzero" doc:"Only with by: the groups, largest first. They add up to the totals, unless approximate is true."`
	Approximate bool                 `json:"approximate,omitempty" doc:"True if groups has estimates for only the busiest and the most refused"`

	timeRange timeRange
	dayZone   *time.Location
}

// FreshHistory is like [Report.History], but first stores the latest usage unless there is much of it.
func (r *Report) FreshHistory(ctx context.Context, subject Subject, period model.Period, breakdown Breakdown) (History, error) {
	if err := r.Recorder.SyncIfQuiet(ctx); err != nil {
		return History{}, err
	}
	return r.History(ctx, subject, period, breakdown)
}

// History returns a subject's usage on all instances, as far as it has been folded.
func (r *Report) History(ctx context.Context, subject Subject, period model.Period, breakdown Breakdown) (h History, _ error) {
	// In one snapshot, no fold can make the groups differ from the totals.
	err := r.DB.Snapshot(ctx, func(q postgres.Queries) (err error) {
		h, err = r.readHistory(ctx, q, subject, period, breakdown)
		return err
	})
	return h, err
}

func (r *Report) readHistory(ctx context.Context, q postgres.Queries, subject Subject, period model.Period, breakdown Breakdown) (h History, err error) {
	tr := r.rangeOf(period, subject.calendar(), breakdown.finestGrain())
	dayZone := tr.dayZone(breakdown.DayZone)
	step, starts := tr.steps(dayZone)
	h = History{From: tr.Start, To: tr.End, StepSeconds: int64(step.Seconds()), Approximate: breakdown.By.IsEstimated(), timeRange: tr, dayZone: dayZone}
	series := &postgres.UsageQuery{Scope: subject.scope(), UsageFilter: breakdown.UsageFilter, Spans: tr.spans(tr.startGrain)}
	totals := &postgres.UsageQuery{Scope: subject.scope(), UsageFilter: breakdown.UsageFilter, Spans: tr.spans(postgres.Days)}
	if h.Series, err = q.Series(ctx, series, starts); err != nil {
		return h, err
	}
	for _, point := range h.Series {
		h.Add(point.Tally)
	}
	// Units have far more rows than checks, so they are read from the coarsest rows that fit into a step.
	if tr.startGrain == postgres.Days || (step == day && dayZone == tr.calendar.Location) {
		series = totals
	} else if step >= time.Hour {
		series.Spans = tr.spans(postgres.Hours)
	}
	if err := h.addUnits(ctx, q, series); err != nil {
		return h, err
	}
	if h.ByRule, err = q.RefusalsByRule(ctx, totals); err != nil {
		return h, err
	}
	err = r.addGroups(ctx, q, &h, totals, breakdown.By)
	return h, err
}

func (h *History) addUnits(ctx context.Context, q postgres.Queries, query *postgres.UsageQuery) error {
	amounts, err := q.UnitSeries(ctx, query, h.stepStarts())
	h.Units = model.Units{}
	for _, each := range amounts {
		h.Units.Add(each.Unit, each.Amount)
		if each.Amount > 0 {
			h.Series[each.Step].Units.Add(each.Unit, each.Amount)
		}
	}
	h.Units.DropEmpty()
	return err
}

func (r *Report) addGroups(ctx context.Context, q postgres.Queries, h *History, query *postgres.UsageQuery, by model.Dimension) (err error) {
	switch {
	case by == "":
	case by.IsEstimated():
		h.Groups, err = q.TopCallers(ctx, query.Scope, by, r.callersKept(h.timeRange.Period))
		model.SortGroups(h.Groups)
	default:
		h.Groups, err = q.Groups(ctx, query, by, maxGroups)
		h.Groups = model.FitGroups(h.Groups, model.Group{Tally: h.Tally, Units: h.Units})
	}
	return err
}

// Zone returns the time zone in which the days of the series start.
func (h *History) Zone() *time.Location {
	return h.dayZone
}

// StepOf returns the part of the history's period that the i-th point of its series covers.
func (h *History) StepOf(i int) model.Period {
	step := model.Period{Start: model.Later(h.Series[i].Start, h.From), End: h.To}
	if i+1 < len(h.Series) {
		step.End = h.Series[i+1].Start
	}
	return step
}

func (h *History) stepStarts() []time.Time {
	starts := make([]time.Time, len(h.Series))
	for i, point := range h.Series {
		starts[i] = point.Start
	}
	return starts
}
