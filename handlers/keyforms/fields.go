package keyforms

import (
	"cmp"
	"errors"
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/ui"
)

const spendBudgetField = "spend_budget"

var labelsField = ui.Field{
	Name: "labels", Label: "Labels", Optional: true, Placeholder: "project=search",
	Help: "Up to 8, separated by commas. Every request with this key has them. While any key has labels, the customer cannot create keys.",
}

// keyFields leaves out the spend budget and the labels unless the plan or the key uses them.
func keyFields(req *page.Request, subject report.Subject, currency model.Currency) []ui.Field {
	plan, key := subject.Plan(), cmp.Or(subject.Key(), &model.Key{})
	fields := []ui.Field{
		{Name: "name", Label: "Name", Placeholder: "production", Help: "Where it will be used. Letters, digits, dots and dashes.", Autofocus: true},
	}
	budget := ui.Field{Name: "budget", Label: "Monthly budget", Optional: true, Help: "The most points that this key may use in a billing period, counted from when it is set."}
	if plan.IsPriced() || key.SpendBudget != nil {
		fields = append(fields, ui.Field{
			Name: spendBudgetField, Label: "Monthly spend budget", Optional: true,
			Help: "The most money that this key alone may spend in a billing period, as in " + ui.MoneyExample(currency) + ", counted from when it is set.",
		})
		budget.Label = "Monthly budget of points"
		budget.Help = "The same for points, which are not money. A request uses one point, unless the plan gives its route more."
	}
	fields = append(fields, budget)
	if !req.IsAdmin() {
		return fields
	}
	if plan.IsPriced() || plan.HasLabelledRule() || len(key.Labels) > 0 {
		fields = append(fields, labelsField)
	}
	help := "A date or a date and time, in " + subject.Account().TimeZone + "."
	return append(fields, ui.Field{Name: "expires_at", Label: "Expires", Optional: true, Placeholder: "2030-01-31", Help: help})
}

func keyValues(subject report.Subject, currency model.Currency) url.Values {
	key := subject.Key()
	values := url.Values{"name": {key.Name}, "budget": {model.FormatOptionalAmount(key.Budget)}, page.RevisionField.Name: {model.ETag(key.Revision)}}
	if key.SpendBudget != nil {
		values.Set(spendBudgetField, string(currency.Text(*key.SpendBudget)))
	}
	if len(key.Labels) > 0 {
		values.Set(labelsField.Name, key.Labels.String())
	}
	if !key.ExpiresAt.IsZero() {
		values.Set("expires_at", key.ExpiresAt.In(subject.Account().Calendar().Location).Format("2006-01-02 15:04:05"))
	}
	return values
}

func parseKeyChange(req *page.Request, form *ui.Form, stored *model.Key, currency model.Currency) (model.KeyChange, error) {
	change := model.KeyChange{Name: form.Get("name"), Budget: model.Present(form.OptionalAmount("budget"))}
	if form.Has(spendBudgetField) {
		change.SpendBudget = model.Present(currency.FromForm(form.Get(spendBudgetField)))
	}
	if req.IsAdmin() {
		change.ExpiresAt = model.Present(model.DateTime(form.Get("expires_at")))
		change.Labels = model.Present(parseLabels(form, stored))
	}
	return change, form.Problems.Err()
}

// parseLabels keeps the stored labels unless their text was edited, because the API accepts values
// with commas and spaces that the text cannot hold.
func parseLabels(form *ui.Form, stored *model.Key) model.Labels {
	text := form.Get(labelsField.Name)
	if !form.Has(labelsField.Name) || text == stored.Labels.String() {
		return stored.Labels
	}
	labels, err := model.ParseLabels(text)
	if problems, ok := errors.AsType[model.Problems](err); ok {
		// The problems name single labels, but the form has one field for all of them.
		err = errors.New(problems.Error())
	}
	form.Problems.Add(labelsField.Name, err)
	return labels
}
