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
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// shadowedAccounts bounds the accounts that are listed for a shadow rule.
const shadowedAccounts = 10

func (c console) listPlans(v *page.Visit) (page.List, error) {
	plans, err := c.Report.Plans(v, v.Actor, v.Listing())
	if err != nil {
		return page.List{}, err
	}
	accounts, err := c.Report.AccountsByPlan(v, v.Actor)
	listing := ui.ListingOf(v.URL, v.Listing(), plans)
	return page.List{Listing: listing, View: consoleui.PlanList(v.Frame, listing, plans.Items, accounts)}, err
}

// planInUse returns the plan that the path names, and how many accounts are on it.
func (c console) planInUse(v *page.Visit) (model.PlanVersion, int64, error) {
	plan, err := c.Report.Plan(v, v.Actor, v.Param("plan"))
	if err != nil {
		return plan, 0, err
	}
	accounts, err := c.Report.AccountsByPlan(v, v.Actor)
	return plan, accounts[model.Fold(plan.Name)], err
}

func (c console) showPlan(v *page.Visit) (templ.Component, error) {
	plan, accounts, err := c.planInUse(v)
	if err != nil {
		return nil, err
	}
	v.URL = ui.RangeByDefault(v.URL, "7d") // an hour says too little to enforce a rule on
	shadows, err := c.Report.PlanShadows(v, v.Actor, &plan.Plan, c.Report.PeriodOfLast(ui.RangeOf(v.URL).Length), shadowedAccounts)
	if err != nil {
		return nil, err
	}
	versions, err := c.Report.PlanVersions(v, v.Actor, plan.Name, v.Listing())
	return consoleui.Plan(v.Frame, plan, accounts, shadows, ui.ListingOf(v.URL, v.Listing(), versions), versions.Items), err
}

// enforceRule enforces only the rule that its sender has seen.
func (c console) enforceRule(v *page.Visit) (page.Done, error) {
	saved, err := c.Control.EnforceRule(v, v.Actor, v.Param("plan"), v.Param("rule"), page.Expected(v.Form))
	return page.Done{Next: consoleui.PlanURL(saved.Name), Message: fmt.Sprintf("The rule %s is enforced, as version %d.", v.Param("rule"), saved.Version)}, err
}

// version returns a version of the plan that the path names: the current one,
// if the number is empty.
func (c console) version(v *page.Visit, number string) (model.PlanVersion, error) {
	if number = strings.TrimSpace(number); number == "" {
		return c.Report.Plan(v, v.Actor, v.Param("plan"))
	}
	version, err := model.ParseAmount(number)
	if err != nil {
		return model.PlanVersion{}, model.NotFound(model.KindVersion, number)
	}
	return c.Report.PlanVersion(v, v.Actor, v.Param("plan"), version)
}

func (c console) comparePlan(v *page.Visit) (templ.Component, error) {
	from, fromErr := c.version(v, cmp.Or(v.Query("from"), "1"))
	to, toErr := c.version(v, v.Query("to"))
	numbers := url.Values{"from": {strconv.FormatInt(from.Version, 10)}, "to": {strconv.FormatInt(to.Version, 10)}}
	return consoleui.PlanComparison(v.Frame, from, to, &ui.Form{Values: numbers}), cmp.Or(toErr, fromErr)
}

func (c console) deletePlan(v *page.Visit) (page.Task, error) {
	plan, accounts, err := c.planInUse(v)
	task := ui.Task{
		Title: "Delete the plan", Trail: consoleui.PlanTrail(plan.Name), Submit: "Delete " + plan.Name, Danger: true,
		Intro:  "The plan and all its versions will be gone, and checks that name it will be refused.",
		Fields: []ui.Field{page.Revision},
	}
	if plan.Anonymous {
		task.Intro += " It applies to all requests without a key, which will then be refused with 401."
	}
	if accounts > 0 {
		task.Intro, task.Submit = "A plan in use cannot be deleted. Move its "+ui.Count(accounts, "account")+" to another plan first.", ""
	}
	return page.Task{
		Task: task, Initial: url.Values{page.Revision.Name: {model.ETag(plan.Revision)}},
		Outdated: "the plan has changed since you opened this page; look at it before you delete it",
		Run: func(form *ui.Form) (page.Done, error) {
			err := c.Control.DeletePlan(v, v.Actor, plan.Name, page.Expected(form))
			return page.Done{Next: consoleui.Plans, Message: "The plan " + plan.Name + " is deleted."}, err
		},
	}, err
}
