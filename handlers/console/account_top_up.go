package console

import (
	"cmp"
	"errors"
	"strings"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

var errTopUpStale = model.NewError(model.ErrStale, "the account has changed since you opened this form, so nothing was added; check the figures below, and top up again if they are right")

// openTopUp shows the form. htmx also calls it with an amount in the URL, to update the preview.
func (c console) openTopUp(req *page.Request) (templ.Component, error) {
	view, err := c.topUpForm(req, &ui.Form{Values: req.URL.Query()})
	if err != nil {
		return nil, err
	}
	if !view.Form.Has("amount") {
		view.Form.Set("amount", view.DefaultAmount())
	}
	return c.previewTopUp(req, view)
}

// topUpForm finds the account and the quota. The rule is in the URL, except that pages of version 0.1.0 post it.
func (c console) topUpForm(req *page.Request, form *ui.Form) (consoleui.TopUp, error) {
	account, err := c.selectSubject(req)
	if err != nil {
		return consoleui.TopUp{}, err
	}
	const anyAmount = "1" // The real amount is validated later, so that its errors appear beside its field.
	topUp := model.TopUp{Rule: cmp.Or(form.Get("rule"), req.Query("rule")), Label: cmp.Or(form.Get("label"), req.Query("label")), Amount: anyAmount}
	quota, err := topUp.Quota(account.Plan(), account.Plan().Currency)
	if err != nil {
		return consoleui.TopUp{}, err
	}
	now := c.Report.Now().In(req.Range.Zone)
	counter, err := c.Report.Counter(req, account, quota.Name, topUp.Label)
	return consoleui.TopUp{
		Layout: req.Layout, Subject: account, Form: form, Quota: quota, Label: topUp.Label, ReturnURL: returnURL(req, consoleui.LimitsTab),
		Counter: counter, Now: now,
	}, err
}

func (c console) previewTopUp(req *page.Request, view consoleui.TopUp) (_ templ.Component, err error) {
	// A separate form collects the problems, so that a half-typed amount gets a hint in the preview and no error.
	typed := ui.Form{Values: view.Form.Values}
	amount := typed.Measured("amount", view.Measure())
	view.HasAmount = len(typed.Problems) == 0 && amount > 0
	if strings.TrimSpace(typed.Get("amount")) != "" && view.Form.Problems.MessageFor("amount") == "" {
		view.AmountProblem = typed.Problems.MessageFor("amount")
	}
	view.Form.Set(page.RevisionField.Name, model.ETag(view.Account().Revision))
	view.Effect, err = c.Control.PreviewTopUp(req, req.Actor, view.Account(), view.Quota, view.Label, amount)
	return view.Page(), err
}

func (c console) topUp(req *page.Request) (page.Result, error) {
	view, err := c.topUpForm(req, req.Form)
	if err != nil {
		return page.Result{}, err
	}
	amount := req.Form.Measured("amount", view.Measure())
	err = req.Form.Problems.Err()
	if err == nil {
		topUp := model.TopUp{Rule: view.Quota.Name, Label: view.Label, Amount: model.AmountTextOf(amount)}
		_, err = c.Control.TopUp(req, req.Actor, view.Account().Name, topUp, page.Precondition(req.Form))
	}
	if err == nil {
		return page.Result{Next: view.ReturnURL, Message: topUpMessage(view, amount)}, nil
	}
	if errors.Is(err, model.ErrStale) {
		err = errTopUpStale
	}
	req.Form.Truncate()
	status := req.AddFormError(req.Form, err, "")
	form, err := c.previewTopUp(req, view)
	return page.Result{}, cmp.Or(err, page.Redisplay(status, form))
}

func topUpMessage(view consoleui.TopUp, amount int64) string {
	message := "You added " + describe.Quantity(view.Measure(), amount) + " to the quota " + view.Quota.Name + " for this period"
	if values := view.Values(); values != "" {
		message += ", for " + values
	}
	return message + "."
}
