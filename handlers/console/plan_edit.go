package console

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/planmerge"
)

// openEditor opens the editor on a new plan or on the current version. If the query names a version,
// it shows the review of a rollback to that version.
func (c console) openEditor(req *page.Request) (templ.Component, error) {
	currency, err := c.Report.Currency(req)
	if err != nil {
		return nil, err
	}
	if req.Param("plan") == "" {
		form := parsePlanForm(url.Values{}, currency)
		form.editList("add rule")
		form.editList("add quota")
		editor := newPlanEditor(req, form)
		editor.Focus = "name"
		return editor.Page(), nil
	}
	current, err := c.planVersion(req, "")
	if err != nil {
		return nil, err
	}
	wanted, err := c.planVersion(req, req.Query("version"))
	if err != nil {
		return nil, err
	}
	form := newPlanForm(&wanted.Plan, currency)
	form.setBase(&current, planmerge.FormerNames(&current.Plan, &wanted.Plan))
	if req.Query("version") == "" {
		return newPlanEditor(req, form).Page(), nil
	}
	_, review := c.reviewPlan(req, form) // a version that cannot be saved opens in the editor
	return review, nil
}

func (c console) editPlan(req *page.Request) (page.Result, error) {
	currency, err := c.Report.Currency(req)
	if err != nil {
		return page.Result{}, err
	}
	form := parsePlanForm(req.Form.Values, currency)
	// The editor never exceeds these limits, but a single crafted field such as rules[999].name would
	// make it render megabytes of empty rules.
	if len(form.lists["rules"]) > model.MaxRules || len(form.lists["costs"]) > model.MaxCosts || len(form.lists["prices"]) > model.MaxPrices {
		return page.Result{}, model.Invalid("", fmt.Sprintf("a plan can have at most %d rules, %d costs and %d prices", model.MaxRules, model.MaxCosts, model.MaxPrices))
	}
	switch action := req.Form.Get("do"); action {
	case "read": // htmx sends this as the operator types.
		return page.Result{}, page.Redisplay(http.StatusOK, newPlanEditor(req, form).LiveFragment())
	case "review":
		form.dropBlankPrices()
		return page.Result{}, page.Redisplay(c.reviewPlan(req, form))
	case "save":
		return c.savePlan(req, form)
	default:
		focus := form.editList(action)
		editor := newPlanEditor(req, form)
		editor.Focus = focus
		return page.Result{}, page.Redisplay(http.StatusOK, editor.Page())
	}
}
