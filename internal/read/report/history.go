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

// FreshHistory is like [Report.History], but first stores this instance's buffered usage, unless the instance is busy.
func (r *Report) FreshHistory(ctx context.Context, subject Subject, period model.Period, breakdown Breakdown) (History, error) {
	if err := r.Recorder.SyncIfQuiet(ctx); err != nil {
		return History{}, err
	}
	return r.History(ctx, subject, period, breakdown)
}

// History returns a subject's usage on all instances. It omits the batches that have not been folded into the history
// yet.
func (r *Report) History(ctx context.Context, subject Subject, period model.Period, breakdown Breakdown) (h History, _ error) {
	// In one snapshot, no fold can make the groups differ from the totals.
	err := r.DB.Snapshot(ctx, func(q postgres.Queries) (err error) {
		h, err = r.readHistory(ctx, q, subject, period, breakdown)
		return err
	})
	return h, err
}

// LastHour returns the [Report.History] of the last hour, without a breakdown.
func (r *Report) LastHour(ctx context.Context, subject Subject) (History, error) {
	return r.History(ctx, subject, r.PeriodOfLast(time.Hour), Breakdown{})
}

// historyRange returns what [Report.History] covers when it is asked for a period.
func (r *Report) historyRange(subject Subject, period model.Period, breakdown Breakdown) timeRange {
	return r.rangeOf(period, subject.calendar(), breakdown.finestGrain())
}

func (r *Report) readHistory(ctx context.Context, q postgres.Queries, subject Subject, period model.Period, breakdown Breakdown) (h History, err error) {
	tr := r.historyRange(subject, period, breakdown)
	dayZone := tr.dayZone(breakdown.DayZone)
	step, starts := tr.steps(dayZone)
	h = History{From: tr.Start, To: tr.End, StepSeconds: int64(step.Seconds()), Approximate: breakdown.By.IsEstimated(), timeRange: tr, dayZone: dayZone}
	if err := h.addSeries(ctx, q, subject, breakdown, starts); err != nil {
		return h, err
	}
	h.Units.DropEmpty()
	for i := range h.Series {
		h.Add(h.Series[i].Tally)
		h.Series[i].Units.DropEmpty()
	}
	err = r.addGroups(ctx, q, &h, breakdown.query(subject, tr, postgres.Days), breakdown.By)
	return h, err
}

// addSeries reads the series. Units and filtered usage have far more rows than the totals, so it reads them from the
// coarsest rows that fit into a step. It reads the totals from the finest rows, because only those still line up with
// an account's days after its time zone has changed.
func (h *History) addSeries(ctx context.Context, q postgres.Queries, subject Subject, breakdown Breakdown, starts []time.Time) error {
	tr := h.timeRange
	coarse := breakdown.query(subject, tr, tr.grainOfStep(time.Duration(h.StepSeconds)*time.Second, h.dayZone))
	if !breakdown.IsEmpty() {
		series, err := q.Series(ctx, coarse, postgres.CheckRows|postgres.UnitRows, starts)
		h.Series, h.ByRule, h.Units = series.Points, series.ByRule, series.Units
		return err
	}
	checks, err := q.Series(ctx, breakdown.query(subject, tr, tr.startGrain), postgres.CheckRows, starts)
	h.Series, h.ByRule = checks.Points, checks.ByRule
	if err != nil {
		return err
	}
	if breakdown.charted == "" {
		h.Units, err = h.addUnitSeries(ctx, q, coarse)
		return err
	}
	totals, err := q.Series(ctx, breakdown.query(subject, tr, postgres.Days), postgres.UnitRows, []time.Time{tr.Start})
	h.Units = totals.Units
	coarse.Unit = breakdown.charted.Unit()
	if err == nil && h.Units[coarse.Unit] != 0 {
		_, err = h.addUnitSeries(ctx, q, coarse)
	}
	return err
}

func (h *History) addUnitSeries(ctx context.Context, q postgres.Queries, query *postgres.UsageQuery) (totals model.Units, _ error) {
	series, err := q.Series(ctx, query, postgres.UnitRows, h.stepStarts())
	for i, point := range series.Points {
		h.Series[i].Units = point.Units
	}
	return series.Units, err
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
