package portal

import (
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

const maxListedRequests = 20

var (
	planBreadcrumbs = []ui.Link{{Label: "Plan", URL: portalui.Plan}}
	messageField    = ui.Field{Name: "message", Label: "Message", Kind: ui.Textarea, Optional: true}
)

func (p portal) showPlans(req *page.Request) (templ.Component, error) {
	account, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return nil, err
	}
	view := portalui.Plans{Layout: req.Layout}
	view.Activity, err = req.Summary(account)
	if err != nil {
		return nil, err
	}
	view.Listed, view.Requests, err = p.listedPlansAndRequests(req, account)
	return view.Page(), err
}

// listedPlansAndRequests returns the listed plans and the account's latest upgrade requests, pending ones first.
func (p portal) listedPlansAndRequests(req *page.Request, subject report.Subject) ([]model.PlanVersion, []model.Request, error) {
	listed, err := p.Report.ListedPlans(req, subject)
	if err != nil {
		return nil, nil, err
	}
	requests, err := p.Report.Requests(req, req.Actor, subject.Account().Name, model.ListParams{Limit: maxListedRequests})
	return listed, requests.Items, err
}

func (p portal) createRequest(req *page.Request, form *ui.Form, upgrade model.UpgradeRequest) (page.Result, error) {
	if err := form.Problems.Err(); err != nil {
		return page.Result{}, err
	}
	upgrade.Message = form.Get(messageField.Name)
	_, err := p.Control.CreateRequest(req, req.Actor, req.Actor.ScopeName.Account, upgrade, "")
	return page.Result{Next: portalui.Plan, Message: "Your request is sent. The answer will show on this page."}, err
}

func (p portal) requestPlan(req *page.Request) (page.FormPage, error) {
	account, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return page.FormPage{}, err
	}
	listed, err := p.Report.ListedPlans(req, account)
	plan := ui.Field{Name: "plan", Label: "Plan", Kind: ui.Select}
	for _, candidate := range listed {
		if candidate.Name != account.Plan().Name && candidate.UpgradeURL == "" {
			plan.Options = append(plan.Options, ui.Option{Value: candidate.Name, Label: candidate.Name})
		}
	}
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "Request another plan", Breadcrumbs: planBreadcrumbs, Fields: []ui.Field{plan, messageField}, SubmitLabel: "Send the request"},
		Initial:  url.Values{"plan": {req.Query("plan")}},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			return p.createRequest(req, form, model.UpgradeRequest{Plan: form.Get("plan")})
		},
	}, err
}

func (p portal) requestQuota(req *page.Request) (page.FormPage, error) {
	account, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return page.FormPage{}, err
	}
	quota := ui.Field{Name: "rule", Label: "Quota", Kind: ui.Select}
	plan := account.EffectivePlan(p.Report.Now())
	quotas := slices.DeleteFunc(slices.Clone(plan.Rules), func(rule model.Rule) bool { return !rule.IsQuota() })
	help := []string{"It is added until the current day or billing period ends." + ui.MoneyHelp(plan, quotas)}
	for _, rule := range quotas {
		quota.Options = append(quota.Options, ui.Option{Value: rule.Name, Label: rule.Name + ": " + describe.Rule(plan, &rule)})
		if rule.By != "" {
			help = append(help, "For "+rule.Name+", every "+describe.Unit(rule.By)+" gets that much more.")
		}
	}
	amount := ui.Field{Name: "amount", Label: "How much more", Help: strings.Join(help, " "), Autofocus: true}
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "Request more quota", Breadcrumbs: planBreadcrumbs, Fields: []ui.Field{quota, amount, messageField}, SubmitLabel: "Send the request"},
		Initial:  url.Values{"rule": {req.Query("rule")}},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			rule := form.Get("rule")
			return p.createRequest(req, form, model.UpgradeRequest{Rule: rule, Amount: form.Measured("amount", plan.Measure(rule, plan.Currency))})
		},
	}, nil
}
