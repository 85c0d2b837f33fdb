package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/write/control"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

const (
	nextPlanField   = "next_plan.plan"
	nextPlanAtField = "next_plan.at"
)

func (c console) scheduleNextPlan(req *page.Request, subject report.Subject) (page.FormPage, error) {
	account := subject.Account()
	zone := account.Calendar().Location
	plan, err := c.planField(req, nextPlanField, "Next plan")
	// The current plan is not offered. It stays if it was submitted, as when the account has just moved to it,
	// because the form would otherwise come back with another plan selected.
	if req.Form == nil || !strings.EqualFold(req.Form.Get(nextPlanField), account.Plan) {
		plan.Options = slices.DeleteFunc(plan.Options, func(o ui.Option) bool { return strings.EqualFold(o.Value, account.Plan) })
	}
	if plan.Kind == ui.Select && len(plan.Options) == 0 {
		plan.Help = "There is no other plan yet. Create one under Plans first."
	}
	at := ui.Field{
		Name: nextPlanAtField, Label: "From", Optional: true,
		Help: "A date, or a date and time as in 2026-01-31 14:30, in the account's zone (" + zone.String() + "). " +
			"By default, the end of the running billing period.",
	}
	initial := url.Values{page.RevisionField.Name: {model.ETag(account.Revision)}}
	if next := account.NextPlan; next != nil {
		initial.Set(nextPlanField, next.Plan)
		initial.Set(nextPlanAtField, editableTime(next.Time(), zone))
	}
	return page.FormPage{
		FormSpec: ui.FormSpec{
			Title: "Schedule a change of plan", Intro: "The account stays on " + subject.Plan().Name + " until then.",
			Fields: []ui.Field{plan, at, page.RevisionField}, SubmitLabel: "Schedule the change",
			Footnote: "The change deletes the overrides that set a limit, and the extras and top-ups of rules that the next plan lacks.",
		},
		Initial:      initial,
		StaleMessage: "the account has changed since you opened this form; look at it in another tab before you save again",
		OnSubmit:     func(form *ui.Form) (page.Result, error) { return c.saveNextPlan(req, account, form) },
	}, err
}

// editableTime adds the seconds and the offset only if the time would read differently without them.
func editableTime(t time.Time, zone *time.Location) string {
	short := t.In(zone).Format("2006-01-02 15:04")
	if read, _ := model.DateTime(short).In(zone); read.Equal(t) {
		return short
	}
	return t.In(zone).Format("2006-01-02 15:04:05 Z07:00")
}

func (c console) saveNextPlan(req *page.Request, account *model.Account, form *ui.Form) (page.Result, error) {
	typed := model.DateTime(strings.TrimSpace(form.Get(nextPlanAtField)))
	// The API would move the account at once, but in a form a past time is more likely a mistake.
	if at, _ := typed.In(account.Calendar().Location); !at.IsZero() && !at.After(c.Report.Now()) {
		return page.Result{}, model.Invalid(nextPlanAtField, "must be in the future; to change the plan now, edit the account")
	}
	change := model.AccountChange{NextPlan: model.Present(&model.NextPlan{Plan: form.Get(nextPlanField), At: cmp.Or(typed, model.PeriodEnd)})}
	_, _, err := c.Control.UpdateAccount(req, req.Actor, account.Name, change, page.Precondition(form))
	return page.Result{Message: "The change of plan is scheduled."}, err
}

func (c console) cancelNextPlan(req *page.Request) (page.Result, error) {
	account, err := c.Report.Account(req, req.Actor, req.Param("account"))
	if err != nil {
		return page.Result{}, err
	}
	if account.NextPlan == nil || account.NextPlan.String() != req.Form.Get("next_plan") {
		return page.Result{}, model.NewError(model.ErrConflict, "that change of plan has taken effect, or someone has altered or cancelled it")
	}
	change := model.AccountChange{NextPlan: model.Present[*model.NextPlan](nil)}
	_, _, err = c.Control.UpdateAccount(req, req.Actor, account.Name, change, control.Precondition(model.ETag(account.Revision)))
	return page.Result{Next: returnURL(req, consoleui.SettingsTab), Message: "You cancelled the change of plan. The account stays on " + account.Plan + "."}, err
}
