package report

import (
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// versionsSearched bounds how far back the figures of a shadow rule can reach.
const versionsSearched = 100

// PlanShadows is what each of a plan's shadow rules would have refused in a period.
type PlanShadows struct {
	From  time.Time          `json:"from"`
	To    time.Time          `json:"to"`
	Rules []model.ShadowRule `json:"rules"`
}

// PlanShadows lists up to so many accounts for each of a plan's shadow rules.
func (r *Report) PlanShadows(ctx context.Context, actor model.Actor, plan *model.Plan, period model.Period, listed int) (PlanShadows, error) {
	if err := actor.MayView(); err != nil {
		return PlanShadows{}, err
	}
	if err := r.Recorder.FlushForRead(ctx); err != nil {
		return PlanShadows{}, err
	}
	runs, err := r.shadowRuns(ctx, plan)
	if err != nil {
		return PlanShadows{}, err
	}
	span := r.spanOf(period)
	shadows := PlanShadows{From: span.Start, To: span.End, Rules: []model.ShadowRule{}}
	for i := range runs {
		summary, err := r.DB.ShadowRule(ctx, plan.Name, &runs[i], span, listed)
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
	versions, err := r.DB.PlanVersions(ctx, plan.Name, model.Page{Limit: versionsSearched})
	return plan.ShadowRuns(versions), err
}
