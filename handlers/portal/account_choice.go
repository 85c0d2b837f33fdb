package portal

import (
	"net/url"
	"slices"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

const accountField = "account"

// accountChoice lets a person choose among the accounts of their email address. next is the page to show
// afterwards, whose URL may belong to one of those accounts.
type accountChoice struct {
	accounts []model.Account
	next     *url.URL
}

// newAccountChoice expects next to be a result of [page.Request.SafeURL], which always parses.
func newAccountChoice(accounts []model.Account, next string) accountChoice {
	parsed, _ := url.Parse(next)
	return accountChoice{accounts: accounts, next: parsed}
}

func (c accountChoice) field() ui.Field {
	field := ui.Field{Name: accountField, Label: "Account", Kind: ui.Select, Autofocus: true}
	for i := range c.accounts {
		field.Options = append(field.Options, ui.Option{Value: c.accounts[i].Name, Label: portalui.AccountLabel(&c.accounts[i])})
	}
	return field
}

func (c accountChoice) ownsNext(account model.Account) bool {
	return c.next.Query().Get(ui.OwnerParam) == ui.OwnerID(model.Scope{AccountID: account.ID})
}

func (c accountChoice) initial() url.Values {
	if i := slices.IndexFunc(c.accounts, c.ownsNext); i >= 0 {
		return url.Values{accountField: {c.accounts[i].Name}}
	}
	return nil
}

// chosen returns the ID of the account that the form names, or 0, and the URL to redirect to.
func (c accountChoice) chosen(form *ui.Form) (accountID int64, next string) {
	i := slices.IndexFunc(c.accounts, func(account model.Account) bool {
		return account.Name == form.Get(accountField) || (len(c.accounts) == 1 && !form.Has(accountField))
	})
	if i < 0 {
		return 0, portalui.Home
	}
	account := c.accounts[i]
	if c.next.Query().Has(ui.OwnerParam) && !c.ownsNext(account) {
		return account.ID, portalui.OwnedBy(account.ID, portalui.Home)
	}
	return account.ID, ui.WithOwner(*c.next, model.Scope{AccountID: account.ID}).RequestURI()
}

func (p portal) switchAccount(req *page.Request) (page.FormPage, error) {
	accounts, err := p.Report.OwnAccounts(req, req.Actor)
	choice := newAccountChoice(accounts, req.SafeURL(req.Query("next")))
	spec := ui.FormSpec{
		Title: "Switch account", Fields: []ui.Field{choice.field()}, SubmitLabel: "Switch",
		Intro: "This browser shows one account at a time.",
	}
	if choice.next.Query().Has(ui.OwnerParam) && choice.initial() == nil {
		spec.Intro = "The page that you opened is not for an account of " + req.Actor.Email + ". Sign out to use another address."
	}
	return page.FormPage{FormSpec: spec, Initial: choice.initial(), OnSubmit: func(form *ui.Form) (page.Result, error) {
		accountID, next := choice.chosen(form)
		return page.Result{Next: next}, p.Auth.SwitchAccount(req, req.Session(), accountID)
	}}, err
}
