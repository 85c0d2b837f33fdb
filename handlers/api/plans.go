package api

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/preview"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
)

// PlanPath names a plan.
type PlanPath struct {
	Plan string `path:"plan"`
}

// resolvePlan gives a plan the name in the path, and normalizes it. It fails if the plan has a different name.
func (h *Handler) resolvePlan(ctx context.Context, path PlanPath, input *model.PlanInput) (model.Plan, error) {
	input.Name = cmp.Or(input.Name, path.Plan)
	if !strings.EqualFold(input.Name, path.Plan) {
		return model.Plan{}, model.Invalid("name", "must be the name in the path; a plan cannot be renamed")
	}
	return h.Report.ResolvePlan(ctx, input)
}

type planPageInput struct {
	PlanPath
	Paging
}

// planBody accepts and ignores the read-only fields of a plan, so that a client can edit a response and send it back.
type planBody struct {
	model.PlanInput
	Renames model.Renames `json:"renamed_rules,omitempty" doc:"From a rule's current name to its new one, so that its overrides and top-ups follow it"`
	Version int64         `json:"version,omitempty" readOnly:"true"`
	SavedAt time.Time     `json:"saved_at,omitzero" readOnly:"true"`
	SavedBy string        `json:"saved_by,omitempty" readOnly:"true"`
	SaveResult
}

type savedPlan struct {
	model.PlanVersion
	SaveResult
}

// SaveResult is what a response adds to a saved plan.
type SaveResult struct {
	Warnings []model.InputWarning `json:"warnings,omitempty" readOnly:"true" doc:"What is valid, but may not mean what was intended"`
	Effects  model.Effects        `json:"effects,omitzero" readOnly:"true" doc:"What becomes of counters, overrides and checks without a key"`
}

type putPlanInput struct {
	PlanPath
	Conditional
	DryRun bool `query:"dry_run" doc:"Say what would change, and change nothing"`
	Body   planBody
}

type previewPlanInput struct {
	PlanPath
	Body planBody
}

type deletePlanInput struct {
	PlanPath
	Conditional
}

func (h *Handler) registerPlans() {
	handle(h, accountViewers, operation("GET /plans", "list-plans", "List the plans"),
		func(ctx context.Context, actor model.Actor, in *Paging) (*reply[report.List[model.PlanVersion]], error) {
			return replyWith(h.Report.Plans(ctx, actor, in.page()))
		})

	handle(h, accountViewers, operation("GET /plans/{plan}", "get-plan", "Read a plan"),
		func(ctx context.Context, actor model.Actor, in *PlanPath) (*replyWithETag[model.PlanVersion], error) {
			plan, err := h.Report.Plan(ctx, actor, in.Plan)
			return withETag(plan, plan.Revision), err
		})

	handle(h, admins, operation("PUT /plans/{plan}", "put-plan", "Create a plan, or replace it whole"),
		func(ctx context.Context, actor model.Actor, in *putPlanInput) (*replyWithETag[savedPlan], error) {
			plan, err := h.resolvePlan(ctx, in.PlanPath, &in.Body.PlanInput)
			if err != nil {
				return nil, err
			}
			options := control.PlanOptions{Precondition: in.IfMatch, DryRun: in.DryRun, Renames: in.Body.Renames}
			saved, effects, err := h.Control.PutPlan(ctx, actor, plan, options)
			return withETag(savedPlan{saved, SaveResult{Warnings: in.Body.PlanInput.Warnings(), Effects: effects}}, saved.Revision), err
		})

	handle(h, viewers, operation("POST /plans/{plan}/preview", "preview-plan", "Estimate which accounts a changed plan would have rate limited in the last 7 days, without saving it"),
		func(ctx context.Context, actor model.Actor, in *previewPlanInput) (*reply[preview.Preview], error) {
			plan, err := h.resolvePlan(ctx, in.PlanPath, &in.Body.PlanInput)
			if err != nil {
				return nil, err
			}
			estimate, err := h.Report.PreviewPlan(ctx, actor, plan, in.Body.Renames)
			for _, affected := range estimate.Accounts {
				h.Control.LinkResponseToAccount(ctx, affected.Account)
			}
			return replyWith(estimate, err)
		})

	handle(h, admins, operation("DELETE /plans/{plan}", "delete-plan", "Delete a plan that no account is on"),
		func(ctx context.Context, actor model.Actor, in *deletePlanInput) (*struct{}, error) {
			return nil, h.Control.DeletePlan(ctx, actor, in.Plan, in.IfMatch)
		})

	handle(h, accountViewers, operation("GET /plans/{plan}/versions", "list-plan-versions", "List a plan's versions, newest first"),
		func(ctx context.Context, actor model.Actor, in *planPageInput) (*reply[report.List[model.PlanVersion]], error) {
			return replyWith(h.Report.PlanVersions(ctx, actor, in.Plan, in.page()))
		})
}
