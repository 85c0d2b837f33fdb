package console

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// maxShadowAccounts limits how many accounts are listed for a shadow rule.
const maxShadowAccounts = 10

func (c console) listPlans(req *page.Request) (page.List, error) {
	plans, err := c.Report.Plans(req, req.Actor, req.ListParams())
	if err != nil {
		return page.List{}, err
	}
	accounts, err := c.Report.AccountsByPlan(req, req.Actor)
	listing := ui.NewListing(req.URL, req.ListParams(), plans)
	return page.List{Listing: listing, View: consoleui.PlanList(req.Layout, listing, plans.Items, accounts)}, err
}

// planWithAccountCount returns the plan in the path, and how many accounts are on it.
func (c console) planWithAccountCount(req *page.Request) (model.PlanVersion, int64, error) {
	plan, err := c.Report.Plan(req, req.Actor, req.Param("plan"))
	if err != nil {
		return plan, 0, err
	}
	accounts, err := c.Report.AccountsByPlan(req, req.Actor)
	return plan, accounts[model.Fold(plan.Name)], err
}

func (c console) showPlan(req *page.Request) (templ.Component, error) {
	plan, accounts, err := c.planWithAccountCount(req)
	if err != nil {
		return nil, err
	}
	if err := req.SelectRange(report.Subject{}, report.Last7Days); err != nil { // A day is too little data to decide whether to enforce a rule.
		return nil, err
	}
	shadows, err := c.Report.PlanShadows(req, req.Actor, &plan.Plan, req.Range.Period, maxShadowAccounts)
	if err != nil {
		return nil, err
	}
	subject, err := c.Report.PlanSubject(req, req.Actor, plan.Name)
	if err != nil {
		return nil, err
	}
	refusals, err := c.Report.LatestRefusals(req, subject)
	if err != nil {
		return nil, err
	}
	versions, err := c.Report.PlanVersions(req, req.Actor, plan.Name, req.ListParams())
	return consoleui.Plan{
		Layout: req.Layout, Current: plan, Accounts: accounts, Shadows: shadows, Subject: subject, Refusals: refusals,
		Listing: ui.NewListing(req.URL, req.ListParams(), versions), Versions: versions.Items,
	}.Page(), err
}

// enforceRule takes a rule out of shadow mode, unless the plan has changed since the page was loaded.
func (c console) enforceRule(req *page.Request) (page.Result, error) {
	saved, err := c.Control.EnforceRule(req, req.Actor, req.Param("plan"), req.Param("rule"), page.Precondition(req.Form))
	return page.Result{Next: consoleui.PlanURL(saved.Name), Message: fmt.Sprintf("The rule %s is enforced, as version %d.", req.Param("rule"), saved.Version)}, err
}

// planVersion returns a version of the plan in the path. An empty number means the current version.
func (c console) planVersion(req *page.Request, number string) (model.PlanVersion, error) {
	number = strings.TrimSpace(number)
	if number == "" {
		return c.Report.Plan(req, req.Actor, req.Param("plan"))
	}
	version, err := model.ParseAmount(number)
	if err != nil {
		return model.PlanVersion{}, model.NotFound(model.KindVersion, number)
	}
	return c.Report.PlanVersion(req, req.Actor, req.Param("plan"), version)
}

func (c console) comparePlan(req *page.Request) (templ.Component, error) {
	from, fromErr := c.planVersion(req, cmp.Or(req.Query("from"), "1"))
	to, toErr := c.planVersion(req, req.Query("to"))
	numbers := url.Values{"from": {strconv.FormatInt(from.Version, 10)}, "to": {strconv.FormatInt(to.Version, 10)}}
	return consoleui.PlanComparison(req.Layout, from, to, &ui.Form{Values: numbers}), cmp.Or(toErr, fromErr)
}

func (c console) deletePlan(req *page.Request) (page.FormPage, error) {
	plan, accounts, err := c.planWithAccountCount(req)
	spec := ui.FormSpec{
		Title: "Delete the plan", Breadcrumbs: consoleui.PlanBreadcrumbs(plan.Name), SubmitLabel: "Delete " + plan.Name, Danger: true,
		Intro:  "The plan and all its versions will be gone, and requests that name it will be rejected.",
		Fields: []ui.Field{page.RevisionField},
	}
	if plan.Anonymous {
		spec.Intro += " It applies to all requests without a key, which will then be rejected with 401."
	}
	if plan.Default {
		spec.Intro += " It is the default plan, so requests with an unknown external ID will then be rejected."
	}
	if plan.SignUp {
		spec.Intro += " It is the plan for sign-up, which will then be closed."
	}
	if accounts > 0 {
		spec.Intro = "A plan in use cannot be deleted. Move its " + ui.Count(accounts, "account") + " to another plan first."
		spec.SubmitLabel = ""
	}
	return page.FormPage{
		FormSpec: spec, Initial: url.Values{page.RevisionField.Name: {model.ETag(plan.Revision)}},
		StaleMessage: "the plan has changed since you opened this page; look at it before you delete it",
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			err := c.Control.DeletePlan(req, req.Actor, plan.Name, page.Precondition(form))
			return page.Result{Next: consoleui.Plans, Message: "The plan " + plan.Name + " is deleted."}, err
		},
	}, err
}
