package api

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

type planShadowsInput struct {
	PlanPath
	PeriodQuery
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"How many accounts to list for each rule"`
}

type accountShadowsInput struct {
	AccountPath
	PeriodQuery
}

type enforceInput struct {
	PlanPath
	Conditional
	Rule string `path:"rule"`
}

func (h *Handler) registerShadows() {
	handle(h, viewers, operation("GET /plans/{plan}/shadow-refusals", "get-plan-shadows", "Read which accounts each of a plan's shadow rules would have rate limited"), h.planShadows)
	handle(h, accountViewers, operation("GET /accounts/{account}/shadow-refusals", "get-account-shadows", "Read how many of an account's requests shadow rules would have rate limited"), h.accountShadows)
	handle(h, admins, operation("POST /plans/{plan}/rules/{rule}/enforce", "enforce-rule", "Start enforcing a shadow rule; its counters stay"),
		func(ctx context.Context, actor model.Actor, in *enforceInput) (*replyWithETag[model.PlanVersion], error) {
			plan, err := h.Control.EnforceRule(ctx, actor, in.Plan, in.Rule, in.IfMatch)
			return withETag(plan, plan.Revision), err
		})
}

func (h *Handler) planShadows(ctx context.Context, actor model.Actor, in *planShadowsInput) (*reply[report.PlanShadows], error) {
	subject, err := h.Report.PlanSubject(ctx, actor, in.Plan)
	if err != nil {
		return nil, err
	}
	period, err := h.Report.ParsePeriod(subject, in.From, in.To)
	if err != nil {
		return nil, err
	}
	return replyWith(h.Report.PlanShadows(ctx, actor, subject.Plan(), period, in.Limit))
}

func (h *Handler) accountShadows(ctx context.Context, actor model.Actor, in *accountShadowsInput) (*reply[report.ShadowHistory], error) {
	subject, err := h.Report.Subject(ctx, actor, model.KeyName{Account: in.Account})
	if err != nil {
		return nil, err
	}
	period, err := h.Report.ParsePeriod(subject, in.From, in.To)
	if err != nil {
		return nil, err
	}
	history, err := h.Report.FreshHistory(ctx, subject, h.Report.InOneGrain(subject, period), report.Breakdown{})
	if err != nil {
		return nil, err
	}
	return replyWith(h.Report.ShadowHistory(ctx, actor, subject, history))
}
