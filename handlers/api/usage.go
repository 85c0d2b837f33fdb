package api

import (
	"context"
	"errors"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/wire"
)

// PeriodQuery selects a period.
type PeriodQuery struct {
	From model.DateTime `query:"from" doc:"The start of the period, as a date or timestamp; by default 24 hours before its end"`
	To   model.DateTime `query:"to" doc:"The exclusive end of the period, as a date or timestamp; by default now"`
}

// HistoryQuery selects a period of the usage history, and a breakdown of it.
type HistoryQuery struct {
	PeriodQuery
	By       string   `query:"by" doc:"Adds groups: endpoint, key, rule, label:NAME, address or user; for everyone's usage also account or plan"`
	Endpoint string   `query:"endpoint" doc:"Narrows every figure to one endpoint, as groups names it" example:"GET /links/{id}"`
	Rule     string   `query:"rule" doc:"Narrows every figure to the checks that one rule refused"`
	Labels   []string `query:"label,explode" doc:"Narrows every figure to the checks with a label, given as NAME:VALUE. Repeat it to require several labels."`
}

// UsageQuery selects a history, and the user and address whose live counters are read.
type UsageQuery struct {
	HistoryQuery
	User string `query:"user" doc:"The user whose counters are shown for rules per user"`
	IP   string `query:"ip" doc:"The IP address whose counters are shown for rules per ip"`
}

type usage struct {
	report.History
	Refusals []report.Refusal `json:"latest_refusals" doc:"A sample of the latest refusals, regardless of the period"`
	Denials  []model.Denial   `json:"latest_denials,omitempty" doc:"The latest 403 of each cause for each key, in the last 7 days; at most ten"`
	Rules    []wire.Standing  `json:"rules" doc:"The live counters of the enforced rules, in the same form as in the response to a check"`
	Shadows  []wire.Standing  `json:"shadow_rules,omitempty" doc:"The live counters of shadow rules, which should not be shown to customers"`
	Degraded bool             `json:"degraded,omitempty" doc:"True if Redis was unavailable, in which case rules is empty"`
}

type accountUsageInput struct {
	AccountPath
	UsageQuery
}

type keyUsageInput struct {
	KeyPath
	UsageQuery
}

type planUsageInput struct {
	PlanPath
	UsageQuery
}

func (h *Handler) registerUsage() {
	handle(h, viewers, operation("GET /usage", "get-usage", "Read everyone's usage"),
		func(ctx context.Context, actor model.Actor, in *HistoryQuery) (*reply[report.History], error) {
			everyone, err := h.Report.Everyone(actor)
			if err != nil {
				return nil, err
			}
			return replyWith(h.history(ctx, everyone, *in))
		})

	handle(h, accountViewers, operation("GET /accounts/{account}/usage", "get-account-usage", "Read an account's usage"),
		func(ctx context.Context, actor model.Actor, in *accountUsageInput) (*reply[usage], error) {
			subject, err := h.Report.Subject(ctx, actor, model.KeyName{Account: in.Account})
			return h.usage(ctx, subject, in.UsageQuery, err)
		})

	handle(h, accountViewers, operation("GET /accounts/{account}/keys/{key}/usage", "get-key-usage", "Read a key's usage"),
		func(ctx context.Context, actor model.Actor, in *keyUsageInput) (*reply[usage], error) {
			subject, err := h.Report.Subject(ctx, actor, model.KeyName(in.KeyPath))
			return h.usage(ctx, subject, in.UsageQuery, err)
		})

	handle(h, viewers, operation("GET /plans/{plan}/usage", "get-plan-usage", "Read the usage of a plan's subjects without an account"),
		func(ctx context.Context, actor model.Actor, in *planUsageInput) (*reply[usage], error) {
			subject, err := h.Report.PlanSubject(ctx, actor, in.Plan)
			return h.usage(ctx, subject, in.UsageQuery, err)
		})

	handle(h, accountViewers, operation("GET /accounts/{account}/billing-periods", "list-billing-periods", "List an account's totals by billing period"),
		func(ctx context.Context, actor model.Actor, in *accountPageInput) (*reply[report.List[model.BillingTotal]], error) {
			return replyWith(h.Report.BillingTotals(ctx, actor, in.Account, in.page()))
		})
}

func (h *Handler) history(ctx context.Context, subject report.Subject, query HistoryQuery) (report.History, error) {
	period, err := h.Report.ParsePeriod(subject, query.From, query.To)
	if err != nil {
		return report.History{}, err
	}
	breakdown, err := report.ParseBreakdown(subject, report.BreakdownParams{By: query.By, Endpoint: query.Endpoint, Rule: query.Rule, Labels: query.Labels})
	if err != nil {
		return report.History{}, err
	}
	return h.Report.FreshHistory(ctx, subject, period, breakdown)
}

// usage returns a subject's usage. If err, from looking up the subject, is not nil, it returns that instead.
func (h *Handler) usage(ctx context.Context, subject report.Subject, query UsageQuery, err error) (*reply[usage], error) {
	if err != nil {
		return nil, err
	}
	caller, err := model.ParseCaller(query.User, query.IP)
	if err != nil {
		return nil, err
	}
	var u usage
	if u.History, err = h.history(ctx, subject, query.HistoryQuery); err != nil {
		return nil, err
	}
	if u.Refusals, err = h.Report.LatestRefusals(ctx, subject); err != nil {
		return nil, err
	}
	if u.Denials, err = h.Report.LatestDenials(ctx, subject); err != nil {
		return nil, err
	}
	enforced, shadows, err := h.Report.Standings(ctx, subject, caller)
	u.Shadows = shadows
	u.Rules, u.Degraded, err = rulesOrDegraded(enforced, err)
	return replyWith(u, err)
}

// rulesOrDegraded turns the result of reading live counters into a response's fields. An outage of Redis is
// no error, because the history can still be served. The list is never nil, which JSON would write as null.
func rulesOrDegraded(standings []wire.Standing, err error) (rules []wire.Standing, isDegraded bool, _ error) {
	rules = append([]wire.Standing{}, standings...)
	if errors.Is(err, model.ErrUnavailable) {
		return rules, true, nil
	}
	return rules, false, err
}
