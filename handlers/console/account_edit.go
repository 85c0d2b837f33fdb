package console

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

// planChoices bounds a drop-down list. Beyond it, a plan's name is typed.
const planChoices = 200

// ofAccount loads the account that the path names, for a task below its page.
func (c console) ofAccount(describe func(*page.Visit, report.Subject) (page.Task, error)) func(*page.Visit) (page.Task, error) {
	return func(v *page.Visit) (page.Task, error) {
		account, err := c.Report.Subject(v, v.Actor, nameOf(v))
		if err != nil {
			return page.Task{}, err
		}
		task, err := describe(v, account)
		task.Trail, task.TargetID = consoleui.AccountTrail(account.Account().Name), fmt.Sprint(account.Account().ID)
		return task, err
	}
}

func (c console) accountFields(v *page.Visit) ([]ui.Field, error) {
	plans, err := c.Report.Plans(v, v.Actor, model.Page{Limit: planChoices})
	plan := ui.Field{Name: "plan", Label: "Plan", Kind: ui.Select}
	for _, choice := range plans.Items {
		plan.Options = append(plan.Options, ui.Option{Value: choice.Name, Label: choice.Name})
	}
	if plans.NextOffset > 0 {
		plan.Kind = ""
	} else if len(plans.Items) == 0 {
		plan.Help = "There is no plan yet. Create one under Plans first."
	}
	return []ui.Field{
		{Name: "name", Label: "Name", Placeholder: "acme", Help: "How checks and the API refer to it. Letters, digits, dots and dashes.", Focus: true},
		{Name: "display_name", Label: "Display name", Optional: true},
		plan,
		{Name: "time_zone", Label: "Time zone", Placeholder: "UTC", Optional: true, Zones: true, Help: "Its days and months follow this zone."},
		{
			Name: "billing_anchor", Label: "Billing anchor", Placeholder: "2026-01-15", Optional: true,
			Help: "A date whose day starts each month; by default the 1st. A change applies when the running period ends.",
		},
	}, err
}

func accountChangeOf(form *ui.Form) model.AccountChange {
	return model.AccountChange{
		Name: form.Get("name"), DisplayName: model.Present(form.Get("display_name")), Plan: model.Present(form.Get("plan")),
		TimeZone: model.Present(form.Get("time_zone")), BillingAnchor: model.Present(model.DateTime(form.Get("billing_anchor"))),
	}
}

func (c console) createAccount(v *page.Visit) (page.Task, error) {
	fields, err := c.accountFields(v)
	return page.Task{
		Task:    ui.Task{Title: "New account", Trail: consoleui.AccountTrail(), Fields: fields, Submit: "Create the account"},
		Initial: url.Values{"plan": {v.Query("plan")}}, Unique: "name",
		Run: func(form *ui.Form) (page.Done, error) {
			account, _, err := c.Control.CreateAccount(v, v.Actor, accountChangeOf(form))
			return page.Done{Next: consoleui.AccountURL(account.Name) + "/new-key", Message: "The account " + account.Name + " is created. Give it a key."}, err
		},
	}, err
}

func (c console) editAccount(v *page.Visit, subject report.Subject) (page.Task, error) {
	account := subject.Account()
	fields, err := c.accountFields(v)
	return page.Task{
		Task: ui.Task{
			Title: "Edit the account", Fields: append(fields, page.Revision, ui.Field{Name: consoleui.ReviewedField, Kind: ui.Hidden}), Submit: "Save",
			Footnote: "After a move to another plan, a rule keeps what was spent if the former plan has one with the same name, window and algorithm " +
				"that counts the same subject, and neither is divided. If the move deletes or cuts overrides or top-ups, they are listed before it is saved.",
		},
		Unique: "name",
		Initial: url.Values{
			"name": {account.Name}, "display_name": {account.DisplayName}, "plan": {subject.Plan().Name}, "time_zone": {account.TimeZone},
			"billing_anchor": {string(account.BillingAnchor)}, page.Revision.Name: {model.ETag(account.Revision)},
		},
		Run: func(form *ui.Form) (page.Done, error) {
			saved, err := c.Control.UpdateAccountAsReviewed(v, v.Actor, account.Name, accountChangeOf(form), page.Expected(form), form.Get(consoleui.ReviewedField))
			if unreviewed, ok := errors.AsType[*control.UnreviewedError](err); ok {
				err = askToConfirm(form, &unreviewed.Effects)
			}
			return page.Done{Next: consoleui.AccountURL(saved.Name), Message: "The account is saved."}, err
		},
	}, err
}

// askToConfirm lists the losses above the form, and lets the next save accept them.
func askToConfirm(form *ui.Form, effects *model.Effects) error {
	lines := append([]string{"nothing is saved yet; save again to move the account"}, describe.LossWarnings(effects)...)
	for _, line := range lines {
		form.Problems = append(form.Problems, model.Problem{Message: line})
	}
	form.Set(consoleui.ReviewedField, effects.LossesDigest())
	return form.Problems
}

func (c console) setSuspended(v *page.Visit, suspended bool, message string) (page.Done, error) {
	saved, _, err := c.Control.UpdateAccount(v, v.Actor, v.Param("account"), model.AccountChange{Suspended: model.Present(suspended)}, "")
	return page.Done{Next: consoleui.AccountURL(saved.Name), Message: message}, err
}

func (c console) suspendAccount(v *page.Visit, subject report.Subject) (page.Task, error) {
	return page.Task{
		Task: ui.Task{
			Title: "Suspend the account", Submit: "Suspend " + subject.Account().Name, Danger: true,
			Intro: "Every request with its keys will be refused with 403 until you lift the suspension. Nothing is deleted.",
		},
		Run: func(*ui.Form) (page.Done, error) { return c.setSuspended(v, true, "") },
	}, nil
}

func (c console) resumeAccount(v *page.Visit) (page.Done, error) {
	return c.setSuspended(v, false, "You lifted the suspension.")
}

func (c console) deleteAccount(v *page.Visit, subject report.Subject) (page.Task, error) {
	name := subject.Account().Name
	return page.Task{
		Task: ui.Task{
			Title: "Delete the account", Submit: "Delete " + name, Danger: true,
			Intro: "Its keys stop working, and its usage and billing totals are erased. To stop it for a while, suspend it instead.",
		},
		Run: func(*ui.Form) (page.Done, error) {
			return page.Done{Next: consoleui.Accounts, Message: "The account " + name + " is deleted."}, c.Control.DeleteAccount(v, v.Actor, name, "")
		},
	}, nil
}
