package api

import (
	"cmp"
	"context"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/preview"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
)

// PlanPath names a plan.
type PlanPath struct {
	Plan string `path:"plan"`
}

// applyName gives a plan the name in the path. It fails if the plan has a different name.
func (p PlanPath) applyName(plan *model.Plan) error {
	plan.Name = cmp.Or(plan.Name, p.Plan)
	if !strings.EqualFold(plan.Name, p.Plan) {
		return model.Invalid("name", "must be the name in the path; a plan cannot be renamed")
	}
	return nil
}

type planPageInput struct {
	PlanPath
	Paging
}

// savedPlan is both the request and the response body, so that a response can be edited and sent back.
type savedPlan struct {
	model.PlanVersion
	Renames  model.Renames        `json:"renamed_rules,omitempty" writeOnly:"true" doc:"From a rule's current name to its new one, so that its overrides and top-ups follow it"`
	Warnings []model.InputWarning `json:"warnings,omitempty" readOnly:"true" doc:"What is valid, but may not mean what was intended"`
	Effects  model.Effects        `json:"effects,omitzero" readOnly:"true" doc:"What becomes of counters, overrides and checks without a key"`
}

type putPlanInput struct {
	PlanPath
	Conditional
	DryRun bool `query:"dry_run" doc:"Say what would change, and change nothing"`
	Body   savedPlan
}

type previewPlanInput struct {
	PlanPath
	Body savedPlan
}

type deletePlanInput struct {
	PlanPath
	Conditional
}

func (h *Handler) registerPlans() {
	handle(h, viewers, operation("GET /plans", "list-plans", "List the plans"),
		func(ctx context.Context, actor model.Actor, in *Paging) (*reply[report.List[model.PlanVersion]], error) {
			return replyWith(h.Report.Plans(ctx, actor, in.page()))
		})

	handle(h, viewers, operation("GET /plans/{plan}", "get-plan", "Read a plan"),
		func(ctx context.Context, actor model.Actor, in *PlanPath) (*replyWithETag[model.PlanVersion], error) {
			plan, err := h.Report.Plan(ctx, actor, in.Plan)
			return withETag(plan, plan.Revision), err
		})

	handle(h, admins, operation("PUT /plans/{plan}", "put-plan", "Create a plan, or replace it whole"),
		func(ctx context.Context, actor model.Actor, in *putPlanInput) (*replyWithETag[savedPlan], error) {
			if err := in.applyName(&in.Body.Plan); err != nil {
				return nil, err
			}
			options := control.PlanOptions{Precondition: in.IfMatch, DryRun: in.DryRun, Renames: in.Body.Renames}
			plan, effects, err := h.Control.PutPlan(ctx, actor, in.Body.Plan, options)
			return withETag(savedPlan{PlanVersion: plan, Warnings: in.Body.Plan.Warnings(), Effects: effects}, plan.Revision), err
		})

	handle(h, viewers, operation("POST /plans/{plan}/preview", "preview-plan", "Estimate whom a changed plan would have refused in the last 7 days, and save nothing"),
		func(ctx context.Context, actor model.Actor, in *previewPlanInput) (*reply[preview.Preview], error) {
			if err := in.applyName(&in.Body.Plan); err != nil {
				return nil, err
			}
			estimate, err := h.Report.PreviewPlan(ctx, actor, in.Body.Plan, in.Body.Renames)
			for _, affected := range estimate.Accounts {
				h.Control.LinkResponseToAccount(ctx, affected.Account)
			}
			return replyWith(estimate, err)
		})

	handle(h, admins, operation("DELETE /plans/{plan}", "delete-plan", "Delete a plan that no account is on"),
		func(ctx context.Context, actor model.Actor, in *deletePlanInput) (*struct{}, error) {
			return nil, h.Control.DeletePlan(ctx, actor, in.Plan, in.IfMatch)
		})

	handle(h, viewers, operation("GET /plans/{plan}/versions", "list-plan-versions", "List a plan's versions, newest first"),
		func(ctx context.Context, actor model.Actor, in *planPageInput) (*reply[report.List[model.PlanVersion]], error) {
			return replyWith(h.Report.PlanVersions(ctx, actor, in.Plan, in.page()))
		})
}
