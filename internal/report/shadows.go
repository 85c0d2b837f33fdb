package report

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
)

// ShadowRule is what a shadow rule would have refused, and whom.
type ShadowRule = postgres.ShadowRule

// PlanShadows is what each of a plan's shadow rules would have refused in a period.
type PlanShadows struct {
	From  time.Time    `json:"from"`
	To    time.Time    `json:"to"`
	Rules []ShadowRule `json:"rules"`
}

// PlanShadows lists up to so many accounts for each of a plan's shadow rules.
func (r *Report) PlanShadows(ctx context.Context, actor model.Actor, plan *model.Plan, period model.Period, listed int) (PlanShadows, error) {
	if err := actor.MayView(); err != nil {
		return PlanShadows{}, err
	}
	if err := r.Recorder.Freshen(ctx); err != nil {
		return PlanShadows{}, err
	}
	span := r.spanOf(period)
	shadows := PlanShadows{From: span.Start, To: span.End, Rules: []ShadowRule{}}
	for _, rule := range plan.Rules {
		if !rule.InShadow() {
			continue
		}
		summary, err := r.DB.ShadowRule(ctx, plan.Name, rule.Name, span, listed)
		if err != nil {
			return shadows, err
		}
		shadows.Rules = append(shadows.Rules, summary)
	}
	return shadows, nil
}

// ShadowTally is how many checks were allowed, and how many of those a shadow
// rule would have refused.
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
	StepSeconds int64            `json:"step_seconds"`
	Series      []ShadowPoint    `json:"series"`
	ByRule      map[string]int64 `json:"would_refuse_by_rule"`
}

// ShadowHistory lays what today's shadow rules would have refused over an account's history.
func (r *Report) ShadowHistory(ctx context.Context, actor model.Actor, account Subject, usage History) (ShadowHistory, error) {
	if err := actor.MayView(); err != nil {
		return ShadowHistory{}, err
	}
	steps, err := r.DB.ShadowSeries(ctx, account.Account().ID, account.Plan().Name, usage.span, time.Duration(usage.StepSeconds)*time.Second)
	h := ShadowHistory{From: usage.From, To: usage.To, StepSeconds: usage.StepSeconds, Series: []ShadowPoint{}, ByRule: map[string]int64{}}
	byStart := map[int64]int64{}
	for _, step := range steps {
		if rule := account.Plan().Rule(step.Rule); rule != nil && rule.InShadow() {
			byStart[step.Start.Unix()] += step.WouldRefuse
			h.ByRule[rule.Name] += step.WouldRefuse
		}
	}
	for _, point := range usage.Series {
		refused := byStart[point.Start.Unix()]
		allowed := max(point.Allowed, refused) // a flush may have landed between the two reads
		h.Series = append(h.Series, ShadowPoint{point.Start, ShadowTally{allowed, refused}})
		h.Allowed, h.WouldRefuse = h.Allowed+allowed, h.WouldRefuse+refused
	}
	return h, err
}
