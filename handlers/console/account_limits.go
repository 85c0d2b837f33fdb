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

func (c console) addOverride(v *page.Visit, subject report.Subject) (page.Task, error) {
	account := subject.Account()
	return page.Task{
		Task: ui.Task{Title: "Add an override", Intro: "It changes one rule for this account alone.", Submit: "Add the override", Fields: []ui.Field{
			ruleField(subject.Plan()),
			{Name: "kind", Label: "Change", Kind: ui.Select, Options: []ui.Option{
				{Value: "extra", Label: "Add to the limit"}, {Value: "limit", Label: "Replace the limit, until the plan changes"},
			}, Help: "A new limit removes this rule's earlier ones, except those that outlast it, which resume when it expires."},
			{Name: "amount", Label: "Amount"},
			{Name: "expires_at", Label: "Expires", Kind: ui.Day, Optional: true, Help: "At the start of this day, in " + account.TimeZone + "."},
		}},
		Run: func(form *ui.Form) (page.Done, error) {
			override := model.Override{Rule: form.Get("rule"), Extra: new(form.Amount("amount")), ExpiresAt: model.DateTime(form.Get("expires_at"))}
			if form.Get("kind") == "limit" {
				override.Limit, override.Extra = override.Extra, nil
			}
			if err := form.Problems.Err(); err != nil {
				return page.Done{}, err
			}
			_, err := c.Control.AddOverride(v, v.Actor, account.Name, override, "")
			problems, _ := errors.AsType[model.Problems](err)
			for i, problem := range problems {
				if problem.Field == "limit" || problem.Field == "extra" {
					problems[i].Field = "amount"
				}
			}
			return page.Done{Next: consoleui.AccountURL(account.Name), Message: "You added the override."}, err
		},
	}, nil
}

func (c console) removeOverride(v *page.Visit) (page.Done, error) {
	account, err := c.Report.Account(v, v.Actor, v.Param("account"))
	if err != nil {
		return page.Done{}, err
	}
	i := slices.IndexFunc(account.Overrides, func(o model.Override) bool { return o.String() == v.Form.Get("override") })
	if i < 0 {
		return page.Done{}, model.NewError(model.ErrStale, "that override has changed or gone meanwhile")
	}
	rule := account.Overrides[i].Rule
	change := model.AccountChange{Overrides: model.Present(slices.Delete(account.Overrides, i, i+1))}
	_, _, err = c.Control.UpdateAccount(v, v.Actor, account.Name, change, control.Precondition(model.ETag(account.Revision)))
	return page.Done{Next: consoleui.AccountURL(account.Name), Message: "You removed an override of " + rule + "."}, err
}

func (c console) topUp(v *page.Visit) (page.Done, error) {
	form := v.Form
	amount := form.Amount("amount")
	if err := form.Problems.Err(); err != nil {
		return page.Done{}, err
	}
	_, err := c.Control.TopUp(v, v.Actor, v.Param("account"), form.Get("rule"), amount, "")
	return page.Done{Next: v.Within(form.Get("next")), Message: "You added " + ui.Number(amount) + " to the quota " + form.Get("rule") + " for this period."}, err
}

func (c console) setCounter(v *page.Visit, subject report.Subject) (page.Task, error) {
	account, rule := subject.Account().Name, ruleField(subject.Plan())
	rule.Options = append(rule.Options, ui.Option{Value: model.BudgetRule, Label: "The key's budget"})
	return page.Task{
		Task: ui.Task{Title: "Set a counter", Submit: "Set the counter", Fields: []ui.Field{
			rule,
			{Name: "used", Label: "Used", Help: "0 resets it, or frees every slot of a concurrency rule. Usage history and billing totals stay as they are."},
			{Name: "key", Label: "Key", Optional: true, Help: "Its name, for a rule that counts each key."},
			{Name: "user", Label: "User", Optional: true, Help: "For a rule that counts each user."},
			{Name: "ip", Label: "IP address", Optional: true, Help: "For a rule that counts each address."},
		}},
		Initial: url.Values{"rule": {v.Query("rule")}, "key": {v.Query("key")}, "used": {"0"}},
		Run: func(form *ui.Form) (page.Done, error) {
			used := form.Amount("used")
			if err := form.Problems.Err(); err != nil {
				return page.Done{}, err
			}
			counter := control.Counter{
				Account: account, Rule: form.Get("rule"), Key: strings.TrimSpace(form.Get("key")), User: form.Get("user"), IP: form.Get("ip"),
			}
			_, err := c.Control.SetCounter(v, v.Actor, counter, used, "")
			return page.Done{Next: consoleui.AccountURL(account), Message: "You set the counter to " + ui.Number(used) + "."}, err
		},
	}, nil
}
