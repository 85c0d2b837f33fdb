package console

import (
	"errors"
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// maxPlanOptions limits the plan drop-down. With more plans than this, it becomes a text field.
const maxPlanOptions = 200

func (c console) planField(req *page.Request, name, label string) (ui.Field, error) {
	plans, err := c.Report.Plans(req, req.Actor, model.ListParams{Limit: maxPlanOptions})
	plan := ui.Field{Name: name, Label: label, Kind: ui.Select}
	for _, choice := range plans.Items {
		plan.Options = append(plan.Options, ui.Option{Value: choice.Name, Label: choice.Name})
	}
	if plans.NextOffset > 0 {
		plan.Kind = "" // a text field
	} else if len(plans.Items) == 0 {
		plan.Help = "There is no plan yet. Create one under Plans first."
	}
	return plan, err
}

func (c console) accountFields(req *page.Request, stored *model.Account) ([]ui.Field, error) {
	plan, err := c.planField(req, "plan", "Plan")
	if stored.NextPlan != nil {
		plan.Help = "Choosing another plan cancels the scheduled change to " + stored.NextPlan.Plan + "."
	}
	return append([]ui.Field{
		{Name: "name", Label: "Name", Placeholder: "acme", Help: "How requests and the API refer to it. Letters, digits, dots and dashes.", Autofocus: true},
		{Name: "display_name", Label: "Display name", Optional: true},
		plan,
		{Name: "time_zone", Label: "Time zone", Placeholder: "UTC", Optional: true, SuggestTimeZones: true, Help: "Its days and months follow this zone."},
		{
			Name: "billing_anchor", Label: "Billing anchor", Placeholder: "2026-01-15", Optional: true,
			Help: "A date whose day starts each month; by default the 1st. A change applies when the running period ends.",
		},
	}, detailFields...), err
}

func parseAccountChange(form *ui.Form, stored *model.Account) (model.AccountChange, error) {
	change := model.AccountChange{
		Name: form.Get("name"), DisplayName: model.Present(form.Get("display_name")), Plan: model.Present(form.Get("plan")),
		TimeZone: model.Present(form.Get("time_zone")), BillingAnchor: model.Present(model.DateTime(form.Get("billing_anchor"))),
	}
	parseDetails(form, stored, &change)
	return change, form.Problems.Err()
}

func (c console) createAccount(req *page.Request) (page.FormPage, error) {
	fields, err := c.accountFields(req, &model.Account{})
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "New account", Breadcrumbs: consoleui.AccountBreadcrumbs(), Fields: fields, SubmitLabel: "Create the account"},
		Initial:  url.Values{"plan": {req.Query("plan")}}, UniqueField: "name",
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			change, err := parseAccountChange(form, &model.Account{})
			if err != nil {
				return page.Result{}, err
			}
			account, _, err := c.Control.CreateAccount(req, req.Actor, change)
			return page.Result{Next: consoleui.AccountURL(account.Name) + "/new-key", Message: "The account " + account.Name + " is created. Give it a key."}, err
		},
	}, err
}

func (c console) editAccount(req *page.Request, subject report.Subject) (page.FormPage, error) {
	account := subject.Account()
	currency, err := c.Report.Currency(req)
	if err != nil {
		return page.FormPage{}, err
	}
	fields, err := c.accountFields(req, account)
	formPage := page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Edit the account", Fields: append(fields, page.RevisionField, ui.Field{Name: consoleui.ReviewedField, Kind: ui.Hidden}), SubmitLabel: "Save",
			Footnote: "After a move to another plan, a rule keeps what was spent if the former plan has one with the same name, window and algorithm " +
				"that counts the same subject, and neither is divided. If the move deletes or cuts overrides or top-ups, they are listed before it is saved.",
		},
		UniqueField: "name",
		Initial: addDetailValues(url.Values{
			"name": {account.Name}, "display_name": {account.DisplayName}, "plan": {subject.Plan().Name}, "time_zone": {account.TimeZone},
			"billing_anchor": {string(account.BillingAnchor)}, page.RevisionField.Name: {model.ETag(account.Revision)},
		}, account),
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			change, err := parseAccountChange(form, account)
			if err != nil {
				return page.Result{}, err
			}
			if form.Has(lowBalanceField) {
				change.LowBalance = model.Present(currency.FromForm(form.Get(lowBalanceField)))
			}
			saved, err := c.Control.UpdateAccountAsReviewed(req, req.Actor, account.Name, change, page.Precondition(form), form.Get(consoleui.ReviewedField))
			if unreviewed, ok := errors.AsType[*control.UnreviewedError](err); ok {
				err = requireConfirmation(form, &unreviewed.Effects)
			}
			result := page.Result{Message: "The account is saved."}
			if saved.Name != account.Name { // The URL of the page that opened the form has the old name.
				result.Next = consoleui.SettingsTab.URL(saved.Name)
			}
			return result, err
		},
	}
	addLowBalanceField(&formPage, subject, currency)
	return formPage, err
}

// requireConfirmation lists the overrides that would be lost above the form, and marks them as
// reviewed so that the next save goes through.
func requireConfirmation(form *ui.Form, effects *model.Effects) error {
	lines := append([]string{"nothing is saved yet; save again to move the account"}, describe.LossWarnings(effects)...)
	for _, line := range lines {
		form.Problems = append(form.Problems, model.Problem{Message: line})
	}
	form.Set(consoleui.ReviewedField, effects.LossesDigest())
	return form.Problems
}
