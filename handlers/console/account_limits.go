package console

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func ruleField(plan *model.Plan) ui.Field {
	field := ui.Field{Name: "rule", Label: "Rule", Kind: ui.Select}
	for _, rule := range plan.Rules {
		field.Options = append(field.Options, ui.Option{Value: rule.Name, Label: rule.Name + ": " + describe.Rule(plan, &rule)})
	}
	return field
}

func (c console) addOverride(req *page.Request, subject report.Subject) (page.FormPage, error) {
	account := subject.Account()
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "Add an override", Intro: "It changes one rule for this account alone.", SubmitLabel: "Add the override", Fields: []ui.Field{
			ruleField(subject.Plan()),
			{Name: "kind", Label: "Change", Kind: ui.Select, Options: []ui.Option{
				{Value: "extra", Label: "Add to the limit"}, {Value: "limit", Label: "Replace the limit, until the plan changes"},
			}, Help: "A new limit removes this rule's earlier ones, except those that outlast it, which resume when it expires."},
			{Name: "amount", Label: "Amount"},
			{Name: "expires_at", Label: "Expires", Kind: ui.DateInput, Optional: true, Help: "At the start of this day, in " + account.TimeZone + "."},
		}},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			override := model.OverrideInput{Rule: form.Get("rule"), Extra: model.AmountTextOf(form.Amount("amount"))}
			override.ExpiresAt = model.DateTime(form.Get("expires_at"))
			if form.Get("kind") == "limit" {
				override.Limit, override.Extra = override.Extra, ""
			}
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			_, err := c.Control.AddOverride(req, req.Actor, account.Name, override, "")
			problems, _ := errors.AsType[model.Problems](err)
			for i, problem := range problems {
				if problem.Field == "limit" || problem.Field == "extra" {
					problems[i].Field = "amount"
				}
			}
			return page.Result{Next: consoleui.AccountURL(account.Name), Message: "You added the override."}, err
		},
	}, nil
}

func (c console) removeOverride(req *page.Request) (page.Result, error) {
	account, err := c.Report.Account(req, req.Actor, req.Param("account"))
	if err != nil {
		return page.Result{}, err
	}
	i := slices.IndexFunc(account.Overrides, func(o model.Override) bool { return o.String() == req.Form.Get("override") })
	if i < 0 {
		return page.Result{}, model.NewError(model.ErrStale, "that override has changed or gone meanwhile")
	}
	rule := account.Overrides[i].Rule
	change := model.AccountChange{Overrides: model.Present(model.OverrideInputs(slices.Delete(account.Overrides, i, i+1), &model.Plan{}))}
	_, _, err = c.Control.UpdateAccount(req, req.Actor, account.Name, change, control.Precondition(model.ETag(account.Revision)))
	return page.Result{Next: consoleui.AccountURL(account.Name), Message: "You removed an override of " + rule + "."}, err
}

func (c console) topUp(req *page.Request) (page.Result, error) {
	form := req.Form
	amount := form.Amount("amount")
	if err := form.Problems.Err(); err != nil {
		return page.Result{}, err
	}
	_, err := c.Control.TopUp(req, req.Actor, req.Param("account"), model.TopUp{Rule: form.Get("rule"), Amount: model.AmountTextOf(amount)}, "")
	return page.Result{Next: req.SafeURL(form.Get("next")), Message: "You added " + ui.Number(amount) + " to the quota " + form.Get("rule") + " for this period."}, err
}

func (c console) setCounter(req *page.Request, subject report.Subject) (page.FormPage, error) {
	account := subject.Account().Name
	rule := ruleField(subject.Plan())
	rule.Options = append(rule.Options, ui.Option{Value: model.BudgetRule, Label: "The key's budget"})
	return page.FormPage{
		FormSpec: ui.FormSpec{Title: "Set a counter", SubmitLabel: "Set the counter", Fields: []ui.Field{
			rule,
			{Name: "used", Label: "Used", Help: "0 resets it, or frees every slot of a concurrency rule. Usage history and billing totals stay as they are."},
			{Name: "key", Label: "Key", Optional: true, Help: "Its name, for a rule that counts each key."},
			{Name: "user", Label: "User", Optional: true, Help: "For a rule that counts each user."},
			{Name: "ip", Label: "IP address", Optional: true, Help: "For a rule that counts each address."},
		}},
		Initial: url.Values{"rule": {req.Query("rule")}, "key": {req.Query("key")}, "used": {"0"}},
		OnSubmit: func(form *ui.Form) (page.Result, error) {
			used := form.Amount("used")
			if err := form.Problems.Err(); err != nil {
				return page.Result{}, err
			}
			counter := control.Counter{
				Account: account, Rule: form.Get("rule"), Key: strings.TrimSpace(form.Get("key")), User: form.Get("user"), IP: form.Get("ip"),
			}
			_, err := c.Control.SetCounter(req, req.Actor, counter, model.AmountTextOf(used), "")
			return page.Result{Next: consoleui.AccountURL(account), Message: "You set the counter to " + ui.Number(used) + "."}, err
		},
	}, nil
}
