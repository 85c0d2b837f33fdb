package console

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

const lowBalanceField = "low_balance"

func listCredits(req *page.Request) (templ.Component, error) {
	account := req.Param("account")
	return req.CreditList(account, append(consoleui.AccountBreadcrumbs(account), ui.Link{Label: "Billing", URL: consoleui.BillingTab.URL(account)}))
}

func (c console) addCredit(req *page.Request, subject report.Subject) (page.FormPage, error) {
	currency, err := c.Report.Currency(req)
	spec := ui.FormSpec{
		Title: "Add credit", SubmitLabel: "Add to the balance", Footnote: "An entry cannot be changed or removed. To undo one, add a correction.",
		Fields: []ui.Field{
			{Name: "amount", Label: "Amount", Autofocus: true, Help: "As in " + ui.MoneyExample(currency) + ". A negative amount is a correction."},
			{Name: "note", Label: "Note", Optional: true, Help: "The customer sees it."},
			{Name: "id", Label: "Payment ID", Optional: true, Help: "An ID is credited only once, here or through the API. If you leave it empty, one is generated."},
		},
	}
	if !subject.Plan().Prepaid {
		spec.Intro = "The plan " + subject.Plan().Name + " is not prepaid. The credit is kept, but requests draw from it only on a prepaid plan."
	}
	return page.FormPage{
		FormSpec: spec,
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			// A resubmitted form gets its stored result, so a random ID cannot cause a second credit.
			id := cmp.Or(strings.TrimSpace(form.Get("id")), "console-"+strings.ToLower(rand.Text()))
			input := model.CreditInput{ID: id, Amount: currency.FromForm(form.Get("amount")), Note: form.Get("note")}
			credit, added, err := c.Control.AddCredit(req, req.Actor, subject.Account().Name, input)
			return page.Result{Message: creditMessage(currency, credit, added)}, err
		},
	}, err
}

func creditMessage(currency model.Currency, credit model.Credit, added bool) string {
	switch {
	case !added:
		return "That payment had been credited before, so nothing was added."
	case credit.Amount < 0:
		return "You took " + currency.Format(-credit.Amount) + " off the balance."
	}
	return "You added " + currency.Format(credit.Amount) + " to the balance."
}

// addLowBalanceField adds the low-balance threshold to an account's form, if the account has a balance or a threshold.
func addLowBalanceField(formPage *page.FormPage, subject report.Subject, currency model.Currency) {
	account := subject.Account()
	if account.LowBalance != nil {
		formPage.Initial.Set(lowBalanceField, string(currency.Text(*account.LowBalance)))
	} else if !subject.Plan().Prepaid && !account.HasCredits {
		return
	}
	formPage.Fields = append(formPage.Fields, ui.Field{
		Name: lowBalanceField, Label: "Low balance", Optional: true,
		Help: "Below this amount, as in " + ui.MoneyExample(currency) + ", the pages warn and an event is raised. By default, a fifth of the latest credit.",
	})
}
