package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// ShadowTally is how many checks were allowed, and how many of those at least one
// shadow rule would have refused.
type ShadowTally struct {
	Allowed     int64 `json:"allowed"`
	WouldRefuse int64 `json:"would_refuse"`
}

// ShadowPoint is the tally of one step of a series.
type ShadowPoint struct {
	Start time.Time `json:"start"`
	ShadowTally
}

// ShadowHistory is what the shadow rules of an account's plan would have refused it.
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

// ShadowHistory lays what today's shadow rules would have refused over an account's history.
func (r *Report) ShadowHistory(ctx context.Context, actor model.Actor, account Subject, usage History) (ShadowHistory, error) {
	if err := actor.MayView(); err != nil {
		return ShadowHistory{}, err
	}
	runs, err := r.shadowRuns(ctx, account.Plan())
	if err != nil {
		return ShadowHistory{}, err
	}
	tallied, err := r.DB.ShadowSeries(ctx, account.Account().ID, usage.span, usage.step())
	if err != nil {
		return ShadowHistory{}, err
	}
	untallied, err := r.DB.UntalliedSeries(ctx, account.Account().ID, account.Plan().Name, runs, usage.span, usage.step())
	if err != nil {
		return ShadowHistory{}, err
	}

	h := newShadowHistory(usage, runs)
	for _, step := range tallied {
		h.addTallied(step, runs)
	}
	for _, step := range untallied {
		h.at(step.Start).WouldRefuse += step.WouldRefuse
		h.ByRule[step.Rule] += step.WouldRefuse
	}
	// Where checks may have gone untallied, the account's usage stands in for their number.
	if len(runs) == 0 || len(untallied) > 0 || slices.ContainsFunc(runs, func(run model.ShadowRun) bool { return !run.Tallied }) {
		points, err := r.usageDuring(ctx, account, usage, runs)
		if err != nil {
			return ShadowHistory{}, err
		}
		for _, point := range points {
			tally := h.at(point.Start)
			tally.Allowed = max(tally.Allowed, point.Allowed)
		}
	}
	h.sum()
	return h, nil
}

// usageDuring returns the points of an account's history since the first of the runs began.
func (r *Report) usageDuring(ctx context.Context, account Subject, usage History, runs []model.ShadowRun) ([]model.Point, error) {
	var starts []time.Time
	for _, run := range runs {
		starts = append(starts, run.FirstRowStart(time.Duration(usage.span.Grain)))
	}
	span := usage.span
	span.Start = earliest(starts)
	if !span.Start.After(usage.span.Start) {
		return usage.Series, nil
	}
	return r.DB.Series(ctx, account.found.Scope(), span, usage.step())
}

func (h *History) step() time.Duration {
	return time.Duration(h.StepSeconds) * time.Second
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

// at returns the tally of the step that begins at a time.
func (h *ShadowHistory) at(start time.Time) *ShadowTally {
	index := int64(start.Sub(h.Series[0].Start).Seconds()) / h.StepSeconds
	return &h.Series[index].ShadowTally
}

// addTallied counts a step's checks for the rules whose runs include its version.
func (h *ShadowHistory) addTallied(step postgres.ShadowStep, runs []model.ShadowRun) {
	var tried model.RuleSet
	for _, run := range runs {
		rule := run.Versions[step.VersionID]
		tried |= rule
		if step.WouldRefuse&rule != 0 {
			h.ByRule[run.Rule] += step.Requests
		}
	}
	if tried != 0 {
		h.at(step.Start).Allowed += step.Requests
	}
	if step.WouldRefuse&tried != 0 {
		h.at(step.Start).WouldRefuse += step.Requests
	}
}

func (h *ShadowHistory) sum() {
	for i := range h.Series {
		point := &h.Series[i]
		point.Allowed = max(point.Allowed, point.WouldRefuse) // a flush may have landed between the reads
		h.Allowed, h.WouldRefuse = h.Allowed+point.Allowed, h.WouldRefuse+point.WouldRefuse
	}
}
