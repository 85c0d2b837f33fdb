package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/preview"
)

// Plans lists the plans by name.
func (r *Report) Plans(ctx context.Context, actor model.Actor, params model.ListParams) (List[model.PlanVersion], error) {
	return list(ctx, actor.MayViewAccounts(), params, r.DB.Plans)
}

// Plan returns a plan's current version.
func (r *Report) Plan(ctx context.Context, actor model.Actor, name string) (model.PlanVersion, error) {
	if err := actor.MayViewAccounts(); err != nil {
		return model.PlanVersion{}, err
	}
	return r.DB.Plan(ctx, name)
}

// PlanVersions lists a plan's versions, newest first.
func (r *Report) PlanVersions(ctx context.Context, actor model.Actor, name string, params model.ListParams) (List[model.PlanVersion], error) {
	_, err := r.Plan(ctx, actor, name)
	return list(ctx, err, params, func(ctx context.Context, params model.ListParams) ([]model.PlanVersion, error) {
		return r.DB.PlanVersions(ctx, name, params)
	})
}

// PlanVersion returns one version of a plan.
func (r *Report) PlanVersion(ctx context.Context, actor model.Actor, name string, version int64) (model.PlanVersion, error) {
	if err := actor.MayView(); err != nil {
		return model.PlanVersion{}, err
	}
	return r.DB.PlanVersion(ctx, name, version)
}

// AccountsByPlan counts the accounts of each plan, by its folded name.
func (r *Report) AccountsByPlan(ctx context.Context, actor model.Actor) (map[string]int64, error) {
	if err := actor.MayView(); err != nil {
		return nil, err
	}
	return r.DB.AccountsByPlan(ctx)
}

// ResolvePlan reads a plan's amounts in the currency, and returns it normalized.
func (r *Report) ResolvePlan(ctx context.Context, input *model.PlanInput) (model.Plan, error) {
	currency, err := r.Currency(ctx)
	if err != nil {
		return model.Plan{}, err
	}
	return input.Resolve(currency)
}

// PreviewPlan estimates which accounts a proposed version of a plan would have refused.
func (r *Report) PreviewPlan(ctx context.Context, actor model.Actor, proposed model.Plan, renames model.Renames) (preview.Preview, error) {
	current, err := r.Plan(ctx, actor, proposed.Name)
	if err := cmp.Or(actor.MayView(), err); err != nil {
		return preview.Preview{}, err
	}
	if err := cmp.Or(proposed.Normalize(), renames.Check(&current.Plan, &proposed)); err != nil {
		return preview.Preview{}, err
	}
	if err := r.Recorder.SyncIfQuiet(ctx); err != nil {
		return preview.Preview{}, err
	}
	estimator := preview.Estimator{DB: r.DB, Catalog: r.Catalog, Now: r.Now, Retention: r.Retention}
	return estimator.Estimate(ctx, &current.Plan, &proposed, renames)
}

// ListedPlans returns the plans that the portal offers, without their shadow rules.
// Anyone who may read an account may see them.
func (r *Report) ListedPlans(ctx context.Context, _ Subject) ([]model.PlanVersion, error) {
	plans, err := r.DB.Plans(ctx, model.ListParams{})
	for i := range plans {
		plans[i].Plan = *plans[i].Enforced()
	}
	return slices.DeleteFunc(plans, func(p model.PlanVersion) bool { return !p.Listed }), err
}
