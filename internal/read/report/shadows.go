package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// maxShadowVersions is how many plan versions back a shadow rule's figures can reach.
const maxShadowVersions = 100

// PlanShadows is what each of a plan's shadow rules would have refused in a period.
type PlanShadows struct {
	From  time.Time          `json:"from"`
	To    time.Time          `json:"to"`
	Rules []model.ShadowRule `json:"rules"`
}

// PlanShadows summarizes each of a plan's shadow rules, and lists at most maxAccounts accounts for each.
func (r *Report) PlanShadows(ctx context.Context, actor model.Actor, plan *model.Plan, period model.Period, maxAccounts int) (PlanShadows, error) {
	if err := actor.MayView(); err != nil {
		return PlanShadows{}, err
	}
	if err := r.Recorder.SyncIfQuiet(ctx); err != nil {
		return PlanShadows{}, err
	}
	runs, err := r.shadowRuns(ctx, plan)
	if err != nil {
		return PlanShadows{}, err
	}
	span := r.rangeOf(period, limiter.Calendar{}, postgres.Minutes).span()
	shadows := PlanShadows{From: span.Start, To: span.End, Rules: []model.ShadowRule{}}
	for i := range runs {
		summary, err := r.DB.ShadowRule(ctx, plan.Name, &runs[i], span, maxAccounts)
		if err != nil {
			return shadows, err
		}
		shadows.Rules = append(shadows.Rules, summary)
	}
	return shadows, nil
}

func (r *Report) shadowRuns(ctx context.Context, plan *model.Plan) ([]model.ShadowRun, error) {
	if !slices.ContainsFunc(plan.Rules, model.Rule.InShadow) {
		return nil, nil
	}
	versions, err := r.DB.PlanVersions(ctx, plan.Name, model.ListParams{Limit: maxShadowVersions})
	return plan.ShadowRuns(versions), err
}

// ShadowTally counts the allowed checks, and those among them that a shadow rule would have refused.
type ShadowTally struct {
	Allowed     int64 `json:"allowed"`
	WouldRefuse int64 `json:"would_refuse"`
}

// ShadowPoint is the tally of one step of a series.
type ShadowPoint struct {
	Start time.Time `json:"start"`
	ShadowTally
}

// ShadowHistory counts an account's checks that its plan's shadow rules would have refused.
type ShadowHistory struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	ShadowTally
	StepSeconds int64                `json:"step_seconds"`
	Series      []ShadowPoint        `json:"series"`
	ByRule      map[string]int64     `json:"would_refuse_by_rule" doc:"A check counts for every rule that would have refused it"`
	Since       time.Time            `json:"since,omitzero" doc:"The earliest of since_by_rule. Earlier checks do not count."`
	SinceByRule map[string]time.Time `json:"since_by_rule" doc:"When each rule became as it is"`
}

// ShadowHistory returns what the current shadow rules would have refused in each step of a history.
func (r *Report) ShadowHistory(ctx context.Context, actor model.Actor, account Subject, usage History) (ShadowHistory, error) {
	if err := actor.MayViewAccounts(); err != nil {
		return ShadowHistory{}, err
	}
	runs, err := r.shadowRuns(ctx, account.Plan())
	if err != nil {
		return ShadowHistory{}, err
	}
	span, steps := usage.timeRange.span(), usage.stepStarts()
	tallied, err := r.DB.ShadowSeries(ctx, account.Account().ID, span, steps)
	if err != nil {
		return ShadowHistory{}, err
	}
	untallied, err := r.DB.UntalliedSeries(ctx, account.Account().ID, account.Plan().Name, runs, span, steps)
	if err != nil {
		return ShadowHistory{}, err
	}

	h := newShadowHistory(usage, runs)
	for _, step := range tallied {
		h.addTallied(step, runs)
	}
	for _, step := range untallied {
		h.Series[step.Step].WouldRefuse += step.WouldRefuse
		h.ByRule[step.Rule] += step.WouldRefuse
	}
	// Version 0.1.0 does not count the checks that shadow rules allow, so fall back on the account's usage.
	if len(runs) == 0 || len(untallied) > 0 || slices.ContainsFunc(runs, func(run model.ShadowRun) bool { return !run.Tallied }) {
		points, err := r.usageSinceFirstRun(ctx, account, usage, runs)
		if err != nil {
			return ShadowHistory{}, err
		}
		for i, point := range points {
			h.Series[i].Allowed = max(h.Series[i].Allowed, point.Allowed)
		}
	}
	h.computeTotals()
	return h, nil
}

// usageSinceFirstRun returns the points of an account's history since the first of the runs began.
func (r *Report) usageSinceFirstRun(ctx context.Context, account Subject, usage History, runs []model.ShadowRun) ([]model.Point, error) {
	span := usage.timeRange.span()
	var starts []time.Time
	for _, run := range runs {
		starts = append(starts, run.FirstRowStart(time.Duration(span.Grain)))
	}
	span.Start = earliest(starts)
	if !span.Start.After(usage.From) {
		return usage.Series, nil
	}
	series, err := r.DB.Series(ctx, &postgres.UsageQuery{Scope: account.scope(), Spans: []postgres.Span{span}}, postgres.CheckRows, usage.stepStarts())
	return series.Points, err
}

// earliest returns the zero time for an empty list.
func earliest(times []time.Time) time.Time {
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func newShadowHistory(usage History, runs []model.ShadowRun) ShadowHistory {
	h := ShadowHistory{
		From: usage.From, To: usage.To, StepSeconds: usage.StepSeconds,
		Series: make([]ShadowPoint, len(usage.Series)), ByRule: map[string]int64{}, SinceByRule: map[string]time.Time{},
	}
	for i, point := range usage.Series {
		h.Series[i].Start = point.Start
	}
	for _, run := range runs {
		h.SinceByRule[run.Rule] = run.Since
	}
	h.Since = earliest(slices.Collect(maps.Values(h.SinceByRule)))
	return h
}

// addTallied counts a step's checks for the rules whose runs include its version.
func (h *ShadowHistory) addTallied(step postgres.ShadowStep, runs []model.ShadowRun) {
	var evaluated model.RuleSet
	for _, run := range runs {
		rule := run.Versions[step.VersionID]
		evaluated |= rule
		if step.WouldRefuse&rule != 0 {
			h.ByRule[run.Rule] += step.Requests
		}
	}
	if evaluated != 0 {
		h.Series[step.Step].Allowed += step.Requests
	}
	if step.WouldRefuse&evaluated != 0 {
		h.Series[step.Step].WouldRefuse += step.Requests
	}
}

func (h *ShadowHistory) computeTotals() {
	for i := range h.Series {
		point := &h.Series[i]
		point.Allowed = max(point.Allowed, point.WouldRefuse) // A flush may have happened between the reads.
		h.Allowed += point.Allowed
		h.WouldRefuse += point.WouldRefuse
	}
}
