package portal

import (
	"net/url"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

const shownRequests = 20

var (
	planTrail    = []ui.Link{{Label: "Plan", URL: portalui.Plan}}
	messageField = ui.Field{Name: "message", Label: "Message", Kind: ui.Lines, Optional: true}
)

func (p portal) showPlans(v *page.Visit) (templ.Component, error) {
	account, err := p.Report.Subject(v, v.Actor, nameOf(v))
	if err != nil {
		return nil, err
	}
	offers, err := p.Report.ListedPlans(v, account)
	if err != nil {
		return nil, err
	}
	requests, err := p.Report.Requests(v, v.Actor, account.Account().Name, model.Page{Limit: shownRequests})
	return portalui.Plans{Frame: v.Frame, Current: account.EffectivePlan(p.Report.Now()), Offers: offers, Requests: requests.Items}.Page(), err
}

func (p portal) ask(v *page.Visit, form *ui.Form, wish model.UpgradeRequest) (page.Done, error) {
	if err := form.Problems.Err(); err != nil {
		return page.Done{}, err
	}
	wish.Message = form.Get(messageField.Name)
	_, err := p.Control.CreateRequest(v, v.Actor, v.Actor.ScopeName.Account, wish, "")
	return page.Done{Next: portalui.Plan, Message: "Your request is sent. The answer will show on this page."}, err
}

func (p portal) askForPlan(v *page.Visit) (page.Task, error) {
	account, err := p.Report.Subject(v, v.Actor, nameOf(v))
	if err != nil {
		return page.Task{}, err
	}
	offers, err := p.Report.ListedPlans(v, account)
	plan := ui.Field{Name: "plan", Label: "Plan", Kind: ui.Select}
	for _, offer := range offers {
		if offer.Name != account.Plan().Name && offer.UpgradeURL == "" {
			plan.Options = append(plan.Options, ui.Option{Value: offer.Name, Label: offer.Name})
		}
	}
	return page.Task{
		Task:    ui.Task{Title: "Ask for another plan", Trail: planTrail, Fields: []ui.Field{plan, messageField}, Submit: "Send the request"},
		Initial: url.Values{"plan": {v.Query("plan")}},
		Run: func(form *ui.Form) (page.Done, error) {
			return p.ask(v, form, model.UpgradeRequest{Plan: form.Get("plan")})
		},
	}, err
}

func (p portal) askForMore(v *page.Visit) (page.Task, error) {
	account, err := p.Report.Subject(v, v.Actor, nameOf(v))
	if err != nil {
		return page.Task{}, err
	}
	quota, plan := ui.Field{Name: "rule", Label: "Quota", Kind: ui.Select}, account.EffectivePlan(p.Report.Now())
	for _, rule := range plan.Rules {
		if rule.IsQuota() {
			quota.Options = append(quota.Options, ui.Option{Value: rule.Name, Label: rule.Name + ": " + describe.Rule(plan, &rule)})
		}
	}
	amount := ui.Field{Name: "amount", Label: "How much more", Help: "It is added until the current day or billing period ends.", Focus: true}
	return page.Task{
		Task:    ui.Task{Title: "Ask for more quota", Trail: planTrail, Fields: []ui.Field{quota, amount, messageField}, Submit: "Send the request"},
		Initial: url.Values{"rule": {v.Query("rule")}},
		Run: func(form *ui.Form) (page.Done, error) {
			return p.ask(v, form, model.UpgradeRequest{Rule: form.Get("rule"), Amount: form.Amount("amount")})
		},
	}, nil
}
